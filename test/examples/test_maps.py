"""The Nav2 and octomap examples, on models of their consumers, as a simulated robot drives."""

import functools
import runpy
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import yaml

from rgbd_segmentation import Camera, Segmenter
from rgbd_segmentation.simulation import terrain
from rgbd_segmentation.simulation.scenes import BOX, RED
from rgbd_segmentation.simulation.simulator import Simulator
from rgbd_segmentation.simulation.solids import Solid
from test.examples.consumers import Octomap, VoxelLayer
from test.ros.conftest import lacking

EXAMPLES = Path(__file__).parents[2] / "examples"
CAMERA = Camera(320, 240, 262.0, 262.0, 159.5, 119.5)
MOUNTS = {"low": (0.2, 5), "middle": (0.5, 15), "high": (1.2, 35)}  # metres up, degrees down
APPROACH = np.linspace(-1.6, -0.2, 21)  # along y; whatever is ahead begins at y = 0
SCENES = {
    "hall": terrain.hall(),
    "box": terrain.hall().adding(Solid("box", BOX, (0, 0.1, 0), (0.3, 0.2, 0.1), RED)),
    "bar": terrain.hall().adding(Solid("bar", BOX, (0, 0.035, 0), (0.3, 0.04, 0.05), RED)),
    "stairwell": terrain.stairs(-0.17),
    "kerb": terrain.kerb(-0.1),
    "ramp": terrain.ramp(4.8),
    "rug": terrain.rug(0.015),
}


def settings(name):
    return yaml.safe_load((EXAMPLES / name).read_text())


def nav2_layer():
    return settings("nav2.yaml")["local_costmap"]["local_costmap"]["ros__parameters"]["depth_layer"]


class Nav2Example:
    def __init__(self, **changes):
        assert nav2_layer()["plugin"] == "nav2_costmap_2d::VoxelLayer"
        self.map = VoxelLayer(nav2_layer() | changes)

    def see(self, obstacles, ground, pose):
        clouds = {"/rgbd_segmentation/obstacles": obstacles, "/rgbd_segmentation/ground": ground}
        self.map.update(clouds, pose)


class OctomapExample:
    def __init__(self):
        if not find_spec("rclpy"):
            lacking("octomap_input.py imports rclpy")
        self.joined = runpy.run_path(EXAMPLES / "octomap_input.py")["joined"]
        self.map = Octomap(settings("octomap.yaml")["octomap_server"]["ros__parameters"])

    def see(self, obstacles, ground, pose):
        self.map.insert(self.joined(obstacles, ground), pose)


@functools.cache
def sights(scene, mount, path):
    """The obstacles, ground and pose at each y along a path."""
    (height, pitch), seen = MOUNTS[mount], []
    simulator, segmenter = Simulator(CAMERA, color=False), Segmenter(CAMERA)
    for y in path:
        pose = terrain.mounted(0.0, y, height, pitch=pitch)
        depth = simulator.render(SCENES[scene], pose).depth
        result = segmenter.process(depth, up=pose[2, :3], camera_height=height)
        seen.append((result.obstacles, result.ground, pose))
    return seen


def drive(example, scene, mount, path=APPROACH):
    """The lethal cells in the robot's lane at the end, as x and y."""
    for sight in sights(scene, mount, tuple(path)):
        example.see(*sight)
    cells = example.map.lethal()
    return cells[(abs(cells[:, 0]) < 0.5) & (cells[:, 1] < 1.5)]


def widest_gap(cells, half_width):
    """The widest way through the cells near y = 0, across the middle of the lane."""
    across = cells[(cells[:, 1] < 0.3) & (abs(cells[:, 0]) < half_width), 0]
    return np.diff(np.sort([-half_width, *across, half_width])).max()


# Tracing octomap's rays is slow, and where the camera sits matters less to it.
on_each_robot = pytest.mark.parametrize(
    ("example", "mount"), [*((Nav2Example, mount) for mount in MOUNTS), (OctomapExample, "middle")]
)


@on_each_robot
@pytest.mark.parametrize("scene", ["box", "bar"])
def test_a_low_thing_stays_marked_after_it_has_left_the_view(example, mount, scene):
    cells = drive(example(), scene, mount)

    assert widest_gap(cells, 0.15) < 0.11
    assert (abs(cells - (0, 0.1)) < (0.25, 0.2)).all()


def test_a_layer_without_heights_would_erase_the_box():
    layer = nav2_layer()
    sources = {name: layer[name] | {"raytrace_min_range": 0} for name in ("obstacles", "ground")}

    cells = drive(Nav2Example(z_voxels=1, z_resolution=4.0, **sources), "box", "middle")

    assert widest_gap(cells, 0.15) > 0.2


@on_each_robot
@pytest.mark.parametrize("scene", ["stairwell", "kerb"])
def test_the_edge_of_a_drop_stays_marked_until_the_robot_is_at_it(example, mount, scene):
    cells = drive(example(), scene, mount)

    assert widest_gap(cells, 0.4) < 0.16
    assert cells[:, 1].min() > -0.15


@on_each_robot
def test_a_box_that_has_gone_is_forgotten(example, mount):
    consumer, standing = example(), [-1.1] * 10

    assert len(drive(consumer, "box", mount, standing))
    assert not len(drive(consumer, "hall", mount, standing))


def test_an_octomap_of_the_obstacles_alone_would_keep_that_box():
    consumer, standing = OctomapExample(), [-1.1] * 10
    consumer.joined = lambda obstacles, _: obstacles

    assert len(drive(consumer, "box", "middle", standing))
    assert len(drive(consumer, "hall", "middle", standing))


@pytest.mark.parametrize("example", [Nav2Example, OctomapExample])
@pytest.mark.parametrize("scene", ["ramp", "rug"])
def test_ground_that_can_be_driven_on_stays_free(example, scene):
    assert not len(drive(example(), scene, "middle", APPROACH[::2]))
