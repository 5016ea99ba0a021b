"""A second look for faces thinner than a cell, among the pixels that no facet explains."""

import numpy as np

from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.planar.borders import Claims
from rgbd_segmentation.planar.grid import Grid, ramp, steps, tile_of
from rgbd_segmentation.planar.noise import MIN_PATCH_PIXELS, weigh
from rgbd_segmentation.planar.patches import fit_patch
from rgbd_segmentation.planar.surfaces import misfit
from rgbd_segmentation.regions.masks import first_part, touches
from rgbd_segmentation.regions.tiles import count

TRIMS = 3.0
TRIM = 2.0
MIN_TRIMMED_PIXELS = 16.0
MIN_ARM_PIXELS = 5.0
ARM_FITS = 6.0
ARM_MISFIT = 9.0


@kernel
def shrink_to_leftovers(
    grid: Grid,
    patches: np.ndarray,
    labels: np.ndarray,
    unexplained: np.ndarray,
    noise_table: np.ndarray,
    changed: np.ndarray,
) -> int:
    """Refit each unlabelled cell's patch to its largest leftover. Lists the cells, and counts them."""
    size = 0
    for cell in range(len(patches)):
        patch, left = patches[cell], unexplained[cell]
        if labels[cell] != 0 or (count(left) < MIN_PATCH_PIXELS and not patch.is_flat):
            continue
        largest = 0
        while count(left) > count(largest):
            part = first_part(left)
            left &= ~part
            largest = part if count(part) > count(largest) else largest
        was_flat = patch.is_flat
        if largest != patch.mask:
            fit_patch(patch, tile_of(grid, cell), largest, grid.lens[cell])
            weigh(grid, cell, patch, noise_table)
        for _ in range(int(TRIMS)):
            if patch.is_flat or count(patch.mask) < MIN_TRIMMED_PIXELS:
                break
            _trim(grid, cell, patch, noise_table)
        if was_flat or patch.is_flat:
            changed[size] = cell
            size += 1
    return size


@kernel
def extend_arms(
    grid: Grid,
    patches: np.ndarray,
    labels: np.ndarray,
    surfaces: np.ndarray,
    claims: Claims,
    noise_table: np.ndarray,
    cells: np.ndarray,
    changed: np.ndarray,
) -> int:
    """Where a facet's pixels run on past its reach, label the last cell that they cross.

    Looks beside `cells` for them. Lists the newly labelled cells, and counts them.
    """
    size = 0
    for cell in cells:
        if count(claims.unexplained[cell]) < MIN_ARM_PIXELS:
            continue
        for direction in range(4):
            other = cell + steps(grid)[direction]
            for index in range(claims.counts[other] if labels[other] == 0 else 0):
                claim, surface = (
                    claims.claims[other, index],
                    surfaces[claims.claims[other, index].label],
                )
                left = claims.unexplained[cell]
                if not touches(left, claim.mask, direction) or _has(claims, cell, claim.label):
                    continue
                error = tile_of(grid, cell) - ramp(
                    grid.lens[cell], surface.a, surface.b, surface.c + claim.lift
                )
                if count(left & (error * error * claim.weight < ARM_FITS)) < MIN_ARM_PIXELS:
                    continue
                patch = patches[other]
                fit_patch(patch, tile_of(grid, other), claim.mask, grid.lens[other])
                weigh(grid, other, patch, noise_table)
                if patch.is_flat and misfit(patch, surface) < ARM_MISFIT:
                    labels[other], changed[size] = claim.label, other
                    size += 1
                    break
    return size


@inline
def _trim(grid: Grid, cell: int, patch: np.record, noise_table: np.ndarray) -> None:
    """Refit a patch without its worst pixels, such as flying ones."""
    tile, lens = tile_of(grid, cell), grid.lens[cell]
    error = tile - ramp(lens, patch.a, patch.b, patch.w - patch.a * patch.x - patch.b * patch.y)
    fit_patch(patch, tile, patch.mask & (error * error < TRIM * patch.scatter), lens)
    weigh(grid, cell, patch, noise_table)


@inline
def _has(claims: Claims, cell: int, label: int) -> bool:
    found = False
    for index in range(claims.counts[cell]):
        found |= claims.claims[cell, index].label == label
    return found


@kernel
def cells_beside_labelled(
    stride: int, labels: np.ndarray, cells: np.ndarray, marks: np.ndarray, found: np.ndarray
) -> int:
    """List the cells at or beside those of `cells` that have a label. `marks` is left all False."""
    size = 0
    for cell in cells:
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
