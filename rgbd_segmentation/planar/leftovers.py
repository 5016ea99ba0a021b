"""A second look at the pixels that no facet explains, for what is narrower than a cell."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.planar.borders import Claims, claim_pixels, error_from
from rgbd_segmentation.planar.grid import Grid, steps, tile_of
from rgbd_segmentation.planar.patches import fit_patch, squared_errors
from rgbd_segmentation.planar.surfaces import misfit
from rgbd_segmentation.planar.tolerances import MIN_PATCH_PIXELS, weigh
from rgbd_segmentation.simd.masks import first_part, touches
from rgbd_segmentation.simd.tiles import Mask, count

MAX_TRIMS = 3
TRIM = 2.0  # a trim drops the pixels beyond this many times the patch's scatter
MIN_TRIMMED_PIXELS = 16
MIN_ARM_PIXELS = 5
ARM_FITS = 6.0  # variances within which a pixel continues a facet
ARM_MISFIT = 9.0  # the same for the patch that leads to it, whose normal counts too
MAX_ARM_CELLS = 4


class Leftovers(NamedTuple):
    changed: np.ndarray
    nearby: np.ndarray
    is_listed: np.ndarray  # all False between uses

    @classmethod
    def with_room(cls, cells: int) -> "Leftovers":
        changed, nearby = np.zeros((2, cells), np.int32)
        return cls(changed, nearby, np.zeros(cells, np.bool_))


@kernel
def shrink_to_leftovers(
    grid: Grid,
    patches: np.ndarray,
    labels: np.ndarray,
    noise_table: np.ndarray,
    unexplained: np.ndarray,
    changed: np.ndarray,
) -> int:
    """Refit each unlabelled cell's patch to its largest leftover.

    Lists the cells that this brings into the graph or takes out of it, and returns their count.
    """
    size = 0
    for cell in range(len(patches)):
        patch, was_flat = patches[cell], patches[cell].is_flat
        if labels[cell] != 0 or (count(unexplained[cell]) < MIN_PATCH_PIXELS and not was_flat):
            continue
        mask = _largest_part(unexplained[cell])
        for _ in range(MAX_TRIMS + 1):
            _refit(grid, cell, patch, mask, noise_table)
            if patch.is_flat or count(mask) < MIN_TRIMMED_PIXELS:
                break
            # Try again without the worst pixels, such as flying ones.
            squares = squared_errors(patch, tile_of(grid, cell), grid.lens[cell])
            mask &= squares < TRIM * patch.scatter
        changed[size] = cell
        size += was_flat | patch.is_flat
    return size


@kernel
def follow_arms(
    grid: Grid,
    patches: np.ndarray,
    labels: np.ndarray,
    noise_table: np.ndarray,
    surfaces: np.ndarray,
    claims: Claims,
    everywhere: np.ndarray,
    work: Leftovers,
    changed_count: int,
) -> None:
    """Claim pixels around the changed cells, and let faces run on into gaps, a cell at a time."""
    for length in range(MAX_ARM_CELLS + 1):
        nearby = work.nearby[: _list_nearby(grid.stride, labels, work, changed_count)]
        claim_pixels(grid, patches, labels, surfaces, nearby, claims)
        if length < MAX_ARM_CELLS:
            cells = nearby if length else everywhere
            changed_count = _extend_arms(
                grid, patches, labels, noise_table, surfaces, claims, cells, work.changed
            )


@inline
def _extend_arms(
    grid: Grid,
    patches: np.ndarray,
    labels: np.ndarray,
    noise_table: np.ndarray,
    surfaces: np.ndarray,
    claims: Claims,
    cells: np.ndarray,
    changed: np.ndarray,
) -> int:
    """Where a facet's pixels run on into one of `cells`, label the cell that they come from.

    That brings the next cell within the facet's reach. Lists the labelled cells, and counts them.
    """
    size = 0
    for cell in cells:
        if count(claims.unexplained[cell]) < MIN_ARM_PIXELS:
            continue
        for direction, step in enumerate(steps(grid)):
            source = cell + step
            for index in range(claims.counts[source] if labels[source] == 0 else 0):
                claim = claims.claims[source, index]
                if not _runs_on(grid, cell, direction, claim, surfaces[claim.label], claims):
                    continue
                patch = patches[source]
                _refit(grid, source, patch, claim.mask, noise_table)
                if patch.is_flat and misfit(patch, surfaces[claim.label]) < ARM_MISFIT:
                    labels[source], changed[size] = claim.label, source
                    size += 1
                    break
    return size


@inline
def _list_nearby(stride: int, labels: np.ndarray, work: Leftovers, changed_count: int) -> int:
    """List the cells at or beside the changed ones that have a label, and count them."""
    size, marks, found = 0, work.is_listed, work.nearby
    for cell in work.changed[:changed_count]:
        if labels[cell] == 0:
            continue
        for row in range(cell - stride, cell + stride + 1, stride):
            for other in range(row - 1, row + 2):
                if not marks[other]:
                    marks[other], found[size] = True, other
                    size += 1
    for cell in found[:size]:
        marks[cell] = False
    return size


@inline
def _largest_part(mask: Mask) -> Mask:
    largest = 0
    while count(mask) > count(largest):
        part = first_part(mask)
        mask &= ~part
        largest = part if count(part) > count(largest) else largest
    return largest


@inline
def _refit(grid: Grid, cell: int, patch: np.record, mask: Mask, noise_table: np.ndarray) -> None:
    if mask != patch.mask:
        fit_patch(patch, tile_of(grid, cell), mask, grid.lens[cell])
        weigh(patch, grid.lens[cell], noise_table)


@inline
def _runs_on(
    grid: Grid, cell: int, direction: int, claim: np.record, surface: np.record, claims: Claims
) -> bool:
    """Whether a neighbour's claim goes on among this cell's unexplained pixels."""
    left = claims.unexplained[cell]
    if not touches(left, claim.mask, direction):
        return False
    for index in range(claims.counts[cell]):
        if claims.claims[cell, index].label == claim.label:
            return False
    error = error_from(surface, claim.lift, tile_of(grid, cell), grid.lens[cell])
    return count(left & (error * error * claim.weight < ARM_FITS)) >= MIN_ARM_PIXELS
