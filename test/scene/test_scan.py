import numpy as np
import pytest

from rgbd_segmentation import Camera, Segmenter
from rgbd_segmentation.rotations import pose_matrix
from rgbd_segmentation.scene.scan import BEARINGS, FIRST_BEARING, STEP, scan
from rgbd_segmentation.simulation import terrain
from rgbd_segmentation.simulation.simulator import Simulator

MOUNT = pose_matrix((0.2, -0.1, 0.5), (-0.6, 0.5, -0.4, 0.5))
NOTHING = np.zeros((0, 3), np.float32)


def points(indices, distance, height):
    """In the optical frame, at these bearings from the base."""
    angles = FIRST_BEARING + np.array(indices) * STEP
    columns = np.broadcast_arrays(distance * np.cos(angles), distance * np.sin(angles), height)
    return ((np.column_stack(columns) - MOUNT[:3, 3]) @ MOUNT[:3, :3]).astype(np.float32)


def test_each_bearing_has_its_nearest_obstacle_under_the_robots_height():
    random = np.random.default_rng(0)
    indices = random.integers(0, BEARINGS, 30000)
    distances, heights = random.uniform(0.3, 9, len(indices)), random.uniform(0, 2, len(indices))
    obstacles = points(indices + random.uniform(-0.4, 0.4, len(indices)), distances, heights)
    nearest = np.array([distances[(indices == i) & (heights < 1)].min() for i in range(BEARINGS)])
    closed = np.minimum(nearest, np.maximum(np.roll(nearest, 1), np.roll(nearest, -1)))
    np.testing.assert_allclose(scan(NOTHING, obstacles, MOUNT, 1.0), closed, atol=1e-4)


def test_bare_ground_is_infinite_and_what_was_not_seen_is_not_a_number():
    ground, pole = points(range(300, 400), 1.0, 0.0), points([350], 2.0, 0.05)
    ceiling = points(range(200, 500), 1.5, 2.4)
    corner = points(range(400, 410), 0.3, 0.0)
    ranges = scan(np.concatenate([ground, corner]), np.concatenate([pole, ceiling]), MOUNT, 1.8)
    assert np.flatnonzero(~np.isnan(ranges)).tolist() == list(range(300, 400))
    assert np.flatnonzero(np.isfinite(ranges)).tolist() == [350]
    assert ranges[350] == pytest.approx(2.0, abs=1e-4)
    assert np.isnan(scan(NOTHING, NOTHING, MOUNT, 1.8)).all()


def test_a_wall_whose_points_miss_a_bearing_has_no_gap():
    ranges = scan(points(range(300, 400), 1.0, 0.0), points(range(300, 401, 2), 2.0, 0.3), MOUNT, 1)
    np.testing.assert_allclose(ranges[300:401], 2.0, atol=1e-4)


@pytest.mark.parametrize("scene", [terrain.stairs(-0.17), terrain.kerb(0.06)])
def test_a_drop_and_a_low_kerb_are_walls_to_the_scan(scene):
    camera = Camera(320, 240, 262.0, 262.0, 159.5, 119.5)
    frame = Simulator(camera).render(scene, terrain.mounted(0, -1.2, 0.5, pitch=20))
    result = Segmenter(camera).process(frame.depth, up=frame.up, camera_height=0.5)
    to_base = np.array([[0, 1, 0, 1.2], [-1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    ranges = scan(result.ground, result.obstacles, to_base @ frame.pose, 1.8)
    bearings = FIRST_BEARING + STEP * np.arange(BEARINGS)
    assert (ranges * np.cos(bearings))[abs(bearings) < 0.45] == pytest.approx(1.2, abs=0.08)
