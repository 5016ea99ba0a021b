from types import SimpleNamespace

import pytest

from benchmarks.stream_messages import header, transform
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.streams.locating import Locator
from rgbd_segmentation.streams.parameters import TfParameters
from rgbd_segmentation.streams.transforms import TransformTree

LEVEL = (-0.5, 0.5, -0.5, 0.5)  # an optical frame that looks along its parent's x


def depth(stamp=10.0):
    return SimpleNamespace(header=header(stamp, "optical"))


def robot(base="base_footprint", parameters=None, on_ground=True, **frames):
    """A camera 0.5 m up, on a robot that drives along x at 1 m/s until the time is 10.1."""
    tree = TransformTree()
    tree.add(transform(base, "base_link", (0, 0, 0.1)), static=True)
    tree.add(transform("base_link", "optical", (0, 0, 0.4), LEVEL), static=True)
    for stamp in (9.9, 10.1):
        tree.add(transform("odom", base, (stamp, 0, 0), stamp=stamp), static=False)
    return Locator(tree, TfParameters(**frames), Parameters(**parameters or {}), on_ground)


@pytest.mark.parametrize(
    ("base", "frames"),
    [
        ("base_footprint", {}),
        ("base_footprint", {"gravity_frame": "base_link"}),
        ("floor", {"base_frame": "floor"}),
        ("one/base_footprint", {"gravity_frame": "one/base_footprint"}),
    ],
)
def test_the_base_gives_up_and_the_height(base, frames):
    location = robot(base, **frames).locate(depth())
    assert location.up == pytest.approx((0, -1, 0))
    assert (location.base, location.camera_height) == (base, pytest.approx(0.5))
    assert (location.pose, location.problems) == (None, ())


@pytest.mark.parametrize(
    "options",
    [
        {"on_ground": False},
        {"base_frame": ""},
        {"base": "table"},
        {"parameters": {"up": (0, 0, -1), "camera_height": 2.0}},
    ],
)
def test_the_base_says_nothing_if_unwanted_missing_or_overruled(options):
    location = robot(**options).locate(depth())
    assert (location.up, location.camera_height, location.problems) == (None, None, ())


def test_base_link_stands_in_as_the_frame_of_a_scan():
    location = robot("table").locate(depth())
    assert (location.base, location.mount[2, 3]) == ("base_link", pytest.approx(0.4))


def test_a_pose_is_waited_for_and_a_stale_one_is_refused():
    locator = robot(world_frame="odom")
    assert locator.locate(depth()).pose[:3, 3] == pytest.approx((10, 0, 0.5))
    assert [locator.patience(depth(stamp)) for stamp in (10.1, 10.4, 12.0)] == [0, 1, 0]
    location = locator.locate(depth(10.4))
    assert location.pose is None
    assert "world_frame is unused: TF for 'base_footprint' is 0.3 s away" in location.problems[0]
    assert location.camera_height == pytest.approx(0.5)


def test_a_fixed_mount_needs_only_static_transforms():
    assert not robot().needs_moving_frames("optical")
    assert robot().needs_moving_frames("unknown")
    assert robot(world_frame="odom").needs_moving_frames("optical")
