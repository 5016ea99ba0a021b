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
    if counted is not None:
        is_counted = counted != 0
        truth, found = truth[is_counted], found[is_counted]
    truth, found = truth.ravel(), found.ravel()
    # Sorting runs of equal pixels is far less work than sorting pixels.
    starts = np.flatnonzero(_starts_run(truth) | _starts_run(found))
    stride = int(found.max(initial=0)) + 1
    keys = truth[starts].astype(np.int64) * stride + found[starts].astype(np.int64)
    pairs, pair_of_run = np.unique(keys, return_inverse=True)
    shared = np.bincount(pair_of_run, np.diff(starts, append=truth.size)).astype(np.int64)
    true_ids, found_ids = np.divmod(pairs, stride)
    return Overlaps(
        true_ids, found_ids, shared, totals(true_ids, shared), totals(found_ids, shared)
    )


def region_ids(labels: np.ndarray) -> np.ndarray:
    """The different labels above 0, in order."""
    flat = labels.ravel()
    ids = np.unique(flat[_starts_run(flat)])
    return ids[ids > 0]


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


def _starts_run(values: np.ndarray) -> np.ndarray:
    differs = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs
