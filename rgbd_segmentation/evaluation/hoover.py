"""The five classes of Hoover et al. (1996), for comparing range image segmentations."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.evaluation.overlaps import check_labels, overlaps, region_ids, totals


class HooverCounts(NamedTuple):
    """Counts of regions. Add them up over a data set with `np.sum(counts, axis=0)`."""

    correct: int  # true regions that match one found region
    over: int  # true regions split among several found ones
    under: int  # found regions that join several true ones
    missed: int  # true regions in none of the above
    noise: int  # found regions in none of the above, that cover counted pixels
    true: int  # all true regions
    found: int  # all found regions, wherever they lie


def hoover_counts(
    truth: np.ndarray,
    found: np.ndarray,
    has_depth: np.ndarray | None = None,
    tolerance: float = 0.8,
) -> HooverCounts:
    """Classify regions, counting only pixels that have depth and a true label above 0.

    A match needs each side to hold `tolerance` of the other. A region that fits several classes
    takes the first of correct, over- and under-segmented.
    """
    if not 0.5 < tolerance <= 1:
        raise ValueError(f"tolerance is {tolerance}; it must be above 0.5 and at most 1")
    check_labels(truth, found, has_depth)
    counted = truth > 0 if has_depth is None else (truth > 0) & (has_depth > 0)
    pairs = overlaps(truth, found, counted)
    is_region = pairs.found > 0
    within_true = is_region & (pairs.shared / pairs.found_size >= tolerance)
    within_found = is_region & (pairs.shared / pairs.true_size >= tolerance)

    def unclassified(taken: np.ndarray) -> np.ndarray:
        return (totals(pairs.true, taken) == 0) & (totals(pairs.found, taken) == 0)

    def filling(parts: np.ndarray, wholes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return parts & (totals(wholes, pairs.shared * parts) / sizes >= tolerance)

    correct = within_true & within_found
    over = filling(within_true & unclassified(correct), pairs.true, pairs.true_size)
    under = filling(within_found & unclassified(correct | over), pairs.found, pairs.found_size)
    matched = correct | over | under
    return HooverCounts(
        correct=_count(pairs.true[correct]),
        over=_count(pairs.true[over]),
        under=_count(pairs.found[under]),
        missed=_count(pairs.true) - _count(pairs.true[matched]),
        noise=_count(pairs.found) - _count(pairs.found[matched]),
        true=_count(pairs.true),
        found=_count(found),
    )


def _count(labels: np.ndarray) -> int:
    return len(region_ids(labels))
