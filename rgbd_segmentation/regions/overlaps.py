"""Comparing two labellings of the same sites."""

import numpy as np

from rgbd_segmentation.compiler.decorators import kernel
from rgbd_segmentation.regions.disjoint_sets import NONE


def overlaps(new: np.ndarray, new_count: int, old: np.ndarray, old_count: int) -> np.ndarray:
    """How often each new label meets each old one, as float32. NONE is not counted."""
    table = np.zeros((new_count, old_count), np.float32)
    _count_pairs(new, old, table)
    return table


@kernel
def _count_pairs(new: np.ndarray, old: np.ndarray, table: np.ndarray) -> None:
    for index in range(len(new)):
        if new[index] != NONE and old[index] != NONE:
            table[new[index], old[index]] += 1
