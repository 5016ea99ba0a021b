"""Which pieces touch: those of one facet are joined, and the others are in contact."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.batches import append, read, write
from rgbd_segmentation.compiler.simd.masks import LEFT, UP, dilate, touching
from rgbd_segmentation.compiler.simd.tables import Table, batch, one
from rgbd_segmentation.compiler.simd.tiles import Mask, count, where
from rgbd_segmentation.planar.measure.grid import DIRECTIONS, CellGrid, batches, steps
from rgbd_segmentation.planar.refine.pieces import END, Pieces
from rgbd_segmentation.regions.disjoint_sets import join

# A stretch of border between two pieces, and later between two regions.
CONTACT = np.dtype(
    [
        ("first", np.int32),
        ("second", np.int32),
        ("length", np.int32),
        ("step", np.float32),  # sum along it of the first's inverse depth less the second's
        ("next", np.int32),
    ],
    align=True,
)
_EMPTY = 0  # the set of the pieces that have no pixels
_PAIRS_PER_CELL = 16  # on average; any more are dropped


class Touches(NamedTuple):
    contacts: np.ndarray
    joins: np.ndarray  # pairs of pieces
    lefts: np.ndarray  # pixels of border between a cell's first piece and that to its left
    ups: np.ndarray  # and that above it
    listed: np.ndarray

    @classmethod
    def with_room(cls, cells: int, pieces: int) -> "Touches":
        pairs = _PAIRS_PER_CELL * cells
        contacts, joins = np.zeros(pairs, CONTACT), np.zeros((pairs, 2), np.int32)
        lefts, ups = np.zeros((2, cells), np.int32)
        return cls(contacts, joins, lefts, ups, np.zeros(pieces, np.int32))


@inline
def find_touches(grid: CellGrid, pieces: Pieces, parents: np.ndarray, touches: Touches) -> int:
    """Make `parents` the disjoint sets of joined pieces, with the empty ones in set 0.

    Lists the contacts between pieces, and returns their count.
    """
    _measure_borders(grid, pieces.table, touches.lefts, touches.ups)
    sizes = 0, 0
    for cell in touches.listed[: _link_first_pieces(grid, pieces.table, parents, touches)]:
        sizes = _note(pieces.table, cell, cell - 1, touches.lefts[cell], touches, sizes)
        sizes = _note(pieces.table, cell, cell - grid.stride, touches.ups[cell], touches, sizes)
    for index in range(len(grid.valid), pieces.size[0]):
        parents[index] = index if one(pieces.table, index).mask else _EMPTY
        sizes = _meet_pooled_piece(grid, pieces.table, index, touches, sizes)
    join_count, contact_count = sizes
    for pair in range(join_count):
        join(parents, touches.joins[pair][0], touches.joins[pair][1])
    return contact_count


@inline
def _measure_borders(grid: CellGrid, table: Table, lefts: np.ndarray, ups: np.ndarray) -> None:
    for cell in range(grid.stride, len(grid.valid)):
        mask = one(table, cell).mask
        lefts[cell] = count(touching(mask, one(table, cell - 1).mask, LEFT))
        ups[cell] = count(touching(mask, one(table, cell - grid.stride).mask, UP))


@inline
def _link_first_pieces(grid: CellGrid, table: Table, parents: np.ndarray, touches: Touches) -> int:
    """Give each cell's first piece a parent: the first piece above it, or else to its left.

    That settles nearly all of them. Lists the cells with a border still to note, and counts them.
    """
    stride, lefts, ups, size = grid.stride, touches.lefts, touches.ups, 0
    for start in batches(grid):
        piece = batch(table, start)
        left, up = _is_joined(table, start, -1, lefts), _is_joined(table, start, -stride, ups)
        step = where(up, stride, where(left, 1, 0))
        write(parents, start, where(piece.pixels > 0, piece.cell - step, _EMPTY))
        # Where both neighbours are joined through the cell between them, one parent is enough.
        are_one = _is_joined(table, start - 1, -stride, ups)
        are_one &= _is_joined(table, start - stride, -1, lefts)
        is_left_settled = left & (~up | are_one)
        is_open = (~up & (read(ups, start) > 0)) | (~is_left_settled & (read(lefts, start) > 0))
        size = append(touches.listed, size, start, is_open)
    # Parents come first, so this one pass leads every piece straight to its root.
    for cell in range(len(grid.valid)):
        parents[cell] = parents[parents[cell]]
    return size


@inline
def _is_joined(table: Table, start: int, step: int, lengths: np.ndarray) -> Mask:
    is_alike = batch(table, start).label == batch(table, start + step).label
    return is_alike & (read(lengths, start) > 0)


@inline
def _meet_pooled_piece(
    grid: CellGrid, table: Table, index: int, touches: Touches, sizes: tuple[int, int]
) -> tuple[int, int]:
    """Meet the first pieces of its own cell and of all four beside it, and some pooled ones.

    The pooled ones that are left out meet this one in their turn.
    """
    piece = one(table, index)
    mask, cell = piece.mask, piece.cell
    for direction in range(DIRECTIONS):
        other = cell + steps(grid)[direction]
        shared = touching(mask, one(table, other).mask, direction)
        sizes = _note(table, index, other, count(shared), touches, sizes)
    sizes = _note(table, index, cell, count(dilate(mask) & one(table, cell).mask), touches, sizes)
    own, left, up = piece.next, one(table, cell - 1).next, one(table, cell - grid.stride).next
    while True:
        own_piece, left_piece, upper_piece = one(table, own), one(table, left), one(table, up)
        beside, below = touching(mask, left_piece.mask, LEFT), touching(mask, upper_piece.mask, UP)
        sizes = _note(table, index, own, count(dilate(mask) & own_piece.mask), touches, sizes)
        sizes = _note(table, index, left, count(beside), touches, sizes)
        sizes = _note(table, index, up, count(below), touches, sizes)
        own, left, up = own_piece.next, left_piece.next, upper_piece.next
        if own | left | up == END:
            return sizes


@inline
def _note(
    table: Table, index: int, other: int, length: int, touches: Touches, sizes: tuple[int, int]
) -> tuple[int, int]:
    """List two pieces as a join, as a contact or as neither, without a branch."""
    join_count, contact_count = sizes
    touches.joins[join_count][0], touches.joins[join_count][1] = index, other
    contact = touches.contacts[contact_count]
    contact.first, contact.second, contact.length = index, other, length
    is_alike, last = one(table, index).label == one(table, other).label, len(touches.joins) - 1
    join_count += (length > 0) & is_alike
    contact_count += (length > 0) & ~is_alike
    return min(join_count, last), min(contact_count, last)
