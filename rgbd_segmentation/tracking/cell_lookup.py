"""Which cell of a lattice sees a ray: the lens in reverse, as a lookup table."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.batches import take
from rgbd_segmentation.compiler.simd.tiles import Tile, where
from rgbd_segmentation.geometry.vectors import Vector

OUTSIDE = 0  # the cell of every ray that misses the image
_MARGIN_SHARE = 0.3  # of the image, on each side, since a wide lens sees more than an ideal one


class CellLookup(NamedTuple):
    """Ray (x, y, 1) is in column `x * across + left` and row `y * down + top` of the table."""

    cells: np.ndarray  # flattened, with OUTSIDE all round the table's edge
    columns: int
    rows: int
    across: float
    left: float
    down: float
    top: float

    @classmethod
    def of(cls, camera: Camera, side: int) -> "CellLookup":
        """For the cells of `lattice_shape`, numbered in reading order."""
        cell_rows, stride = lattice_shape(camera, side)
        height, width = side * (cell_rows - 2), side * (stride - 2)
        is_bent = camera.is_distorted
        pitch = side / 2 if is_bent else side  # pixels of an ideal lens between entries
        margin = 1 + int(is_bent * _MARGIN_SHARE * max(height, width) / pitch)
        columns, rows = round(width / pitch) + 2 * margin, round(height / pitch) + 2 * margin
        across, left = camera.fx / pitch, (camera.cx + 0.5) / pitch + margin
        down, top = camera.fy / pitch, (camera.cy + 0.5) / pitch + margin
        x, y = np.arange(1, columns - 1) + 0.5 - left, np.arange(1, rows - 1) + 0.5 - top
        pixels = camera.pixels_at(np.dstack(np.meshgrid(x / across, y / down)))
        u, v = np.moveaxis(pixels + 0.5, -1, 0)
        is_seen = (u >= 0) & (u < width) & (v >= 0) & (v < height)
        cells = np.where(is_seen, (v // side + 1) * stride + u // side + 1, OUTSIDE)
        cells = np.pad(cells.astype(np.int32), 1, constant_values=OUTSIDE)
        return cls(cells.ravel(), columns, rows, across, left, down, top)


def lattice_shape(camera: Camera, side: int) -> tuple[int, int]:
    """The rows and columns of square cells that cover the image, with a ring of empty ones."""
    return -(-camera.height // side) + 2, -(-camera.width // side) + 2


@inline
def cells_seeing(lookup: CellLookup, ray: Vector) -> Tile:
    """For a batch of rays (x, y, z)."""
    x, y, z = ray
    column = min(max(x / z * lookup.across + lookup.left, 0), lookup.columns - 1)
    row = min(max(y / z * lookup.down + lookup.top, 0), lookup.rows - 1)
    entry = math.floor(row) * lookup.columns + math.floor(column)
    return take(lookup.cells, where(z > 0, entry, 0))
