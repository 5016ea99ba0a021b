import numpy as np
import pytest

from rgbd_segmentation.cli.settings import Settings
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.recordings.recording import Parts
from rgbd_segmentation.segmenter import Segmenter
from test.recordings.bag_writer import writing
from test.recordings.samples import CAMERA


@pytest.mark.parametrize(("base", "notes"), [("base_footprint", 1), ("tripod", 0)])
def test_tf_that_contradicts_the_floor_gets_one_note(tmp_path, caplog, monkeypatch, base, notes):
    monkeypatch.setattr(Segmenter, "compile", lambda _: None)
    floor = 0.5 / np.maximum(CAMERA.rays[..., 1], 0.125)  # from a level camera, up to a wall
    with writing(tmp_path / "bag") as bag:
        bag.link(1, base, "camera", (0, 0, 0.5))  # x forward, where the images have z forward
        bag.info("/depth/camera_info", 1, CAMERA)
        for stamp in (1, 1.1):
            bag.image("/depth/image", stamp, np.uint16(1000 * floor))
    settings = Settings(Parameters(), InputOptions())

    assert len(list(settings.segment(settings.open(bag.path), Parts()))) == 2
    assert len(caplog.records) == caplog.text.count("frame 000000: ") == notes
    assert ("optical" in caplog.text) == bool(notes)
