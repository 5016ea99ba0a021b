import numpy as np
import pytest

from rgbd_segmentation.recordings.folder import FrameFolder, write_frame_folder
from test.recordings.samples import CAMERA, numbered_frame


def test_written_frames_read_back_the_same(tmp_path):
    frames = [numbered_frame(number) for number in range(3)]
    write_frame_folder(tmp_path, frames)

    folder = FrameFolder(tmp_path)

    assert folder.camera == CAMERA
    for read, written in zip(folder, frames, strict=True):
        assert (read.name, read.stamp) == (written.name, pytest.approx(written.stamp))
        for kind in ("depth", "color", "planes", "objects", "labelled"):
            np.testing.assert_array_equal(getattr(read, kind), getattr(written, kind))
        np.testing.assert_allclose(read.pose, written.pose, atol=1e-7)
