"""Seed labels: fragments, merged across whatever is no boundary.

Merging is by average linkage on all the votes between two groups, so one gap in a boundary does
not merge two objects (Bailoni et al., "GASP", 2022).
"""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.batches import BATCH, read
from rgbd_segmentation.compiler.simd.each import each
from rgbd_segmentation.gmm.realtime.detector import Evidence
from rgbd_segmentation.gmm.realtime.fragments import Fragments, find_fragments
from rgbd_segmentation.regions.disjoint_sets import number_sets

_LEAST_VOTE = 0.05  # the mean that a merge needs; a wrong merge spoils two objects, a split one
_CAUTION = 0.3  # the weight of a vote against every merge, which one stray link cannot outweigh
_CLEAR_MARGIN = 0.7  # beyond which a vote leaves no doubt


class Seeds(NamedTuple):
    """N groups of cells, numbered from 1. Entry 0 of the arrays is the background's.

    A doubt is the area in cells of the smaller side of a merge, times how close the vote was.
    """

    labels: np.ndarray  # rows x columns int32
    merged_doubt: np.ndarray  # N + 1 float32: the most among the merges that made it
    unmerged_doubt: np.ndarray  # and among those that were refused


def grow_seeds(evidence: Evidence) -> Seeds:
    """Group one frame's cells."""
    fragments = find_fragments(evidence)
    numbers = np.arange(len(fragments.areas), dtype=np.int32)
    owners, (merged, unmerged) = numbers.copy(), np.zeros((2, len(numbers)), np.float32)
    _agglomerate(fragments, owners, merged, unmerged)
    is_root = owners == numbers
    number_sets(owners)
    return Seeds(owners.take(fragments.labels), merged[is_root], unmerged[is_root])


@inline
def _margin(fragments: Fragments, a: int, b: int) -> float:
    """By how much the mean vote between two groups exceeds what a merge needs."""
    mean = (fragments.votes[a, b] - _CAUTION) / (fragments.weights[a, b] + _CAUTION)
    return mean - _LEAST_VOTE


@inline
def _doubt(fragments: Fragments, a: int, b: int) -> float:
    closeness = max(1 - abs(_margin(fragments, a, b)) / _CLEAR_MARGIN, 0)
    return min(fragments.areas[a], fragments.areas[b]) * closeness * closeness


@inline
def _best_partner(fragments: Fragments, a: int) -> tuple[int, float]:
    best, best_margin = 0, 0.0
    for start in range(0, fragments.weights.shape[1], BATCH):
        for place in each(read(fragments.weights[a], start) > 0):
            margin = _margin(fragments, a, start + place)
            if margin > best_margin:
                best, best_margin = start + place, margin
    return best, best_margin


@inline
def _absorb(fragments: Fragments, a: int, b: int) -> None:
    _, areas, votes, weights = fragments
    areas[a] += areas[b]
    weights[a, b] = weights[b, a] = 0
    for start in range(0, weights.shape[1], BATCH):
        for place in each(read(weights[b], start) > 0):
            other = start + place
            votes[a, other] = votes[other, a] = votes[a, other] + votes[b, other]
            weights[a, other] = weights[other, a] = weights[a, other] + weights[b, other]
            weights[b, other] = weights[other, b] = 0


@stage
def _agglomerate(
    fragments: Fragments, owners: np.ndarray, merged: np.ndarray, unmerged: np.ndarray
) -> None:
    """Follow best partners until two choose each other, and merge those."""
    # A merged pair takes its lower number, so counting down comes to it again.
    for first in range(len(owners) - 1, 0, -1):
        while owners[first] == first:
            a = first
            b, margin = _best_partner(fragments, a)
            if b == 0:
                break
            c, better = _best_partner(fragments, b)
            while better > margin:
                a, b, margin = b, c, better
                c, better = _best_partner(fragments, b)
            a, b = min(a, b), max(a, b)
            owners[b], merged[a] = a, max(merged[a], merged[b], _doubt(fragments, a, b))
            _absorb(fragments, a, b)
    for a in range(len(owners)):
        for start in range(0, fragments.weights.shape[1] if owners[a] == a else 0, BATCH):
            for place in each(read(fragments.weights[a], start) > 0):
                unmerged[a] = max(unmerged[a], _doubt(fragments, a, start + place))
