"""Small groups of cells that are surely on one object, and the detector's votes between them."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.batches import BATCH
from rgbd_segmentation.gmm.casts import single
from rgbd_segmentation.gmm.realtime.architecture import LINKS
from rgbd_segmentation.gmm.realtime.detector import Evidence
from rgbd_segmentation.regions.disjoint_sets import join, number_sets

# These were chosen on the real table tops and bins; halving or doubling one moves a point or so.
_TILE = 10  # cells; sure joins end at a tile's edge, so that a leak cannot run far
_SURE_JOIN = 3.0  # log-odds
_HALF_VOTE = single(1.5)  # the log-odds that count as half of a full vote
_LINK_WEIGHT = 1.5  # of the shortest links against a join; longer ones weigh less, being many more

_MOST_FRAGMENTS = 2048  # Only noise gives more, and the votes grow with their square.
_LINKS = np.array(LINKS)
_LINK_WEIGHTS = (_LINK_WEIGHT / np.abs(_LINKS).max(axis=1)).astype(np.float32)
_MIXED = -1


class Fragments(NamedTuple):
    """N fragments, of which number 0 is the background. The tables' rows are whole batches."""

    labels: np.ndarray  # rows x columns int32
    areas: np.ndarray  # N float32 cells
    votes: np.ndarray  # N x N float32: weighted sums of votes from -1, apart, to 1, together
    weights: np.ndarray  # N x N float32: the sums of their weights


def find_fragments(evidence: Evidence) -> Fragments:
    """Group the cells that are likelier than not on an object."""
    labels = np.empty(evidence.objectness.shape, np.int32)
    count = _group_cells(evidence, np.empty(labels.size + 1, np.int32), labels)
    if count > _MOST_FRAGMENTS:
        areas = np.bincount(labels.ravel())
        is_kept = areas > np.sort(areas)[-_MOST_FRAGMENTS]
        is_kept[0] = False
        labels, count = (np.cumsum(is_kept, dtype=np.int32) * is_kept)[labels], is_kept.sum() + 1
    tables = np.zeros((2, count, count + -count % BATCH), np.float32)
    fragments = Fragments(labels, np.zeros(count, np.float32), *tables)
    _count_votes(evidence, np.zeros(evidence.links.shape[1:], np.int32), fragments)
    return fragments


@stage
def _group_cells(evidence: Evidence, parents: np.ndarray, labels: np.ndarray) -> int:
    """A cell joins its sure neighbours, or if it has none, the likeliest. Returns the count."""
    rows, columns = labels.shape
    count = parents[0] = 0
    for row in range(rows):
        for column in range(columns):
            is_object = evidence.objectness[row, column] > 0
            count += is_object
            parents[count], labels[row, column] = count, count * is_object
    for row in range(rows):
        for column in range(columns):
            here = best = labels[row, column]
            if here == 0:
                continue
            best_odds = single(-np.inf)
            for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                y, x = row + down, column + right
                if 0 <= y < rows and 0 <= x < columns and labels[y, x] > 0:
                    odds = evidence.joins[abs(down), min(row, y), min(column, x)]
                    if odds > best_odds:
                        best, best_odds = labels[y, x], odds
                    if down + right > 0 and odds > _SURE_JOIN and (y if down else x) % _TILE:
                        join(parents, here, labels[y, x])
            if best_odds <= _SURE_JOIN:
                join(parents, here, best)
    count = number_sets(parents[: count + 1])
    for cell in range(labels.size):
        labels.flat[cell] = parents[labels.flat[cell]]
    return count


@inline
def _vote(fragments: Fragments, a: int, b: int, odds: float, weight: float) -> None:
    if a != b and b > 0:
        vote = weight * odds / (abs(odds) + _HALF_VOTE)
        fragments.votes[a, b] = fragments.votes[b, a] = fragments.votes[a, b] + vote
        fragments.weights[a, b] = fragments.weights[b, a] = fragments.weights[a, b] + weight


@stage
def _count_votes(evidence: Evidence, blocks: np.ndarray, fragments: Fragments) -> None:
    """Joins vote between cells, and links between the blocks of 2x2 that hold one fragment."""
    labels = fragments.labels
    rows, columns = labels.shape
    for row in range(rows):
        for column in range(columns):
            here = labels[row, column]
            if here == 0:
                continue
            fragments.areas[here] += 1
            right = labels[row, min(column + 1, columns - 1)]
            below = labels[min(row + 1, rows - 1), column]
            _vote(fragments, here, right, evidence.joins[0, row, column], single(1))
            _vote(fragments, here, below, evidence.joins[1, row, column], single(1))
            block = blocks[row // 2, column // 2]
            blocks[row // 2, column // 2] = here if block == 0 or block == here else _MIXED
    rows, columns = blocks.shape
    for row in range(rows):
        for column in range(columns):
            for link in range(len(_LINKS) if blocks[row, column] > 0 else 0):
                y, x = row + _LINKS[link, 0], column + _LINKS[link, 1]
                if y < rows and 0 <= x < columns:
                    odds = evidence.links[link, row, column]
                    _vote(fragments, blocks[row, column], blocks[y, x], odds, _LINK_WEIGHTS[link])
