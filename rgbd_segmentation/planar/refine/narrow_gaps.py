"""Lets a face run on into a gap that is narrower than a cell, a cell at a time.

Where its pixels reach the edge of an unlabelled cell and go on, that cell takes its label,
which brings the next cell within the facet's reach.
"""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.batches import read, write
from rgbd_segmentation.compiler.simd.each import each
from rgbd_segmentation.compiler.simd.masks import touching
from rgbd_segmentation.compiler.simd.tables import Row, batch, one
from rgbd_segmentation.compiler.simd.tiles import count
from rgbd_segmentation.planar.measure.grid import (
    DIRECTIONS,
    PLACES,
    CellGrid,
    batches,
    steps,
    tile_of,
)
from rgbd_segmentation.planar.measure.surfaces import misfit
from rgbd_segmentation.planar.measure.tolerances import refit_patch
from rgbd_segmentation.planar.refine.anchors import set_anchors, squared_errors_from
from rgbd_segmentation.planar.refine.borders import Claims, share_out
from rgbd_segmentation.planar.refine.pieces import END, clear_cell

MIN_GAP_PIXELS = 5
GAP_INLIER = 6.0  # variances within which a pixel continues a facet
GAP_MISFIT = 9.0  # the same for the patch that leads to it, whose normal counts too
MAX_GAP_CELLS = 4


@inline
def grow_into_gaps(
    grid: CellGrid, labels: np.ndarray, surfaces: np.ndarray, claims: Claims
) -> None:
    was_near, is_near = claims.was_near, claims.is_near
    was_near[:], is_near[:] = True, False
    for _ in range(MAX_GAP_CELLS):
        for start in batches(grid):
            cells = read(was_near, start) & (read(labels, start) == 0)
            cells &= batch(claims.pieces.table, start).pixels > 0
            for lane in each(cells):
                cell = start + lane
                if _extend(grid, labels, surfaces, claims, cell):
                    set_anchors(grid, labels, surfaces, claims.pieces.anchors, start)
                    for step in grid.around:
                        is_near[cell + step] = True
        for start in batches(grid):
            cells = read(is_near, start)
            write(was_near, start, cells)
            write(is_near, start, 0)
            if cells:
                _claim_again(grid, labels, surfaces, start, cells, claims)


@inline
def _claim_again(
    grid: CellGrid, labels: np.ndarray, surfaces: np.ndarray, start: int, cells: int, claims: Claims
) -> None:
    for lane in each(cells):
        clear_cell(claims.pieces, start + lane)
    share_out(
        grid, labels, surfaces, start, cells & (batch(grid.patches, start).valid_pixels > 0), claims
    )


@inline
def _extend(
    grid: CellGrid, labels: np.ndarray, surfaces: np.ndarray, claims: Claims, cell: int
) -> bool:
    """Label a cell if one of its pieces runs on into a neighbour, and is flat."""
    index = cell
    while index != END:
        piece, patch = one(claims.pieces.table, index), one(grid.patches, cell)
        if _runs_on(grid, labels, piece, claims):
            refit_patch(grid, cell, piece.mask)
            if patch.is_flat and misfit(patch, surfaces[piece.label]) < GAP_MISFIT:
                labels[cell] = piece.label
                return True
        index = piece.next
    return False


@inline
def _runs_on(grid: CellGrid, labels: np.ndarray, piece: Row, claims: Claims) -> bool:
    """Whether a piece goes on among the unexplained pixels of a cell beyond its facet's reach."""
    openings, unexplained = 0, claims.unexplained
    for direction in range(DIRECTIONS):
        rest = unexplained[piece.cell + steps(grid)[direction]]
        is_open = (count(rest) >= MIN_GAP_PIXELS) & (touching(piece.mask, rest, direction) != 0)
        openings |= is_open << direction
    for direction in each(openings):
        cell = piece.cell + steps(grid)[direction]
        if not _is_within_reach(grid, labels, cell, piece.label):
            anchor = one(claims.pieces.anchors, piece.anchor)
            squares = squared_errors_from(anchor, tile_of(grid, cell), one(grid.lens, cell))
            if count(unexplained[cell] & (squares * anchor.weight < GAP_INLIER)) >= MIN_GAP_PIXELS:
                return True
    return False


@inline
def _is_within_reach(grid: CellGrid, labels: np.ndarray, cell: int, label: int) -> bool:
    found, places = False, grid.around
    for place in range(PLACES):
        found |= labels[cell + places[place]] == label
    return found
