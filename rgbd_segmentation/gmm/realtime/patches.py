"""Patches: the mean-shift image in pieces of about a dozen cells, each on one surface."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.geometry.vectors import dot, length, minus, vector
from rgbd_segmentation.gmm.bids import NO_BID, accept_bids, bid
from rgbd_segmentation.gmm.casts import signed, single
from rgbd_segmentation.gmm.realtime.cells import Cells
from rgbd_segmentation.regions.disjoint_sets import NONE

_ROUNDS = 2
_LUV_PER_UNIT = 40.0  # the difference between modes that weighs as much as a step of a cell's width
_APART = 4.0  # cells that differ by more never share a patch


def find_patches(cells: Cells, supports: np.ndarray, support_count: int) -> tuple[np.ndarray, int]:
    """Each cell's patch, and their count. Patch s is all of support s; holes follow their donors.

    Each cell joins its most similar neighbour, then each such group does (Boruvka's algorithm).
    Unlike a threshold, that needs no knowledge of the sensor's noise.
    """
    size = len(supports)
    groups, parents, patches = np.empty((3, size), np.int32)
    links, costs = np.empty((2 * size, 2), np.int32), np.empty(2 * size, np.float32)
    bids = np.full(size, NO_BID)
    count = _find(cells, supports, support_count, links, costs, groups, parents, bids, patches)
    return patches, count


@stage
def _find(
    cells: Cells,
    supports: np.ndarray,
    support_count: int,
    links: np.ndarray,
    costs: np.ndarray,
    groups: np.ndarray,
    parents: np.ndarray,
    bids: np.ndarray,
    patches: np.ndarray,
) -> int:
    count, link_count = _link_neighbors(cells, supports, groups, links, costs)
    for _ in range(_ROUNDS):
        for group in range(count):
            parents[group] = group
        for link in range(link_count):
            bid(bids, links[link, 0], links[link, 1], costs[link])
            bid(bids, links[link, 1], links[link, 0], costs[link])
        count = accept_bids(bids, parents[:count], signed(0))
        kept = 0
        for link in range(link_count):
            a, b = parents[links[link, 0]], parents[links[link, 1]]
            links[kept, 0], links[kept, 1], costs[kept] = a, b, costs[link]
            kept += a != b
        link_count = kept
        for cell in range(len(groups)):
            if groups[cell] != NONE:
                groups[cell] = parents[groups[cell]]
    for cell in range(len(patches)):
        donor = cells.donors[cell]
        if donor == NONE:
            patches[cell] = NONE
        elif groups[donor] == NONE:
            patches[cell] = supports[donor]
        else:
            patches[cell] = support_count + groups[donor]
    return count + support_count


@inline
def _link_neighbors(
    cells: Cells, supports: np.ndarray, groups: np.ndarray, links: np.ndarray, costs: np.ndarray
) -> tuple[int, int]:
    """Make each measured cell that is on no support a group. Counts the groups and the links."""
    count = link_count = 0
    for start in range(0, len(groups), cells.columns):
        for here in range(start, start + cells.columns):
            groups[here] = NONE
            if supports[here] != NONE or cells.points[here, 2] == 0:
                continue
            groups[here], count = count, count + 1
            for there in (here - 1 if here > start else NONE, here - cells.columns):
                if there >= 0 and groups[there] != NONE:
                    links[link_count, 0], links[link_count, 1] = groups[here], groups[there]
                    costs[link_count] = _difference(cells, here, there)
                    link_count += costs[link_count] < _APART
    return count, link_count


@inline
def _difference(cells: Cells, a: int, b: int) -> float:
    step = minus(vector(cells.points, b, 0), vector(cells.points, a, 0))
    normal_a, normal_b = vector(cells.normals, a, 0), vector(cells.normals, b, 0)
    off_plane = abs(dot(normal_a, step)) + abs(dot(normal_b, step))
    turn = length(minus(normal_a, normal_b))
    recolor = length(minus(vector(cells.modes, a, 0), vector(cells.modes, b, 0)))
    two_widths = single(2 * cells.angle) * cells.points[a, 2]
    return off_plane / two_widths + turn + min(recolor / single(_LUV_PER_UNIT), single(1))
