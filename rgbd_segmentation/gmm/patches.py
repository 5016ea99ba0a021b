"""Patches: the mean-shift image in pieces of about a dozen cells, each on one surface."""

import numpy as np

from rgbd_segmentation.gmm.cells import Cells
from rgbd_segmentation.gmm.groups import NONE, join_best
from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.regions.vectors import dot, length, minus, vector

_ROUNDS = 2
_LUV_PER_UNIT = 40.0  # the difference between modes that weighs as much as a step of a cell's width
_TURN_WEIGHT = 1.0
_APART = 4.0  # cells that differ by more never share a patch


def find_patches(cells: Cells, supports: np.ndarray, support_count: int) -> tuple[np.ndarray, int]:
    """Each cell's patch, and their count. Patch s is all of support s; holes follow their donors.

    Each cell joins its most similar neighbour, then each such group does (Boruvka's algorithm).
    Unlike a threshold, that needs no knowledge of the sensor's noise.
    """
    free = np.flatnonzero((cells.points[:, 2] > 0) & (supports == NONE)).astype(np.int32)
    groups = np.full(len(supports), NONE, np.int32)
    groups[free] = np.arange(len(free))
    links, costs = np.empty((2 * len(free), 2), np.int32), np.empty(2 * len(free), np.float32)
    link_count = _link_neighbors(cells, free, groups, links, costs)

    links, costs = links[:link_count], costs[:link_count]
    members, count = groups[free], len(free)
    for _ in range(_ROUNDS):
        merged, count = join_best(count, links, costs, both_ways=True)
        members, links = merged.take(members), merged.take(links)
    patches = np.append(supports, np.int32(NONE))
    patches[free] = members + support_count
    return patches.take(cells.donors), count + support_count


@kernel
def _link_neighbors(
    cells: Cells, free: np.ndarray, groups: np.ndarray, links: np.ndarray, costs: np.ndarray
) -> int:
    count = 0
    for here in free:
        left = here - 1 if here % np.int32(cells.columns) > 0 else NONE
        for there in (left, here - cells.columns):
            if there >= 0 and groups[there] != NONE:
                links[count, 0], links[count, 1] = groups[here], groups[there]
                costs[count] = _difference(cells, here, there)
                count += costs[count] < _APART
    return count


@inline
def _difference(cells: Cells, a: int, b: int) -> float:
    step = minus(vector(cells.points, b, 0), vector(cells.points, a, 0))
    normal_a, normal_b = vector(cells.normals, a, 0), vector(cells.normals, b, 0)
    off_plane = abs(dot(normal_a, step)) + abs(dot(normal_b, step))
    turn = length(minus(normal_a, normal_b))
    recolor = length(minus(vector(cells.modes, a, 0), vector(cells.modes, b, 0)))
    width = cells.angle * cells.points[a, 2]
    return off_plane / (2 * width) + _TURN_WEIGHT * turn + min(recolor / _LUV_PER_UNIT, 1)
