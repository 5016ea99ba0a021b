"""A second look at the pixels that no facet explains, for faces narrower than a cell."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.batches import read
from rgbd_segmentation.compiler.simd.each import each
from rgbd_segmentation.compiler.simd.masks import first_part
from rgbd_segmentation.compiler.simd.tables import batch, one
from rgbd_segmentation.compiler.simd.tiles import Mask, count
from rgbd_segmentation.planar.measure.grid import CellGrid, batches, tile_of
from rgbd_segmentation.planar.measure.patches import squared_errors
from rgbd_segmentation.planar.measure.tolerances import MIN_PATCH_PIXELS, refit_patch
from rgbd_segmentation.planar.refine.borders import Claims
from rgbd_segmentation.planar.refine.candidates import find_candidates

MAX_TRIMS = 3
TRIM = 2.0  # a trim drops the pixels beyond this many times the patch's scatter
MIN_TRIMMED_PIXELS = 16


@stage
def fit_unexplained_pixels(grid: CellGrid, labels: np.ndarray, claims: Claims) -> None:
    """Refit each unlabelled cell's patch to the largest part of it that no facet explains."""
    for start in batches(grid):
        cells = (batch(grid.patches, start).valid_pixels > 0) & (read(labels, start) == 0)
        anchors, unexplained = claims.pieces.anchors, claims.unexplained
        find_candidates(grid, labels, anchors, start, cells, claims.candidates, unexplained)
        for lane in each(cells):
            _shrink(grid, start + lane, unexplained[start + lane])


@inline
def _shrink(grid: CellGrid, cell: int, unexplained: Mask) -> None:
    patch = one(grid.patches, cell)
    if count(unexplained) < MIN_PATCH_PIXELS:
        patch.is_flat = False
        return
    mask = _largest_part(unexplained)
    for _ in range(MAX_TRIMS + 1):
        refit_patch(grid, cell, mask)
        if patch.is_flat or count(mask) < MIN_TRIMMED_PIXELS:
            return
        # Try again without the worst pixels, such as flying ones.
        squares = squared_errors(patch, tile_of(grid, cell), one(grid.lens, cell))
        mask &= squares < TRIM * patch.scatter


@inline
def _largest_part(mask: Mask) -> Mask:
    largest = 0
    while count(mask) > count(largest):
        part = first_part(mask)
        mask &= ~part
        largest = part if count(part) > count(largest) else largest
    return largest
