import numpy as np
import pytest

from benchmarks.stream_messages import transform
from rgbd_segmentation.streams.transforms import TransformTree

QUARTER_TURN = (0, 0, 0.5**0.5, 0.5**0.5)


@pytest.fixture
def tree():
    tree = TransformTree()
    tree.add(transform("/base", "left", (0, 1, 0), QUARTER_TURN), static=True)
    tree.add(transform("base", "right", (0, -1, 0)), static=True)
    for step in range(5):
        tree.add(transform("map", "base", (step, 0, 0), stamp=10 + step / 10), static=False)
    return tree


def test_siblings_need_nothing_above_their_parent(tree):
    assert np.allclose(tree.lookup("right", "left", 999.0) @ (1, 0, 0, 1), (0, 3, 0, 1))


@pytest.mark.parametrize(("time", "x"), [(9.9, 0), (10.1, 1), (10.21, 2.1), (10.6, 4), (0.0, 4)])
def test_samples_are_interpolated_and_the_ends_are_held(tree, time, x):
    assert np.allclose(tree.lookup("map", "right", time)[:3, 3], (x, -1, 0))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_turn_is_interpolated_evenly_and_the_short_way_round(sign):
    tree = TransformTree()
    tree.add(transform("map", "base", (0, 0, 0), sign * np.array(QUARTER_TURN), 11), static=False)
    tree.add(transform("map", "base", stamp=10), static=False)  # out of order
    x, y = tree.lookup("map", "base", 10.2)[:2, 0]
    assert np.degrees(np.arctan2(y, x)) == pytest.approx(18)


def test_a_looping_bag_leaves_no_samples_from_the_future(tree):
    tree.add(transform("map", "base", (7, 0, 0), stamp=3), static=False)
    assert tree.known_until("map", "left") == 3
    assert tree.lookup("map", "base", 0)[0, 3] == 7


def test_stale_and_unconnected_frames_are_refused(tree):
    with pytest.raises(ValueError, match=r"'base' is 9\.6 s away"):
        tree.lookup("map", "left", 20.0)
    tree.add(transform("left", "map"), static=True)  # A cycle must not hang the search.
    with pytest.raises(ValueError, match="does not connect 'left' to 'moon'"):
        tree.lookup("moon", "left", 10.0)
