"""A second look for faces thinner than a cell, among the pixels that no facet explains."""

import numpy as np

from rgbd_segmentation.jit import kernel
from rgbd_segmentation.planar.grid import Grid, tile_of
from rgbd_segmentation.planar.masks import first_part
from rgbd_segmentation.planar.noise import MIN_PATCH_PIXELS, weigh
from rgbd_segmentation.planar.patches import fit_patch
from rgbd_segmentation.planar.tiles import count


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
            weigh(patch, grid.lens[cell], noise_table)
        if was_flat or patch.is_flat:
            changed[size] = cell
            size += 1
    return size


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
