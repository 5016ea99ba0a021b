"""The image as a grid of 8x8 cells, with a ring of empty cells so that all have neighbours."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.batches import BATCH
from rgbd_segmentation.compiler.simd.tables import Row, Table, column, new_table, one
from rgbd_segmentation.compiler.simd.tiles import SIDE, Tile, columns, load, rows, where

DIRECTIONS = 4
PLACES = 9  # in a neighbourhood
LENS = np.dtype(
    [
        # The ray (x, y, 1) through a cell's centre, and its change per pixel across and down.
        # Over one cell any lens is this linear, so distortion costs nothing per frame.
        *((name, np.float32) for name in ("x", "y", "xu", "yu", "xv", "yv")),
        ("rim", np.float32),  # rises from 0 in the middle of the image to 1 in its corners
        *((name, np.int32) for name in ("top", "left")),  # the first pixel; 0 outside the image
        ("is_inside", np.bool_),
    ],
    align=True,
)
_NO_INTEGERS, _NO_FLOATS = np.zeros((0, 0), np.uint16), np.zeros((0, 0), np.float32)


class CellGrid(NamedTuple):
    """Holds the depth image in one of two fields, so that kernels compile once for both types."""

    stride: int  # cells in a row, the ring included
    around: np.ndarray  # its `neighbourhood`
    lens: Table
    valid: np.ndarray  # each cell's mask of pixels that have depth
    patches: Table
    noise: np.ndarray  # see noise.py
    units_per_metre: np.float32 = np.float32(1)
    integers: np.ndarray = _NO_INTEGERS
    floats: np.ndarray = _NO_FLOATS

    def holding(self, depth: np.ndarray, metres_per_unit: float) -> "CellGrid":
        """This grid over a uint16 or float32 image of whole cells."""
        integers, floats = (
            (depth, _NO_FLOATS) if depth.dtype == np.uint16 else (_NO_INTEGERS, depth)
        )
        scale = np.float32(1 / metres_per_unit)
        return CellGrid(
            self.stride,
            self.around,
            self.lens,
            self.valid,
            self.patches,
            self.noise,
            scale,
            integers,
            floats,
        )


def whole_cells(camera: Camera) -> tuple[int, int]:
    """The height and width of the image that the cells cover: the camera's, rounded up."""
    return -(-camera.height // SIDE) * SIDE, -(-camera.width // SIDE) * SIDE


def neighbourhood(stride: int) -> np.ndarray:
    """What to add to a cell to reach itself and its eight neighbours, the nearest first."""
    return np.array([0, -1, 1, -stride, stride, -stride - 1, 1 - stride, stride - 1, stride + 1])


def lens_table(camera: Camera) -> tuple[int, Table]:
    """The stride, and each cell's LENS. Spare cells at the end let the last batch run over."""
    height, width = whole_cells(camera)
    stride, row_count = width // SIDE + 2, height // SIDE + 2
    row, place = np.divmod(np.arange(stride * row_count + BATCH - 1), stride)
    corners = SIDE * (np.column_stack([place, row.clip(max=row_count - 1)]) - 1)
    centres = corners + (SIDE - 1) / 2
    across, down = (
        camera.rays_at(centres + h) - camera.rays_at(centres - h) for h in np.eye(2) / 2
    )
    rim = np.mean((2 * centres / (camera.width, camera.height) - 1) ** 2, axis=1) ** 2
    is_inside = ((corners >= 0) & (corners < (width, height))).all(axis=1)
    left, top = corners.T * is_inside
    rays = *camera.rays_at(centres).T, *across.T, *down.T
    lens = new_table(LENS, len(centres))
    fields = *rays, rim.clip(max=1), top, left, is_inside
    for name, values in zip(LENS.names or (), fields, strict=True):
        column(lens, name)[:] = values
    return stride, lens


@inline
def batches(grid: CellGrid) -> range:
    """The first cell of each batch. Together they cover the image, and all have neighbours."""
    return range(grid.stride + 1, len(grid.valid) - grid.stride - BATCH, BATCH)


@inline
def steps(grid: CellGrid) -> tuple[int, int, int, int]:
    """What to add to a cell to go left, up, right and down."""
    return -1, -grid.stride, 1, grid.stride


@inline
def depth_of(grid: CellGrid, cell: int) -> Tile:
    """A cell's depth, in the image's units."""
    lens = one(grid.lens, cell)
    if len(grid.integers):
        return load(grid.integers, lens.top, lens.left)
    return load(grid.floats, lens.top, lens.left)


@inline
def tile_of(grid: CellGrid, cell: int) -> Tile:
    """A cell's inverse depth, w = 1/z, and 0 where it has none. Dividing beats storing it."""
    return where(grid.valid[cell], grid.units_per_metre / depth_of(grid, cell), 0)


@inline
def ramp(lens: Row, a: float, b: float, c: float) -> Tile:
    """a x + b y + c at each pixel of a cell."""
    across, down = a * lens.xu + b * lens.yu, a * lens.xv + b * lens.yv
    return columns() * across + rows() * down + (a * lens.x + b * lens.y + c)
