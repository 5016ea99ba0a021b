import cv2
import numpy as np
import pytest

from rgbd_segmentation import Camera, Parameters
from rgbd_segmentation.gmm.colors import luv
from rgbd_segmentation.gmm.realtime.cells import Grid
from rgbd_segmentation.sensor.frame import Frame


def camera_of(width, height):
    return Camera(
        width, height, max(0.8 * width, 100), max(0.9 * width, 110), width / 2, height / 2
    )


def cells_of(camera, depth, color=None):
    color = np.zeros((*camera.shape, 3), np.uint8) if color is None else color
    return Grid(camera).cells(Frame(camera, Parameters(), depth, color))


@pytest.mark.parametrize("size", [(8, 8), (321, 243), (640, 480), (1280, 720)])
def test_cells_of_a_plane_lie_on_it_and_have_its_normal_and_their_mean_colour(size):
    camera, normal = camera_of(*size), np.array([0.28, -0.36, -0.89])
    normal /= np.linalg.norm(normal)
    color = np.random.default_rng(0).integers(256, size=(*camera.shape, 3), dtype=np.uint8)
    cells = cells_of(camera, -1 / (camera.rays @ normal[:2] + normal[2]), color)
    assert cells.points @ normal == pytest.approx(-1, abs=0.003)
    assert (cells.normals @ normal).min() > 0.999

    grid = Grid(camera)
    covered = color[: grid.shape[0] * grid.step, : grid.shape[1] * grid.step]
    expected = luv(cv2.resize(covered, grid.shape[::-1], interpolation=cv2.INTER_AREA))
    assert np.abs(cells.colors - expected.reshape(-1, 3)).mean() < 0.2


def test_a_cell_across_a_jump_takes_one_side():
    camera = camera_of(640, 480)
    depth = np.where(np.indices(camera.shape).sum(axis=0) < 500, 800, 1200).astype(np.uint16)
    assert np.unique(cells_of(camera, depth).points[:, 2].round(4)) == pytest.approx([0.8, 1.2])


def test_depth_at_every_third_pixel_still_fills_every_cell():
    camera = camera_of(640, 480)
    depth = np.zeros(camera.shape, np.uint16)
    depth[1::3, 1::3] = 900
    assert cells_of(camera, depth).points[:, 2] == pytest.approx(0.9)
