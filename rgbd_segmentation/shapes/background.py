"""The scene without its objects, for a collision map that must not hold the grasp target."""

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import kernel
from rgbd_segmentation.geometry.vectors import store
from rgbd_segmentation.sensor.continuity import is_solid, jump_limit, steepest_slope
from rgbd_segmentation.sensor.depth import grid_step
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.sensor.noise import Noise

_CELLS = 160 * 120  # each gives at most one point


def background(frame: Frame, noise: Noise, object_labels: np.ndarray) -> np.ndarray:
    """The nearest point of each cell that is clear of objects, Nx3 float32.

    Cells next to an object are left out too, since its depth may reach past its mask.
    """
    camera = frame.camera
    cell = grid_step(camera, _CELLS)
    is_object = (object_labels != 0).view(np.uint8)
    near_object = cv2.dilate(is_object, np.ones((2 * cell + 1,) * 2, np.uint8))
    points = np.empty(((camera.height // cell + 1) * (camera.width // cell + 1), 3), np.float32)
    slope = steepest_slope(camera)
    return points[: _thin(frame.metres, camera.rays, near_object, noise, slope, cell, points)]


@kernel
def _thin(
    depth: np.ndarray,
    rays: np.ndarray,
    near_object: np.ndarray,
    noise: Noise,
    slope: float,
    cell: int,
    points: np.ndarray,
) -> int:
    height, width = depth.shape
    count = 0
    for top in range(1, height - cell, cell):
        for left in range(1, width - cell, cell):
            nearer_than = np.inf
            # The diagonal meets every pole and cable that crosses the cell.
            for step in range(cell):
                row, column = top + step, left + step
                z = depth[row, column]
                if 0 < z < nearer_than and not near_object[row, column]:
                    limit = jump_limit(noise, z, slope)
                    if is_solid(depth, row, column, limit):
                        store(
                            points[count], (rays[row, column, 0] * z, rays[row, column, 1] * z, z)
                        )
                        nearer_than = z - limit
            count += nearer_than < np.inf
    return count
