"""A frame thinned to two clouds: the floor, and everything else."""

import numpy as np

from rgbd_segmentation.frame import Frame
from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.regions.sampling import (
    Units,
    depth_units,
    grid_step,
    is_joined,
    is_solid,
    metres,
    steepest_slope,
)
from rgbd_segmentation.regions.vectors import Vector, store

_CELLS = 160 * 120  # each gives at most one point
_LEAST_TOLERANCE, _NEAR_TOLERANCE = 0.015, 0.02  # metres
_NEAR = 2.5  # metres; up to here the tolerance is well under a 3 cm obstacle
_INVERSE_DEPTH_ERROR = 0.007  # 1/m


@inline
def floor_tolerance(z: float, camera_height: float) -> float:
    """How far above the floor noise and warp can put a point of it, at depth z."""
    error = _INVERSE_DEPTH_ERROR * z * camera_height
    return max(min(error, _NEAR_TOLERANCE), _LEAST_TOLERANCE) * max(z / _NEAR, 1.0) ** 2


def split_ground(frame: Frame, normal: Vector, offset: float) -> tuple[np.ndarray, np.ndarray]:
    """Nx3 float32 points of the floor and of obstacles. With no floor, `offset` is infinite."""
    camera = frame.camera
    cell = grid_step(camera, _CELLS)
    points = np.empty((camera.width * camera.height // cell**2, 3), np.float32)
    units, slope = depth_units(frame), steepest_slope(camera)
    ground, obstacles = _split(frame.depth, units, camera.rays, cell, slope, normal, offset, points)
    return points[:ground], points[len(points) - obstacles :]


@kernel
def _split(
    depth: np.ndarray,
    units: Units,
    rays: np.ndarray,
    cell: int,
    slope: float,
    normal: Vector,
    offset: float,
    points: np.ndarray,
) -> tuple[int, int]:
    """Fill `points` with ground from the front and obstacles from the back, and count them."""
    height, width = depth.shape
    ground, obstacles = 0, 0
    for top in range(1, height - cell, cell):
        for left in range(1, width - cell, cell):
            row, column, z = _sample(depth, units, top, left, cell, slope)
            if z == 0:
                continue
            tolerance = floor_tolerance(z, offset)
            if abs(_height(rays, row, column, z, normal, offset)) > tolerance:
                obstacles += 1
                slot = len(points) - obstacles
            elif _is_at_a_foot(depth, units, rays, row, column, cell, normal, offset, tolerance):
                continue
            else:
                slot = ground
                ground += 1
            store(points[slot], (rays[row, column, 0] * z, rays[row, column, 1] * z, z))
    return ground, obstacles


@inline
def _sample(
    depth: np.ndarray, units: Units, top: int, left: int, cell: int, slope: float
) -> tuple[int, int, float]:
    """The row, column and depth of a solid pixel on the nearest surface in a cell.

    Walking the diagonal meets every pole and cable that crosses the cell. Depth 0 means none.
    """
    best_step, best = 0, 0.0
    for step in range(cell):
        row, column = top + step, left + step
        z = metres(depth[row, column], units)
        is_in_front = not best or (z < best and not is_joined(z, best, slope * cell))
        if z and is_in_front and is_solid(depth, units, row, column, z, slope):
            best_step, best = step, z
    return top + best_step, left + best_step, best


@inline
def _is_at_a_foot(
    depth: np.ndarray,
    units: Units,
    rays: np.ndarray,
    row: int,
    column: int,
    cell: int,
    normal: Vector,
    offset: float,
    tolerance: float,
) -> bool:
    """Whether a low point may be the bottom of an obstacle, since one is right beside it."""
    height, width = depth.shape
    for down, right in ((-2, 0), (0, -1), (0, 1), (1, 0)):
        near_row = min(max(row + down * cell, 0), height - 1)
        near_column = min(max(column + right * cell, 0), width - 1)
        z = metres(depth[near_row, near_column], units)
        if z and _height(rays, near_row, near_column, z, normal, offset) > tolerance:
            return True
    return False


@inline
def _height(
    rays: np.ndarray, row: int, column: int, z: float, normal: Vector, offset: float
) -> float:
    x, y = rays[row, column, 0], rays[row, column, 1]
    return (x * normal[0] + y * normal[1] + normal[2]) * z + offset
