"""A label image as bit masks: a piece is some pixels of one facet in one cell.

Piece c is the first of cell c, and may be empty. A cell's other pieces are chained from it,
and lie in a pool that follows the cells. No two pieces of a cell overlap.
"""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.compiler.simd.tables import Table, column, new_table, one
from rgbd_segmentation.compiler.simd.tiles import Mask, count, first, load, pixel
from rgbd_segmentation.planar.measure.grid import CellGrid
from rgbd_segmentation.planar.refine.anchors import ANCHOR

PIECE = np.dtype(
    [
        ("mask", np.int64),
        ("pixels", np.int32),
        ("cell", np.int32),
        ("label", np.int32),
        ("next", np.int32),  # in its cell, or END
        ("anchor", np.int32),  # the nearest cell that has its label
    ],
    align=True,
)
END = 0  # a cell of the ring, so always empty and last
PIECES_PER_CELL = 5  # on average; any more are dropped


class Pieces(NamedTuple):
    table: Table
    size: np.ndarray  # one number: how many are in use
    anchors: Table  # by cell

    @classmethod
    def with_room(cls, cells: int) -> "Pieces":
        table = new_table(PIECE, PIECES_PER_CELL * cells)
        column(table, "cell")[:cells] = np.arange(cells)
        return cls(table, np.array([cells]), new_table(ANCHOR, cells))


class PixelLabels(NamedTuple):
    """A facet for each pixel."""

    pieces: Pieces
    facets: np.ndarray  # a SURFACE for each label


@inline
def add_piece(pieces: Pieces, cell: int, mask: Mask, label: int, anchor: int) -> None:
    """An empty mask adds nothing. There is no branch, as none here could be predicted."""
    head, size = one(pieces.table, cell), pieces.size[0]
    is_first = head.mask == 0
    is_pooled = ~is_first & (mask != 0) & (size < len(pieces.table) - 1)
    piece = one(pieces.table, cell if is_first else size)
    piece.mask, piece.pixels, piece.cell, piece.next = mask, count(mask), cell, head.next
    piece.label, piece.anchor = label, anchor
    head.next = size if is_pooled else head.next
    pieces.size[0] = size + is_pooled


@inline
def clear_cell(pieces: Pieces, cell: int) -> None:
    index = cell
    while index != END:
        piece = one(pieces.table, index)
        index, piece.mask, piece.pixels, piece.next = piece.next, 0, 0, END


@kernel
def cut_into_pieces(grid: CellGrid, labels: np.ndarray, pieces: Pieces) -> None:
    """Replace the pieces by those of a float32 label image of whole cells. 0 is no label.

    This is how the paper profile's regions come in.
    """
    pieces.size[0] = len(grid.valid)
    for cell in range(len(grid.valid)):
        head = one(pieces.table, cell)
        head.mask, head.pixels, head.next = 0, 0, END
        one(pieces.anchors, cell).weight = one(grid.patches, cell).level_weight
        lens = one(grid.lens, cell)
        tile = load(labels, lens.top, lens.left)
        rest = (tile != 0) if lens.is_inside else 0
        while rest:
            label = pixel(tile, first(rest))
            add_piece(pieces, cell, tile == label, int(label), cell)
            rest &= tile != label
