"""Rectangles of pixels as masks on 8x8 tiles, for the two stages that visit every pixel."""

from rgbd_segmentation.gmm.casts import single
from rgbd_segmentation.jit import inline
from rgbd_segmentation.regions.sampling import Units
from rgbd_segmentation.simd.tiles import SIDE, Mask, Tile, columns, rows, where

MIDDLE = (SIDE - 1) / 2  # of a tile, from its first pixel


@inline
def window(top: int, bottom: int, left: int, right: int) -> Mask:
    """A tile's pixels from row `top` and column `left` up to, but without, `bottom` and `right`."""
    down, across = rows() + MIDDLE, columns() + MIDDLE
    return (down >= top) & (down < bottom) & (across >= left) & (across < right)


@inline
def measured(depth: Tile, units: Units) -> Mask:
    """The pixels whose depth, in the image's own unit, is within range."""
    return (depth >= units[0]) & (depth <= units[1])


@inline
def magnitude(tile: Tile) -> Tile:
    return where(tile < 0, single(0) - tile, tile)


@inline
def least(a: Tile, b: Tile) -> Tile:
    return where(a < b, a, b)
