import pytest

from rgbd_segmentation.recordings.folder import write_frame_folder
from test.recordings.samples import numbered_frame


@pytest.fixture
def folder(tmp_path):
    """Frames 0 to 11, under a name with a space and an accent."""
    write_frame_folder(tmp_path / "my café", map(numbered_frame, range(12)))
    return tmp_path / "my café"
