"""A frame thinned to a grid of cells, each with one point on its nearest surface."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.geometry.vectors import Vector
from rgbd_segmentation.sensor.continuity import is_solid, jump_limit
from rgbd_segmentation.sensor.noise import Noise

single: Any = np.float32  # Numba mixes it freely with other numbers.

CELL = np.dtype(
    [
        ("x", "f4"),  # with y, its ray; the point is z times (x, y, 1)
        ("y", "f4"),
        ("z", "f4"),  # 0 for none
        ("height", "f4"),  # above the plane that the robot stands on
        ("group", "u2"),  # for the search for specks; 0 until that has met it
        ("is_solid", "?"),  # and not a flying pixel
    ],
    align=True,
)


class Optics(NamedTuple):
    """What kernels need to know of the camera."""

    rays: np.ndarray  # of the middle of each cell
    noise: Noise
    steepest: float  # see `steepest_slope`
    side: int  # of a cell, in pixels
    fx: float
    fy: float


@lru_cache(maxsize=4)
def middle_rays(camera: Camera, side: int) -> np.ndarray:
    """The rays of the middle of each cell, close together in memory."""
    first = 1 + side // 2
    return camera.rays[first::side, first::side].copy()


@kernel
def sample_cells(
    depth: np.ndarray, optics: Optics, normal: Vector, offset: float, cells: np.ndarray
) -> None:
    """Fill `cells` from depth in metres. They start one pixel in from the image's top and left."""
    side = optics.side
    spread = single(optics.steepest * side / 2)
    a, b, c = single(normal[0]), single(normal[1]), single(normal[2])
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            top, left = 1 + row * side, 1 + column * side
            # Walking the diagonal meets every pole and cable that crosses the cell.
            low = high = depth[top, left]
            for step in range(1, side):
                value = depth[top + step, left + step]
                low, high = min(low, value), max(high, value)
            cell, step, solid = cells[row, column], side // 2, low > 0
            x, y = optics.rays[row, column, 0], optics.rays[row, column, 1]
            if high > 0 and not (side > 2 and low > 0 and _is_smooth(optics, low, high, spread)):
                step, solid = _nearest(depth, optics, top, left)
                x += single((step - side // 2) / optics.fx)
                y += single((step - side // 2) / optics.fy)
            z = depth[top + step, left + step]
            cell.x, cell.y, cell.z, cell.group, cell.is_solid = x, y, z, 0, solid
            cell.height = (a * x + b * y + c) * z + single(offset)


@inline
def _is_smooth(optics: Optics, low: float, high: float, spread: float) -> bool:
    """Whether depths on a cell's diagonal are of one surface. Most are, with no need for noise."""
    return high - low < spread * low or high - low < jump_limit(optics.noise, low, spread)


@inline
def _nearest(depth: np.ndarray, optics: Optics, top: int, left: int) -> tuple[int, bool]:
    """The step along the diagonal to the nearest solid pixel and True, or else to any and False."""
    best_step, tried = 0, single(0)
    while True:
        nearest = single(np.inf)
        for step in range(optics.side):
            z = depth[top + step, left + step]
            is_nearer = (tried < z) & (z < nearest)
            best_step, nearest = step if is_nearer else best_step, z if is_nearer else nearest
        if nearest == np.inf:
            return best_step, False
        limit = jump_limit(optics.noise, nearest, optics.steepest)
        for step in range(best_step, optics.side):
            is_tied = depth[top + step, left + step] == nearest
            if is_tied and is_solid(depth, top + step, left + step, limit):
                return step, True
        tried = nearest
