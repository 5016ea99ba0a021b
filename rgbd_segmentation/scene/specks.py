"""Stereo mismatches: small blobs that hang in mid-air, and were not there a frame ago."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.geometry.vectors import minus, vector
from rgbd_segmentation.scene.cells import Optics
from rgbd_segmentation.sensor.continuity import jump_limit
from rgbd_segmentation.sensor.depth import Units, metres

# A speck is no wider than this many metres, and never less or more than so many cells.
_WIDEST, _FEWEST_CELLS, _MOST_CELLS = 0.04, 4, 7
_SEARCH = 5  # cells by which a thing may have moved, beyond what the camera's motion explains
_SAME_DEPTH = 0.07  # share of the depth


class Earlier(NamedTuple):
    """The previous frame's depth."""

    depth: np.ndarray
    units: Units


def speck_room() -> np.ndarray:
    """For the row and column of each cell of the largest speck."""
    return np.empty((_MOST_CELLS**2 + 1, 2), np.int64)


@kernel
def remove_specks(
    cells: np.ndarray,
    optics: Optics,
    flat: float,
    earlier: np.ndarray,
    units: Units,
    motion: np.ndarray,
    members: np.ndarray,
) -> None:
    """Empty the cells of each speck. Cells within `flat` metres of the floor are left alone.

    `motion` takes the points of the `earlier` depth image, which may be empty, to this frame.
    """
    slope, group = np.float32(optics.steepest * optics.side), 0
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            cell = cells[row, column]
            # Every blob has a cell that is joined to none above it or to its left.
            if column and abs(cells[row, column - 1].z - cell.z) < slope * cell.z:
                continue
            if row and abs(cells[row - 1, column].z - cell.z) < slope * cell.z:
                continue
            if not cell.is_solid or cell.group or abs(cell.height) < flat:
                continue
            cell.group = group = group + 1
            size = _gather(cells, optics, row, column, members)
            if size and not _was_there(cell, optics, row, column, earlier, units, motion):
                for index in range(size):
                    member = cells[members[index, 0], members[index, 1]]
                    member.z, member.is_solid = 0, False


@inline
def _gather(cells: np.ndarray, optics: Optics, row: int, column: int, members: np.ndarray) -> int:
    """List the cells that are joined to one, and count them; 0 if they are too many for a speck."""
    z, group = cells[row, column].z, cells[row, column].group
    limit = jump_limit(optics.noise, z, optics.steepest * optics.side)
    widest = min(max(_WIDEST * optics.fx / (z * optics.side), _FEWEST_CELLS), _MOST_CELLS)
    members[0, 0], members[0, 1] = row, column
    top, bottom, left, right, size, done = row, row, column, column, 1, 0
    while done < size:
        row, column = members[done, 0], members[done, 1]
        z, done = cells[row, column].z, done + 1
        for r in range(max(row - 1, 0), min(row + 2, cells.shape[0])):
            for c in range(max(column - 1, 0), min(column + 2, cells.shape[1])):
                other = cells[r, c]
                if abs(other.z - z) >= min(limit, z) or other.group == group:
                    continue
                if other.group:
                    return 0  # An earlier search stopped here, or kept it.
                other.group = group
                top, bottom, left, right = min(top, r), max(bottom, r), min(left, c), max(right, c)
                if max(bottom - top, right - left) + 1 > widest:
                    return 0
                members[size, 0], members[size, 1], size = r, c, size + 1
    return size


@inline
def _was_there(
    cell: np.record,
    optics: Optics,
    row: int,
    column: int,
    earlier: np.ndarray,
    units: Units,
    motion: np.ndarray,
) -> bool:
    """Whether the earlier image has something at a cell's depth, near where it would have been."""
    point = cell.x * cell.z, cell.y * cell.z, cell.z
    x, y, z = 0.0, 0.0, 0.0
    for axis, part in enumerate(minus(point, (motion[0, 3], motion[1, 3], motion[2, 3]))):
        turn = vector(motion, axis, 0)
        x, y, z = x + turn[0] * part, y + turn[1] * part, z + turn[2] * part
    if z <= 0:
        return False
    row = int((row + 0.5) * optics.side + (y / z - cell.y) * optics.fy)
    column = int((column + 0.5) * optics.side + (x / z - cell.x) * optics.fx)
    for reach in (optics.side, _SEARCH * optics.side):
        stride = max(optics.side // 2, 1)
        for r in range(max(row - reach, 0), min(row + reach + 1, earlier.shape[0]), stride):
            for c in range(
                max(column - reach, 0), min(column + reach + 1, earlier.shape[1]), stride
            ):
                if abs(metres(earlier[r, c], units) - z) < _SAME_DEPTH * z:
                    return True
    return False
