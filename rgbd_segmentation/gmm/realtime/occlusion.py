"""Rejoins the two ends of an object that something nearer cuts in two.

Along a row or a column of a flat face, nearness is linear. So the two ends are one object if, on
most of the lines that cross the occluder, each continues the other.
"""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.gmm.realtime.seeds import Seeds
from rgbd_segmentation.regions.disjoint_sets import join, number_sets

_WIDEST = 36  # cells that an occluder may span
_NEAR, _FAR = 1, 5  # cells into each end, where it is measured
_BEFORE = 1.02  # an occluder is at least this many times as near as what it hides
_BEND = 0.0035  # of the depth: how far a face may leave the straight line; about its noise
_FEWEST_LINES = 5
_MOST_LINES = 0.65  # the share of the lines between two ends that must continue
_MOST_OF_EDGE = 0.4  # and of all those on which either end meets an occluder on that side


def rejoin(seeds: Seeds, nearness: np.ndarray) -> Seeds:
    """The same seeds, with such ends merged."""
    count = len(seeds.merged_doubt)
    parents = np.arange(count, dtype=np.int32)
    for labels, image in ((seeds.labels, nearness), (seeds.labels.T.copy(), nearness.T.copy())):
        crossings, continued = np.zeros((2, count, count), np.int32)
        _cross_rows(labels, image, crossings, continued)
        _join_ends(crossings, continued, parents)
    is_root = parents == np.arange(count)
    if number_sets(parents) == count:
        return seeds
    return Seeds(
        parents.take(seeds.labels), seeds.merged_doubt[is_root], seeds.unmerged_doubt[is_root]
    )


@inline
def _other_end(labels: np.ndarray, nearness: np.ndarray, end: int) -> int:
    """The first column past the occluder that begins after `end`, or 0 if there is none."""
    threshold, hidden = _BEFORE * nearness[end - _NEAR], 0
    for column in range(end + 1, min(end + _WIDEST, len(labels) - _FAR)):
        if nearness[column] > threshold and labels[column] != 0:
            hidden += 1
        elif hidden > _NEAR and nearness[column] > 0 and labels[column] != labels[column - 1]:
            return column
        elif hidden <= _NEAR and nearness[column] > 0 and column > end + _FAR:
            break
    return 0


@stage
def _cross_rows(
    labels: np.ndarray, nearness: np.ndarray, crossings: np.ndarray, continued: np.ndarray
) -> None:
    """Count the rows on which one label passes behind something and another comes out."""
    for row in range(len(labels)):
        line, w = labels[row], nearness[row]
        for left in range(_FAR, len(line) - 1):
            a = line[left]
            if a == 0 or line[left + 1] == a or line[left - _FAR] != a or w[left - _NEAR] == 0:
                continue
            right = _other_end(line, w, left)
            if right == 0 or line[right + _FAR] != line[right]:
                continue
            if min(w[left - _FAR], w[right + _NEAR], w[right + _FAR]) == 0:
                continue
            rise = (w[right + _FAR] - w[left - _FAR]) * (_FAR - _NEAR) / (right - left + 2 * _FAR)
            bend = max(
                abs(w[left - _NEAR] - w[left - _FAR] - rise),
                abs(w[right + _FAR] - w[right + _NEAR] - rise),
            )
            crossings[a, line[right]] += 1
            continued[a, line[right]] += bend < _BEND * w[left - _NEAR]


@stage
def _join_ends(crossings: np.ndarray, continued: np.ndarray, parents: np.ndarray) -> None:
    for a in range(1, len(parents)):
        for b in range(1, len(parents)):
            lines = continued[a, b]
            if lines >= max(_FEWEST_LINES, _MOST_LINES * crossings[a, b]):
                leaving = arriving = 0
                for other in range(len(parents)):
                    leaving, arriving = (
                        leaving + crossings[a, other],
                        arriving + crossings[other, b],
                    )
                if lines > _MOST_OF_EDGE * max(leaving, arriving):
                    join(parents, a, b)
