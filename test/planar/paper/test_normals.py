import numpy as np
import pytest

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.planar.paper.normals import LabelGrid, measure_normals

CAMERA = Camera(12, 9, fx=20, fy=30, cx=5, cy=4, distortion=(-0.2, 0.05, 0, 0))


def plane_depth(normal):
    return (-1 / (CAMERA.rays @ normal[:2] + normal[2])).astype(np.float32)


def test_a_plane_has_its_normal_everywhere_also_beside_holes():
    normal = np.array([0.48, -0.6, -0.64])
    metres = plane_depth(normal)
    metres[4, 5] = 0
    normals = measure_normals(metres, CAMERA.rays)
    assert np.abs(normals[:, metres > 0].T - normal).max() < 1e-4
    assert not normals[:, 4, 5].any()


def test_only_the_four_neighbours_count():
    metres = np.array([[9, 2, 9], [1, 9, 3], [9, 2, 9]], np.float32)
    rays = Camera(3, 3, fx=1, fy=1, cx=1, cy=1).rays
    # (-1, 0, 1) to (3, 0, 3) across, and (0, -2, 2) to (0, 2, 2) down.
    assert measure_normals(metres, rays)[:, 1, 1] == pytest.approx(np.array([1, 0, -2]) / 5**0.5)


def test_normals_share_a_sign_along_the_depth_axis():
    metres = np.random.default_rng(0).uniform(0.5, 5, CAMERA.shape).astype(np.float32)
    assert (measure_normals(metres, CAMERA.rays)[2] <= 0).all()


def test_a_line_of_pixels_has_no_normal():
    metres = np.zeros(CAMERA.shape, np.float32)
    metres[4] = 1
    assert not measure_normals(metres, CAMERA.rays).any()


def test_the_papers_grid_has_225_normals():
    x, y, z = LabelGrid().normals.T
    elevations, counts = np.unique(np.degrees(np.arcsin(-z)).round(2), return_counts=True)
    assert elevations == pytest.approx(11.25 * np.arange(1, 9))
    assert counts.tolist() == [32] * 7 + [1]
    assert np.degrees(np.arctan2(y, x))[:3] == pytest.approx([0, 11.25, 22.5])


@pytest.mark.parametrize("grid", [LabelGrid(), LabelGrid(3, 2), LabelGrid(90, 24)])
def test_nearest_agrees_with_trying_every_label(grid):
    directions = np.random.default_rng(0).normal(size=(3, 2000))
    directions[2] = -np.abs(directions[2])
    cosines = grid.normals @ directions
    assert cosines[grid.nearest(directions), range(2000)] == pytest.approx(cosines.max(axis=0))
