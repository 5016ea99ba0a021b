"""Sets of a tile's pixels as the 64 bits of an integer: bit `8 * row + column`."""

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.tiles import AREA, SIDE, Mask, count

LEFT, UP, RIGHT = range(3)  # and then down
FULL = -1
TOP_ROW = 0xFF
BOTTOM_ROW = ~((1 << (AREA - SIDE)) - 1)
LEFT_COLUMN = 0x0101010101010101
RIGHT_COLUMN = ~0x7F7F7F7F7F7F7F7F


@inline
def window(top: int, bottom: int, left: int, right: int) -> Mask:
    """The pixels from row `top` and column `left` up to, but without, `bottom` and `right`."""
    one_row = (1 << min(right, SIDE)) - (1 << left)
    below = FULL << (SIDE * bottom) if bottom < SIDE else 0
    return (one_row * LEFT_COLUMN << (SIDE * top)) & ~below


@inline
def dilate(mask: Mask) -> Mask:
    """Add each pixel's four neighbours."""
    return mask | _left(mask) | _right(mask) | _up(mask) | _down(mask)


@inline
def without_specks(mask: Mask) -> Mask:
    """Keep the pixels that are part of a 2x2 block, taking the mask to go on past the tile."""
    block_starts = _stacked(mask & (_left(mask) | RIGHT_COLUMN))
    return block_starts | _right(block_starts) | _stacked(mask & LEFT_COLUMN)


@inline
def first_part(mask: Mask) -> Mask:
    """The 4-connected part that holds the mask's first pixel."""
    if _is_plainly_connected(mask):
        return mask
    part, grown = 0, mask & -mask
    while grown != part:
        part, grown = grown, dilate(dilate(grown) & mask) & mask
    return part


@inline
def touching(mask: Mask, other: Mask, direction: int) -> Mask:
    """The pixels of `mask` beside those of `other`, which is in the next tile that way."""
    if direction == LEFT:
        return mask & (other >> (SIDE - 1)) & LEFT_COLUMN
    if direction == UP:
        return mask & (other >> (AREA - SIDE)) & TOP_ROW
    if direction == RIGHT:
        return mask & (other << (SIDE - 1)) & RIGHT_COLUMN
    return mask & (other << (AREA - SIDE))


@inline
def _is_plainly_connected(mask: Mask) -> bool:
    """Whether each row holds at most one run of pixels, and the runs form one chain."""
    starts, overlaps = mask & ~_right(mask), mask & _up(mask)
    later_starts = ((starts | RIGHT_COLUMN) - LEFT_COLUMN) & starts
    return later_starts == 0 and count(starts) - count(overlaps & ~_right(overlaps)) == 1


@inline
def _stacked(mask: Mask) -> Mask:
    """The pixels that have another above or below them, or the tile's edge."""
    return mask & (_up(mask) | _down(mask) | TOP_ROW | BOTTOM_ROW)


@inline
def _left(mask: Mask) -> Mask:
    return (mask >> 1) & ~RIGHT_COLUMN


@inline
def _right(mask: Mask) -> Mask:
    return (mask << 1) & ~LEFT_COLUMN


@inline
def _up(mask: Mask) -> Mask:
    return (mask >> SIDE) & ~BOTTOM_ROW


@inline
def _down(mask: Mask) -> Mask:
    return mask << SIDE
