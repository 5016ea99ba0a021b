"""The facets that may claim a cell's pixels: those with a cell in its 3x3 neighbourhood.

All of this works on one batch of cells at a time, so that it stays in the fastest cache.
"""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.batches import BATCH, read, write
from rgbd_segmentation.compiler.simd.each import each
from rgbd_segmentation.compiler.simd.tables import Table, aligned_zeros, one
from rgbd_segmentation.compiler.simd.tiles import AREA, Mask, filled, where
from rgbd_segmentation.planar.measure.grid import PLACES, CellGrid, tile_of
from rgbd_segmentation.planar.refine.anchors import squared_errors_from

INLIER = 7.0  # variances within which a facet claims a pixel
LOOSE = 42.0  # the same for a gap beside its pixels, and in a cell that it surrounds
SURROUNDED = 6  # cells of the nine
EXPLAINED = 5.5  # variances beyond which a pixel may belong to a face not yet found

NO_CANDIDATE = -1
_CANDIDATE = np.dtype(
    [
        ("mask", np.int64),  # the pixels that it claims
        ("loose", np.int64),  # those that it would take to close a gap
        ("lane", np.int32),  # the cell, counted from the start of the batch
        ("anchor", np.int32),  # the facet's nearest cell
        ("previous", np.int32),  # candidate for the same cell, or NO_CANDIDATE
        ("reach", np.float32),  # variances within which it claims a pixel
    ],
    align=True,
)
_CELL = np.dtype(
    [
        ("free", np.int64),  # pixels that no candidate claims
        ("last", np.int32),  # candidate, or NO_CANDIDATE
    ],
    align=True,
)


class Candidates(NamedTuple):
    records: np.ndarray
    squares: np.ndarray  # by candidate: each pixel's squared error
    cells: np.ndarray  # by lane
    tiles: np.ndarray  # by lane
    labels: np.ndarray  # by place around each cell
    contesting: np.ndarray  # the candidates that claim some of an earlier one's pixels

    @classmethod
    def with_room(cls) -> "Candidates":
        room = PLACES * BATCH
        squares, tiles = aligned_zeros((room, AREA)), aligned_zeros((BATCH, AREA))
        records, contesting = np.zeros(room, _CANDIDATE), np.zeros(room, np.int32)
        return cls(
            records,
            squares,
            np.zeros(BATCH, _CELL),
            tiles,
            aligned_zeros((PLACES, BATCH)),
            contesting,
        )


@inline
def find_candidates(
    grid: CellGrid,
    labels: np.ndarray,
    anchors: Table,
    start: int,
    cells: Mask,
    candidates: Candidates,
    unexplained: np.ndarray,
) -> tuple[int, int]:
    """List the candidates that claim any pixel of these cells, and mask the pixels that none fits.

    Returns their count, and that of the contesting ones.
    """
    named = _list_candidates(grid, labels, start, cells, candidates)
    for lane in each(cells):
        write(candidates.tiles[lane], 0, tile_of(grid, start + lane))
        candidates.cells[lane].free = unexplained[start + lane] = grid.valid[start + lane]
        candidates.cells[lane].last = NO_CANDIDATE
    size = contesting = 0
    for listed in candidates.records[:named]:
        lane, source, reach = listed.lane, listed.anchor, listed.reach
        cell, anchor, state = start + lane, one(anchors, source), candidates.cells[lane]
        squares = squared_errors_from(anchor, read(candidates.tiles[lane], 0), one(grid.lens, cell))
        patch = one(grid.patches, cell)
        mask = grid.valid[cell] & (squares < reach * anchor.variance)
        mask |= patch.mask & -((source == cell) & patch.is_flat)
        unexplained[cell] &= squares > EXPLAINED * anchor.variance
        # Written in any case and kept by counting it, as a branch here could not be predicted.
        candidate, candidates.contesting[contesting] = candidates.records[size], size
        write(candidates.squares[size], 0, squares)
        candidate.mask, candidate.loose = mask, squares < LOOSE * anchor.variance
        candidate.lane, candidate.anchor, candidate.previous = lane, source, state.last
        contesting += mask & ~state.free != 0
        state.free, state.last = state.free & ~mask, size if mask else state.last
        size += mask != 0
    return size, contesting


@inline
def _list_candidates(
    grid: CellGrid, labels: np.ndarray, start: int, cells: Mask, candidates: Candidates
) -> int:
    """Each label around a cell is a candidate, anchored at the nearest place that has it."""
    size, around = 0, candidates.labels
    for place in range(PLACES):
        write(around[place], 0, read(labels, start + grid.around[place]))
    for place in range(PLACES):
        label = read(around[place], 0)
        is_new = cells & (label != 0)
        for nearer in range(place):
            is_new &= label != read(around[nearer], 0)
        is_surrounded = _is_surrounded(around, place) if place <= PLACES - SURROUNDED else 0
        for lane in each(is_new):
            candidate = candidates.records[size]
            candidate.lane, candidate.anchor = lane, start + lane + grid.around[place]
            candidate.reach = INLIER + (LOOSE - INLIER) * (is_surrounded >> lane & 1)
            size += 1
    return size


@inline
def _is_surrounded(around: np.ndarray, nearest: int) -> Mask:
    """The cells that have the label of one place around them at most of the later places too."""
    label, cells = read(around[nearest], 0), filled(1)
    for place in range(nearest + 1, PLACES):
        cells = where(read(around[place], 0) == label, cells + 1, cells)
    return cells >= SURROUNDED
