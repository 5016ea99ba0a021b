import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

# A shell starts background jobs with Ctrl-C ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real frame folders, which is not part of the repository."""
    folder = os.environ.get("RGBD_SEGMENTATION_DATA")
    if not folder and os.environ.get("CI") == "true":
        pytest.fail("RGBD_SEGMENTATION_DATA is not set, and CI must run the tests on real frames")
    if not folder:
        pytest.skip("RGBD_SEGMENTATION_DATA is not set")
    return Path(folder)
