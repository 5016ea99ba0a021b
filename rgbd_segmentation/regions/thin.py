"""Merging line-like regions into those around them (Muller and Brink, section III-F)."""

import numpy as np

MIN_AREA_PER_PERIMETER = 2


def is_thin(regions: np.ndarray) -> np.ndarray:
    """For each region number, whether its area is under twice its count of outline pixels."""
    around = np.pad(regions, 1)
    sides = around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]
    on_outline = np.any([side != regions for side in sides], axis=0)
    areas = np.bincount(regions.ravel())
    thin = areas < MIN_AREA_PER_PERIMETER * np.bincount(regions[on_outline], minlength=len(areas))
    thin[0] = False
    return thin


def erode_thin_regions(regions: np.ndarray, depth: np.ndarray, jump: float) -> np.ndarray:
    """Peel thin regions a layer at a time. Each pixel joins the neighbour nearest in depth.

    0 is no region, and never grows. Pixels become 0 if they could join another region only across
    a step of more than `jump` times their depth.
    """
    doomed = np.pad(is_thin(regions)[regions], 1)
    merged, depths = np.pad(regions, 1) * ~doomed, np.pad(depth, 1).ravel()
    steps = np.array([-merged.shape[1], -1, 1, merged.shape[1]])
    layer = np.flatnonzero(doomed)
    while len(layer):
        neighbors = layer[:, None] + steps
        gaps = np.abs(depths[neighbors] - depths[layer, None])
        gaps[merged.flat[neighbors] == 0] = np.inf
        can_join = gaps.min(axis=1) <= jump * depths[layer]
        peeled = layer[can_join]
        merged.flat[peeled] = merged.flat[peeled + steps[gaps[can_join].argmin(axis=1)]]
        doomed.flat[peeled] = False
        exposed = peeled[:, None] + steps
        layer = np.unique(exposed[doomed.flat[exposed]])
    return merged[1:-1, 1:-1].copy()
