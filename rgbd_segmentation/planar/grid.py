"""The image as a grid of 8x8 cells, with a ring of empty cells so that all have neighbours."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.jit import inline
from rgbd_segmentation.simd.tiles import SIDE, Tile, columns, load, rows, where

# The ray (x, y, 1) through a cell's centre, and its change per pixel across (u) and down (v).
# Over one cell any lens is this linear, so distortion costs nothing per frame.
# `rim` rises from 0 in the middle of the image to 1 in its corners.
LENS = np.dtype([(name, np.float32) for name in ("x", "y", "xu", "yu", "xv", "yv", "rim")])
_LINEAR_CELLS = 6  # over this distance a lens errs by well under a cell
_NO_INTEGERS, _NO_FLOATS = np.zeros((0, 0), np.uint16), np.zeros((0, 0), np.float32)


class Grid(NamedTuple):
    """Holds the depth image in one of two fields, so that kernels compile once for both types."""

    stride: int  # cells in a row, the ring included
    row_count: int
    lens: np.ndarray
    valid: np.ndarray  # each cell's mask of pixels that have depth
    units_per_metre: np.float32 = np.float32(1)
    integers: np.ndarray = _NO_INTEGERS
    floats: np.ndarray = _NO_FLOATS

    @classmethod
    def of(cls, camera: Camera) -> "Grid":
        across, down = (
            np.arange(-1, -(-side // SIDE) + 1) * SIDE + (SIDE - 1) / 2
            for side in (camera.width, camera.height)
        )
        centres = np.dstack(np.meshgrid(across, down)).reshape(-1, 2)
        steps = [camera.rays_at(centres + h) - camera.rays_at(centres - h) for h in np.eye(2) / 2]
        rim = np.mean((2 * centres / (camera.width, camera.height) - 1) ** 2, axis=1) ** 2
        table = np.column_stack([camera.rays_at(centres), *steps, rim.clip(max=1)])
        lens = table.astype(np.float32).view(LENS).ravel()
        return cls(len(across), len(down), lens, np.zeros(len(lens), np.int64))

    def holding(self, depth: np.ndarray, metres_per_unit: float) -> "Grid":
        """This grid over a uint16 or float32 image of `image_shape`."""
        images = (depth, _NO_FLOATS) if depth.dtype == np.uint16 else (_NO_INTEGERS, depth)
        scale = np.float32(1 / metres_per_unit)
        return Grid(self.stride, self.row_count, self.lens, self.valid, scale, *images)

    @property
    def cell_count(self) -> int:
        return len(self.lens)

    @property
    def image_shape(self) -> tuple[int, int]:
        """The size of the image that the cells cover: the camera's, rounded up."""
        return (self.row_count - 2) * SIDE, (self.stride - 2) * SIDE


@inline
def depth_at(grid: Grid, row: int, column: int) -> Tile:
    """A cell's depth, in the image's units."""
    top, left = (row - 1) * SIDE, (column - 1) * SIDE
    return load(grid.integers, top, left) if len(grid.integers) else load(grid.floats, top, left)


@inline
def tile_of(grid: Grid, cell: int) -> Tile:
    """A cell's inverse depth, w = 1/z, and 0 where it has none. Dividing beats storing it."""
    row = np.uint32(cell) // np.uint32(grid.stride)
    depth = depth_at(grid, int(row), cell - int(row) * grid.stride)
    return where(grid.valid[cell], grid.units_per_metre / depth, 0)


@inline
def ramp(lens: np.record, a: float, b: float, c: float) -> Tile:
    """a x + b y + c at each pixel of a cell."""
    across, down = a * lens.xu + b * lens.yu, a * lens.xv + b * lens.yv
    return columns() * across + rows() * down + (a * lens.x + b * lens.y + c)


@inline
def steps(grid: Grid) -> tuple[int, int, int, int]:
    """What to add to a cell to go left, up, right and down."""
    return -1, -grid.stride, 1, grid.stride


@inline
def cell_on_ray(grid: Grid, x: float, y: float, row: int, column: int) -> int:
    """The cell that sees ray (x, y, 1), searched from any other. Off the image, one of the ring."""
    for _ in range(3):
        lens = grid.lens[row * grid.stride + column]
        across, down = (x - lens.x) / (SIDE * lens.xu), (y - lens.y) / (SIDE * lens.yv)
        column = int(min(max(0.0, column + across + 0.5), grid.stride - 1))
        row = int(min(max(0.0, row + down + 0.5), grid.row_count - 1))
        if abs(across) + abs(down) < _LINEAR_CELLS:
            break
    return row * grid.stride + column
