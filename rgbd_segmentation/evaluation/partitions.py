"""How alike two partitions of a whole image are: PRI, VI and GCE."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.evaluation.overlaps import overlaps


class PartitionScores(NamedTuple):
    """Equal partitions score (1, 0, 0)."""

    rand_index: float  # share of pixel pairs that both put together or both put apart
    variation_of_information: float  # bits, after Meila (2005)
    global_consistency_error: float  # 0 if either refines the other, after Martin et al. (2001)


def partition_scores(
    truth: np.ndarray, found: np.ndarray, counted: np.ndarray | None = None
) -> PartitionScores:
    """Compare over the mask `counted`, or everywhere. Label 0 is a region like any other.

    The Probabilistic Rand Index is the mean of `rand_index` over an image's true segmentations.
    """
    pairs = overlaps(truth, found, counted)
    pixels = int(pairs.shared.sum())
    if pixels < 2:
        return PartitionScores(1.0, 0.0, 0.0)
    weights = pairs.shared / pixels
    disagreeing = weights @ (pairs.true_size + pairs.found_size - 2 * pairs.shared) / (pixels - 1)
    of_true, of_found = pairs.shared / pairs.true_size, pairs.shared / pairs.found_size
    return PartitionScores(
        float(1 - disagreeing),
        float(weights @ np.log2(1 / (of_true * of_found))),
        float(min(weights @ (1 - of_true), weights @ (1 - of_found))),
    )
