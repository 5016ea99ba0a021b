"""Depth clean-up guided by colour (Su et al., 2.1). Depth is HxW float32 metres, 0 for none."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.geometry.vectors import dot, minus, vector
from rgbd_segmentation.gmm.casts import single, unsigned
from rgbd_segmentation.regions.disjoint_sets import NONE

JUMP = 0.03  # neighbours whose depths differ by more than this share lie on different surfaces
_STEP_COST = 25.0  # in squared Luv: what a donor's distance weighs against its colour


def without_flying(depth: np.ndarray) -> np.ndarray:
    """Drop samples that hang between a nearer and a farther surface."""
    kept = depth.copy()
    _drop_flying(depth, kept)
    return kept


def donors(depth: np.ndarray, colors: np.ndarray, reach: int) -> np.ndarray:
    """For each sample, the flat index of the measured one that stands in for it, or NONE.

    A hole takes the nearby sample most like it in colour: the limit of a joint bilateral filter
    as its kernel narrows. An average would invent points between two surfaces.
    """
    chosen = np.where(depth.ravel() > 0, np.arange(depth.size, dtype=np.int32), np.int32(NONE))
    holes = np.flatnonzero(chosen == NONE)
    _spread(colors.reshape(-1, 3), depth.shape[1], reach, holes, np.empty_like(holes), chosen)
    return chosen


@kernel
def _drop_flying(depth: np.ndarray, kept: np.ndarray) -> None:
    for row in range(1, depth.shape[0] - 1):
        above, here, below, out = depth[row - 1, 1:], depth[row], depth[row + 1, 1:], kept[row, 1:]
        for i in range(len(here) - 2):
            z = here[i + 1]
            is_flying = _hangs(here[i], z, here[i + 2]) | _hangs(above[i], z, below[i])
            out[i] = single(0) if is_flying else z


@inline
def _hangs(before: float, z: float, after: float) -> bool:
    near, far, gap = min(before, after), max(before, after), single(2 * JUMP) * z
    return (near > 0) & (z - near > gap) & (far - z > gap)


@kernel
def _spread(
    colors: np.ndarray,
    columns: int,
    reach: int,
    holes: np.ndarray,
    offers: np.ndarray,
    chosen: np.ndarray,
) -> None:
    """In each pass, every hole may take over the donor of one of its four neighbours."""
    for _ in range(reach):
        for index in range(len(holes)):
            hole = holes[index]
            column = unsigned(hole) % unsigned(columns)
            left, right = hole - (column > 0), hole + (column < columns - 1)
            offers[index], least = chosen[hole], np.inf
            for neighbor in (left, right, hole - columns, hole + columns):
                if 0 <= neighbor < len(chosen) and chosen[neighbor] != NONE:
                    donor = chosen[neighbor]
                    difference = minus(vector(colors, hole, 0), vector(colors, donor, 0))
                    cost = dot(difference, difference) + _STEP_COST * (donor != neighbor)
                    if cost < least:
                        offers[index], least = donor, cost
        for index in range(len(holes)):
            chosen[holes[index]] = offers[index]
