from typing import NamedTuple

import pytest

from rgbd_segmentation.cli.main import main
from test.cli.scenes import write_scene


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def assert_fails(self, *parts):
        assert (self.status != 0, self.err.count("\n")) == (True, 1), self.err
        assert all(str(part) in self.err for part in parts), self.err


@pytest.fixture
def rgbd_seg(capfd):
    """Run the command in this process, and catch what C libraries print too."""

    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capfd.readouterr())

    return run


@pytest.fixture
def scene(tmp_path):
    """A frame folder of a box on a table, with ground truth."""
    return write_scene(tmp_path / "my café")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "my résultats"
