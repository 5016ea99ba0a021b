from types import SimpleNamespace

import pytest

from benchmarks.stream_messages import header
from rgbd_segmentation.ros.freshness import Moment
from rgbd_segmentation.streams.pairing import Pair


@pytest.mark.parametrize(
    ("arrival", "stamp", "is_newer"),
    [
        pytest.param(50.1, 1000.05, True, id="taken later"),
        pytest.param(49.9, 1000.05, False, id="came before, by a clock that runs ahead"),
        pytest.param(50.1, 998.9, False, id="was on its way"),
        pytest.param(50.1, 0.0, True, id="has no stamp"),
        pytest.param(50.1, 7.0, True, id="is on another clock"),
        pytest.param(80.0, 998.9, True, id="is from a bag that was played again"),
    ],
)
def test_only_a_frame_taken_after_a_moment_is_newer(arrival, stamp, is_newer):
    pair = Pair(SimpleNamespace(header=header(stamp)), None, arrival, 0)
    assert Moment(monotonic=50.0, stamp=1000.0).precedes(pair) == is_newer
