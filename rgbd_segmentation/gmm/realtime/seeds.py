"""Seeds: patches merged wherever the learned boundary probability shows no boundary."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel, stage
from rgbd_segmentation.geometry.vectors import dot, length, minus
from rgbd_segmentation.gmm.bids import NO_BID, accept_bids, bid
from rgbd_segmentation.gmm.realtime.borders import with_bridges
from rgbd_segmentation.gmm.realtime.cues import ALL_CUES, LOCAL_CUES, border_cues
from rgbd_segmentation.gmm.realtime.layout import Layout, Partition
from rgbd_segmentation.gmm.realtime.regions import (
    COLOR,
    COUNT,
    LEAD,
    NORMAL,
    PAST,
    POINT,
    SHEET,
    TOP,
    UNDERSIDE,
    camera_centre,
    cell_width,
    color_scatter,
    mean,
)
from rgbd_segmentation.gmm.realtime.structure import Structure, height_over, tolerance
from rgbd_segmentation.regions.disjoint_sets import join


class Round(NamedTuple):
    """One pass, in which each region may join the neighbour that it most likely belongs to."""

    network: str
    weak: float  # log-odds above which a border that meets a strong one is a boundary too
    keeping: float  # log-odds in favour of keeping together what was so in the previous frame
    bridges: bool = False


# The surest merges come first, so that the doubtful ones are judged on whole faces.
ROUNDS = (
    Round("local", -2.3, 0.0),
    Round("shape", -2.0, 0.5),
    Round("shape", -1.2, 1.0, bridges=True),
    Round("shape", -0.4, 2.5),
    Round("shape", 0.0, 2.5),
)
CUE_COUNTS = {"local": LOCAL_CUES, "shape": ALL_CUES}
STRONG = 0.0  # log-odds above which a border is a boundary by itself
_SURE = -4.5  # log-odds below which any border goes, not only a region's likeliest
_PARTING = 3.0  # log-odds in favour of keeping apart what was so
_FAR_APART, _CERTAIN = 0.6, 20.0  # metres between centroids, and the log-odds that follow
_CLASHING = 60.0  # in u and v, between two regions
_PLAIN = 0.25  # of that difference, the most scatter within either
_PAINTED_CELLS = 4
_PAINT_FACTOR = 5.0  # on `_PARTING`, so that two plain things stay two when they meet
_LATE = 2.0  # the `keeping` of the rounds in which two paints may merge
_TOPPED = 0.15  # the upward part of a mean normal
_UNEQUAL = 0.015  # metres
_FLUSH = 0.7  # cell widths
_FEW_CELLS, _FACING = 25, 0.6  # more cells than this have a normal that must agree this well


# Gives the log-odds of a boundary from a network's name, the partition, its pairs and their cues.
Judge = Callable[[str, Partition, np.ndarray, np.ndarray], np.ndarray]


def grow_seeds(layout: Layout, judge: Judge) -> tuple[Partition, np.ndarray]:
    """Merge patches into seeds. Also returns the log-odds on each border between patches."""
    cells, structure, patches, partition, _ = layout
    support_count, verdicts = len(structure.planes), []
    for network, weak, keeping, bridges in ROUNDS:
        count = len(partition.table)
        if bridges:
            regions = partition.of_cell(patches)
            borders = with_bridges(partition.borders, cells, regions, count, support_count)
            partition = partition._replace(borders=borders)
        table, borders = partition.table, partition.borders
        cue_count = CUE_COUNTS[network]
        pairs, cues = border_cues(table, borders, structure.upright, support_count, cue_count)
        odds = judge(network, partition, pairs, cues)
        verdicts.append(odds)

        merged, bids = np.arange(count, dtype=np.int32), np.full(count, NO_BID)
        _sway(table, pairs, support_count, keeping, odds)
        is_anchored = np.zeros(count, bool)
        count = _choose(table, pairs, odds, weak, structure, is_anchored, bids, merged)
        partition = partition.merged(merged, count)
    return partition, verdicts[0]


@kernel
def _sway(
    table: np.ndarray, pairs: np.ndarray, support_count: int, keeping: float, odds: np.ndarray
) -> None:
    """Lean towards the previous frame's verdicts, so that a doubtful border does not flicker.

    Regions far apart stay so, whatever a network makes of the few cells between them.
    """
    for border in range(len(pairs)):
        a, b = pairs[border, 0], pairs[border, 1]
        gap = length(minus(mean(table, a, POINT), mean(table, b, POINT)))
        if a >= support_count and gap > _FAR_APART:
            odds[border] = _CERTAIN
        trust = table[a, LEAD] * table[b, LEAD] / max(table[a, COUNT] * table[b, COUNT], 1)
        sway = -keeping if table[a, PAST] == table[b, PAST] else _PARTING
        if a >= support_count and _are_two_paints(table, a, b):
            sway *= _PAINT_FACTOR if sway > 0 else 1
            if keeping < _LATE or _stand_unequal(table, a, b):
                odds[border] = max(odds[border], STRONG + 1)
        odds[border] += math.sqrt(trust) * sway


@inline
def _are_two_paints(table: np.ndarray, a: int, b: int) -> bool:
    """Plain regions of very different colours. They merge last, once each has its whole shape."""
    clash = _clash(table, a, b)
    is_plain = max(color_scatter(table, a), color_scatter(table, b)) < _PLAIN * clash
    return is_plain and clash > _CLASHING and table[b, COUNT] >= _PAINTED_CELLS


@inline
def _clash(table: np.ndarray, a: int, b: int) -> float:
    _, u, v = minus(mean(table, a, COLOR), mean(table, b, COLOR))
    return math.hypot(u, v)


@inline
def _stand_unequal(table: np.ndarray, a: int, b: int) -> bool:
    """Two things side by side, each with a top of its own, which no one printed box could be."""
    have_tops = min(mean(table, a, NORMAL)[2], mean(table, b, NORMAL)[2]) > _TOPPED
    are_standing = min(table[a, UNDERSIDE], table[b, UNDERSIDE]) > -_UNEQUAL
    return have_tops and are_standing and abs(table[a, TOP] - table[b, TOP]) > _UNEQUAL


@inline
def _lies_in(table: np.ndarray, region: int, structure: Structure, support: int) -> bool:
    """Whether a region lies in a support's plane, and is no sheet."""
    centre = camera_centre(table, region, structure.upright)
    height = height_over(structure.equations, support, centre)
    is_sheet = 2 * table[region, SHEET] > table[region, COUNT]
    facing = dot(mean(table, region, NORMAL), mean(table, support, NORMAL))
    is_turned = table[region, COUNT] > _FEW_CELLS and facing < _FACING
    is_flush = abs(height) < cell_width(table, region) * _FLUSH + tolerance(centre[2])
    return is_flush and not (is_sheet or is_turned)


@stage
def _choose(
    table: np.ndarray,
    pairs: np.ndarray,
    odds: np.ndarray,
    weak: float,
    structure: Structure,
    is_anchored: np.ndarray,
    bids: np.ndarray,
    merged: np.ndarray,
) -> int:
    """Threshold with hysteresis, and merge across what is no boundary. Counts the regions left.

    Only the smaller of two regions may choose the other, so that a sliver cannot join two objects.
    """
    support_count = len(structure.planes)
    for border in range(len(pairs)):
        is_anchored[pairs[border, 0]] |= odds[border] > STRONG
        is_anchored[pairs[border, 1]] |= odds[border] > STRONG
    for border in range(len(pairs)):
        larger, smaller = pairs[border, 0], pairs[border, 1]
        is_boundary = odds[border] > weak and (is_anchored[larger] or is_anchored[smaller])
        if is_boundary or smaller < support_count:
            continue
        if larger >= support_count or _lies_in(table, smaller, structure, larger):
            bid(bids, smaller, larger, math.exp(odds[border] / 4))
            is_sure = odds[border] < _SURE and _clash(table, larger, smaller) < _CLASHING
            if is_sure and larger >= support_count:
                join(merged, larger, smaller)
    count = accept_bids(bids, merged, support_count)
    # A chain of merges must not drag an object into a support by its foot.
    for region in range(support_count, len(merged)):
        target = merged[region]
        if target < support_count and not _lies_in(table, region, structure, target):
            merged[region], count = count, count + 1
    return count
