"""How many pixels each true region shares with each found one."""

from typing import NamedTuple

import numpy as np


class Overlaps(NamedTuple):
    """The pairs of regions that share pixels. Label 0 is a region like any other."""

    true: np.ndarray  # each pair's true label
    found: np.ndarray  # each pair's found label
    shared: np.ndarray  # pixels in both
    true_size: np.ndarray  # pixels in the pair's true region
    found_size: np.ndarray  # pixels in the pair's found region


def overlaps(truth: np.ndarray, found: np.ndarray, counted: np.ndarray | None = None) -> Overlaps:
    """Compare two label images, over the pixels of the mask `counted` or over all."""
    check_labels(truth, found, counted)
    stride = int(found.max(initial=0)) + 1
    keys = truth.astype(np.int64) * stride + found.astype(np.int64)
    pairs, shared = np.unique(keys if counted is None else keys[counted != 0], return_counts=True)
    true_ids, found_ids = np.divmod(pairs, stride)
    return Overlaps(
        true_ids, found_ids, shared, totals(true_ids, shared), totals(found_ids, shared)
    )


def totals(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each entry, the sum of `values` over the entries of its group."""
    index = np.unique(groups, return_inverse=True)[1]
    return np.bincount(index, values)[index]


def check_labels(truth: np.ndarray, found: np.ndarray, mask: np.ndarray | None = None) -> None:
    """Raise ValueError unless both are label images, of one shape with the mask."""
    for name, image in (("the found labels", found), ("the mask", mask)):
        if image is not None and image.shape != truth.shape:
            raise ValueError(f"the shape of {name} is {image.shape}; the truth's is {truth.shape}")
    for labels in (truth, found):
        if labels.dtype.kind not in "uib" or labels.min(initial=0) < 0:
            raise ValueError(f"labels are {labels.dtype}; they must be whole numbers from 0 up")
