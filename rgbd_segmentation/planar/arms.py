"""Lets a face run on into a gap that is narrower than a cell, a cell at a time.

Where its pixels reach the edge of an unlabelled cell and go on, that cell takes its label,
which brings the next cell within the facet's reach.
"""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.planar.borders import Claims, share_out
from rgbd_segmentation.planar.grid import DIRECTIONS, Grid, around, batches, steps, tile_of
from rgbd_segmentation.planar.pieces import END
from rgbd_segmentation.planar.rivals import error_from, places_with
from rgbd_segmentation.planar.surfaces import misfit
from rgbd_segmentation.planar.tolerances import refit_patch
from rgbd_segmentation.simd.batches import append, read
from rgbd_segmentation.simd.masks import touching
from rgbd_segmentation.simd.tables import Row, batch, one
from rgbd_segmentation.simd.tiles import count, first

MIN_ARM_PIXELS = 5
ARM_FITS = 6.0  # variances within which a pixel continues a facet
ARM_MISFIT = 9.0  # the same for the patch that leads to it, whose normal counts too
MAX_ARM_CELLS = 4


class Arms(NamedTuple):
    labelled: np.ndarray
    is_listed: np.ndarray  # all False between uses

    @classmethod
    def with_room(cls, cells: int) -> "Arms":
        return cls(np.zeros(cells, np.int32), np.zeros(cells, np.bool_))


@kernel
def follow_arms(
    grid: Grid, labels: np.ndarray, surfaces: np.ndarray, claims: Claims, arms: Arms
) -> None:
    size = 0
    for start in batches(grid):
        is_claimed = batch(claims.pieces.table, start).pixels > 0
        size = append(claims.cells, size, start, is_claimed & (read(labels, start) == 0))
    for _ in range(MAX_ARM_CELLS):
        labelled = 0
        for cell in claims.cells[:size]:
            arms.labelled[labelled] = cell
            labelled += labels[cell] == 0 and _extend(grid, labels, surfaces, claims, cell)
        size = _list_nearby(grid, arms.labelled[:labelled], arms.is_listed, claims.cells)
        share_out(grid, labels, surfaces, claims.cells[:size], claims)


@inline
def _extend(
    grid: Grid, labels: np.ndarray, surfaces: np.ndarray, claims: Claims, cell: int
) -> bool:
    """Label a cell if one of its pieces runs on into a neighbour, and is flat."""
    index = cell
    while index != END:
        piece, patch = one(claims.pieces.table, index), one(grid.patches, cell)
        if _runs_on(grid, labels, surfaces[piece.label], piece, claims.unexplained):
            refit_patch(grid, cell, piece.mask)
            if patch.is_flat and misfit(patch, surfaces[piece.label]) < ARM_MISFIT:
                labels[cell] = piece.label
                return True
        index = piece.next
    return False


@inline
def _runs_on(
    grid: Grid, labels: np.ndarray, surface: np.record, piece: Row, unexplained: np.ndarray
) -> bool:
    """Whether a piece goes on among the unexplained pixels of a cell beyond its facet's reach."""
    openings = 0
    for direction in range(DIRECTIONS):
        left = unexplained[piece.cell + steps(grid)[direction]]
        is_open = (count(left) >= MIN_ARM_PIXELS) & (touching(piece.mask, left, direction) != 0)
        openings |= is_open << direction
    while openings:
        cell = piece.cell + steps(grid)[first(openings)]
        if not places_with(grid, labels, cell, piece.label):
            error = error_from(surface, piece.lift, tile_of(grid, cell), one(grid.lens, cell))
            if count(unexplained[cell] & (error**2 * piece.weight < ARM_FITS)) >= MIN_ARM_PIXELS:
                return True
        openings &= openings - 1
    return False


@inline
def _list_nearby(grid: Grid, cells: np.ndarray, is_listed: np.ndarray, found: np.ndarray) -> int:
    """List the cells with depth that are at or beside these, and count them."""
    size = 0
    for cell in cells:
        for step in around(grid):
            found[size] = cell + step
            size += ~is_listed[cell + step] & (grid.valid[cell + step] != 0)
            is_listed[cell + step] = True
    for cell in cells:
        for step in around(grid):
            is_listed[cell + step] = False
    return size
