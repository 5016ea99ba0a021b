"""Which cell sees a ray: the lens in reverse, as a lookup table."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.batches import take
from rgbd_segmentation.compiler.simd.tiles import SIDE, Tile, where
from rgbd_segmentation.geometry.vectors import Vector

_MARGIN_SHARE = 0.3  # of the image, on each side, since a wide lens sees more than an ideal one


class CellLookup(NamedTuple):
    """Ray (x, y, 1) is in column `x * across + left` and row `y * down + top` of the table."""

    cells: np.ndarray  # flattened, with cell 0 off the image and all round the table's edge
    columns: int
    rows: int
    across: float
    left: float
    down: float
    top: float

    @classmethod
    def of(cls, camera: Camera) -> "CellLookup":
        """For cells of 8x8 pixels in reading order, with a ring of empty ones round the image."""
        height, width = (-(-side // SIDE) * SIDE for side in camera.shape)
        stride = width // SIDE + 2
        is_bent = any(camera.distortion)
        pitch = SIDE // 2 if is_bent else SIDE  # pixels of an ideal lens between entries
        margin = 1 + int(is_bent * _MARGIN_SHARE * max(height, width) / pitch)
        columns, rows = width // pitch + 2 * margin, height // pitch + 2 * margin
        across, left = camera.fx / pitch, (camera.cx + 0.5) / pitch + margin
        down, top = camera.fy / pitch, (camera.cy + 0.5) / pitch + margin
        x, y = np.arange(1, columns - 1) + 0.5 - left, np.arange(1, rows - 1) + 0.5 - top
        pixels = camera.pixels_at(np.dstack(np.meshgrid(x / across, y / down)))
        u, v = np.moveaxis(pixels + 0.5, -1, 0)
        is_seen = (u >= 0) & (u < width) & (v >= 0) & (v < height)
        cells = np.where(is_seen, (v // SIDE + 1) * stride + u // SIDE + 1, 0).astype(np.int32)
        return cls(np.pad(cells, 1).ravel(), columns, rows, across, left, down, top)


@inline
def cells_seeing(lookup: CellLookup, ray: Vector) -> Tile:
    """For a batch of rays (x, y, z)."""
    x, y, z = ray
    column = min(max(x / z * lookup.across + lookup.left, 0), lookup.columns - 1)
    row = min(max(y / z * lookup.down + lookup.top, 0), lookup.rows - 1)
    return take(
        lookup.cells, where(z > 0, math.floor(row) * lookup.columns + math.floor(column), 0)
    )
