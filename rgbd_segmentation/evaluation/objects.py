"""The unseen object instance segmentation (UOIS) scores of Xie et al. (2019)."""

from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.evaluation.assignment import best_assignment
from rgbd_segmentation.evaluation.overlaps import check_labels, overlaps, region_ids

_REACH = 3  # pixels between two outlines that count as the same
_ROW = 1 << 20  # A pixel's key is row * _ROW + column, so that nearby keys differ by a constant.
_STEPS = range(-_REACH, _REACH + 1)
_DISC = np.array([y * _ROW + x for y in _STEPS for x in _STEPS if x * x + y * y <= _REACH**2])
_WELL_FOUND = 0.75


class ObjectScores(NamedTuple):
    """Shares from 0 to 1. Average them over a data set with `np.mean(scores, axis=0)`."""

    overlap_f: float
    boundary_f: float
    share_75: float  # true objects whose own F-measure is above 0.75
    overlap_precision: float
    overlap_recall: float
    boundary_precision: float
    boundary_recall: float


def object_scores(
    truth: np.ndarray, found: np.ndarray, labelled: np.ndarray | None = None
) -> ObjectScores:
    """Match objects one to one by F-measure, then pool their pixels and their outer outlines.

    0 is no object. Outside the mask `labelled`, both images count as 0.
    """
    check_labels(truth, found, labelled)
    if labelled is not None:
        truth, found = truth * (labelled > 0), found * (labelled > 0)
    if not truth.any() and not found.any():
        return ObjectScores(*[1.0] * len(ObjectScores._fields))
    matches = _matches(truth, found)
    shared = sum(match.shared for match in matches)
    overlap = _share(shared, np.count_nonzero(found)), _share(shared, np.count_nonzero(truth))

    true_outlines, found_outlines = _outlines(truth), _outlines(found)
    boundary = (
        _share_near(found_outlines, true_outlines, [(m.found, m.true) for m in matches]),
        _share_near(true_outlines, found_outlines, [(m.true, m.found) for m in matches]),
    )
    share_75 = sum(match.f > _WELL_FOUND for match in matches) / max(len(true_outlines), 1)
    return ObjectScores(_f_measure(*overlap), _f_measure(*boundary), share_75, *overlap, *boundary)


class _Match(NamedTuple):
    true: int
    found: int
    shared: int
    f: float


def _matches(truth: np.ndarray, found: np.ndarray) -> list[_Match]:
    pairs = overlaps(truth, found)
    both = (pairs.true > 0) & (pairs.found > 0)
    true_ids, rows = np.unique(pairs.true[both], return_inverse=True)
    found_ids, columns = np.unique(pairs.found[both], return_inverse=True)
    shared, f = np.zeros((2, len(true_ids), len(found_ids)))
    shared[rows, columns] = pairs.shared[both]
    f[rows, columns] = (2 * pairs.shared / (pairs.true_size + pairs.found_size))[both]
    return [
        _Match(true_ids[row], found_ids[column], int(shared[row, column]), float(f[row, column]))
        for row, column in best_assignment(f)
        if shared[row, column]
    ]


def _outlines(labels: np.ndarray) -> dict[int, np.ndarray]:
    """The keys of the pixels on each object's outer outline."""
    outlines = {}
    for label in region_ids(labels):
        mask = (labels == label).view(np.uint8)
        contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        outlines[label] = np.unique(np.concatenate(contours).reshape(-1, 2) @ (1, _ROW))
    return outlines


def _share_near(
    outlines: dict[int, np.ndarray], others: dict[int, np.ndarray], matches: list[tuple[int, int]]
) -> float:
    """The share of all pixels of `outlines` that lie within reach of their match's outline."""
    near = sum(np.isin(outlines[a], others[b][:, None] + _DISC).sum() for a, b in matches)
    return _share(near, sum(map(len, outlines.values())))


def _share(part: int, whole: int | np.integer) -> float:
    return float(part / whole) if whole else 1.0


def _f_measure(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0
