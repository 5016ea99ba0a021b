"""A frame thinned to two clouds: the floor, and everything else."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.geometry.vectors import Vector, dot, store
from rgbd_segmentation.sensor.depth import (
    Units,
    depth_units,
    grid_step,
    is_joined,
    is_solid,
    metres,
    steepest_slope,
)
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.tracking.ids import MAX_ID

_CELLS = 160 * 120  # each gives at most one point
_LEAST_TOLERANCE, _NEAR_TOLERANCE = 0.015, 0.02  # metres
_NEAR = 2.5  # metres; up to here the tolerance is well under a 3 cm obstacle
_INVERSE_DEPTH_ERROR = 0.007  # 1/m
_MOST_WARP = 3.0  # tolerances
_WARP_REACH = 6  # cells; an obstacle's rim stands out from the floor this far away


@inline
def floor_tolerance(z: float, camera_height: float) -> float:
    """How far above the floor noise and warp can put a point of it, at depth z."""
    error = _INVERSE_DEPTH_ERROR * z * camera_height
    return max(min(error, _NEAR_TOLERANCE), _LEAST_TOLERANCE) * max(z / _NEAR, 1.0) ** 2


class _Scene(NamedTuple):
    """Depth stays outside: Numba 0.57 confuses long tuples that differ in an early type."""

    units: Units
    rays: np.ndarray
    labels: np.ndarray
    is_floor: np.ndarray  # by label
    normal: Vector
    offset: float


class Terrain(NamedTuple):
    """Thinned Nx3 float32 points."""

    ground: np.ndarray
    obstacles: np.ndarray
    drop_offs: np.ndarray  # `obstacles` holds these too


def split_ground(
    frame: Frame, labels: np.ndarray, floor_ids: Sequence[int], normal: Vector, offset: float
) -> Terrain:
    """With no floor, `offset` is infinite."""
    camera = frame.camera
    is_floor = np.zeros(MAX_ID + 1, bool)
    is_floor[list(floor_ids)] = True
    scene = _Scene(depth_units(frame), camera.rays, labels, is_floor, normal, offset)
    cell = grid_step(camera, _CELLS)
    points = np.empty((camera.width * camera.height // cell**2, 3), np.float32)
    ground, obstacles = _split(frame.depth, scene, cell, steepest_slope(camera), points)
    return Terrain(points[:ground], points[len(points) - obstacles :], points[:0])


@kernel
def _split(
    depth: np.ndarray, scene: _Scene, cell: int, slope: float, points: np.ndarray
) -> tuple[int, int]:
    """Fill `points` with ground from the front and obstacles from the back, and count them."""
    rows, columns = depth.shape
    ground, obstacles = 0, 0
    for top in range(1, rows - cell, cell):
        for left in range(1, columns - cell, cell):
            row, column, z = _sample(depth, scene.units, top, left, cell, slope)
            if z == 0:
                continue
            height, tolerance = _height(depth, scene, row, column), floor_tolerance(z, scene.offset)
            if abs(height) <= tolerance:
                if _is_at_a_foot(depth, scene, row, column, cell, tolerance):
                    continue
                slot, ground = ground, ground + 1
            elif _is_warp(depth, scene, row, column, cell, tolerance):
                continue
            else:
                obstacles += 1
                slot = len(points) - obstacles
            x, y = scene.rays[row, column, 0], scene.rays[row, column, 1]
            store(points[slot], (x * z, y * z, z))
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
    depth: np.ndarray, scene: _Scene, row: int, column: int, cell: int, tolerance: float
) -> bool:
    """Whether a low point may be the bottom of an obstacle, since one is right beside it."""
    for down, right in ((-2, 0), (-1, 0), (0, -1), (0, 1), (1, 0)):
        if _height(depth, scene, row + down * cell, column + right * cell) > tolerance:
            return True
    return False


@inline
def _is_warp(
    depth: np.ndarray, scene: _Scene, row: int, column: int, cell: int, tolerance: float
) -> bool:
    """Whether a point is where the sensor bends the floor: a little off level, but by no step."""
    if not scene.is_floor[scene.labels[row, column]]:
        return False
    height, reach = _height(depth, scene, row, column), _WARP_REACH * cell
    for down, right in ((-1, 0), (0, -1), (0, 1), (1, 0)):
        if height - _height(depth, scene, row + down * reach, column + right * reach) > tolerance:
            return False
    return abs(height) < _MOST_WARP * tolerance


@inline
def _height(depth: np.ndarray, scene: _Scene, row: int, column: int) -> float:
    """The height above the floor of the nearest pixel in the image; NaN if it has no depth."""
    rows, columns = depth.shape
    row, column = min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)
    z = metres(depth[row, column], scene.units)
    ray = scene.rays[row, column, 0], scene.rays[row, column, 1], 1.0
    return dot(ray, scene.normal) * z + scene.offset if z else math.nan
