"""From cells back to pixels: the facets in and around each cell share out its pixels."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.compiler.simd.batches import BATCH, read
from rgbd_segmentation.compiler.simd.masks import dilate, without_specks
from rgbd_segmentation.compiler.simd.tables import batch, one
from rgbd_segmentation.compiler.simd.tiles import Mask, blur, where
from rgbd_segmentation.planar.measure.grid import PLACES, CellGrid, batches
from rgbd_segmentation.planar.refine.candidates import NO_CANDIDATE, Candidates, find_candidates
from rgbd_segmentation.planar.refine.creases import favoured_pixels
from rgbd_segmentation.planar.refine.pieces import END, Pieces, add_piece

_BLUR_PIXELS = 9


class Claims(NamedTuple):
    pieces: Pieces
    unexplained: np.ndarray  # each cell's mask of pixels that no facet fits closely
    candidates: Candidates
    # Whether a cell is near one that a gap has just taken, in the last round and in this one:
    was_near: np.ndarray
    is_near: np.ndarray

    @classmethod
    def with_room(cls, cells: int) -> "Claims":
        unexplained, (was_near, is_near) = np.zeros(cells, np.int64), np.zeros((2, cells), np.bool_)
        return cls(Pieces.with_room(cells), unexplained, Candidates.with_room(), was_near, is_near)


@inline
def claim_pixels(grid: CellGrid, labels: np.ndarray, surfaces: np.ndarray, claims: Claims) -> None:
    """A facet takes all of a flat cell that no other is near. The other cells are shared out."""
    pieces = claims.pieces
    pieces.size[0] = len(labels)
    for start in batches(grid):
        patch, piece = batch(grid.patches, start), batch(pieces.table, start)
        is_whole = (patch.pixels == patch.valid_pixels) & patch.is_flat
        is_plain = is_whole & _is_alone(grid, labels, start)
        piece.label, piece.anchor, piece.next = read(labels, start), piece.cell, END
        piece.pixels = where(is_plain, patch.pixels, 0)
        for cell in range(start, start + BATCH):
            one(pieces.table, cell).mask = grid.valid[cell] if one(pieces.table, cell).pixels else 0
            claims.unexplained[cell] = 0
        share_out(grid, labels, surfaces, start, ~is_plain & (patch.valid_pixels > 0), claims)


@kernel
def share_out(
    grid: CellGrid,
    labels: np.ndarray,
    surfaces: np.ndarray,
    start: int,
    cells: Mask,
    claims: Claims,
) -> None:
    """Add the pieces of some cells of a batch."""
    candidates, anchors = claims.candidates, claims.pieces.anchors
    size, contesting = find_candidates(
        grid, labels, anchors, start, cells, candidates, claims.unexplained
    )
    for index in candidates.contesting[:contesting]:
        other = candidates.records[index].previous
        while other != NO_CANDIDATE:
            if candidates.records[index].mask & candidates.records[other].mask:
                _settle(grid, labels, surfaces, anchors, start, candidates, index, other)
            other = candidates.records[other].previous
    for candidate in candidates.records[:size]:
        specks = candidate.mask & ~without_specks(
            candidate.mask | ~grid.valid[start + candidate.lane]
        )
        candidate.mask &= ~specks
        candidates.cells[candidate.lane].free |= specks
    # Close pinholes, and the gaps along bevels.
    for candidate in candidates.records[:size]:
        cell = candidates.cells[candidate.lane]
        mask = candidate.mask | (dilate(candidate.mask) & cell.free & candidate.loose)
        cell.free &= ~mask
        add_piece(
            claims.pieces, start + candidate.lane, mask, labels[candidate.anchor], candidate.anchor
        )


@inline
def _is_alone(grid: CellGrid, labels: np.ndarray, start: int) -> Mask:
    """The labelled cells of a batch that have no other facet's cell beside them."""
    own, around = read(labels, start), grid.around
    is_alone = own != 0
    for place in range(1, PLACES):
        other = read(labels, start + around[place])
        is_alone &= (other == own) | (other == 0)
    return is_alone


@inline
def _settle(
    grid: CellGrid,
    labels: np.ndarray,
    surfaces: np.ndarray,
    anchors: np.ndarray,
    start: int,
    candidates: Candidates,
    index: int,
    other_index: int,
) -> None:
    """Give each pixel that two candidates both claim to one of them."""
    candidate, other = candidates.records[index], candidates.records[other_index]
    anchor, other_anchor = one(anchors, candidate.anchor), one(anchors, other.anchor)
    facets = surfaces[labels[candidate.anchor]], surfaces[labels[other.anchor]]
    prior = favoured_pixels(one(grid.lens, start + candidate.lane), anchor, other_anchor, *facets)
    lead = read(candidates.squares[other_index], 0) - read(candidates.squares[index], 0)
    lead = blur(where(candidate.mask | other.mask, lead, 0))
    wins = lead + prior * (_BLUR_PIXELS * anchor.variance) > 0
    contested = candidate.mask & other.mask
    candidate.mask &= ~contested | wins
    other.mask &= ~(contested & wins)
