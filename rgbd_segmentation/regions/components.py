"""Connected regions of a label image."""

import numpy as np

from rgbd_segmentation.compiler.decorators import kernel
from rgbd_segmentation.regions.disjoint_sets import join, number_sets


def connected_regions(labels: np.ndarray) -> tuple[np.ndarray, int]:
    """Number the 4-connected regions of equal label from 1, in reading order. 0 stays 0.

    Returns an HxW int32 image and the number of regions.
    """
    regions = np.empty(labels.shape, np.int32)
    parents = np.empty(labels.size + 1, np.int32)
    return regions, _number(np.ascontiguousarray(labels, np.int32), regions, parents)


@kernel
def _number(labels: np.ndarray, regions: np.ndarray, parents: np.ndarray) -> int:
    height, width = labels.shape
    runs = parents[0] = 0
    for row in range(height):
        for column in range(width):
            label = labels[row, column]
            if label == 0:
                regions[row, column] = 0
                continue
            if column > 0 and labels[row, column - 1] == label:
                regions[row, column] = runs
            else:
                runs += 1
                regions[row, column] = parents[runs] = runs
            if row > 0 and labels[row - 1, column] == label:
                join(parents, runs, regions[row - 1, column])

    count = number_sets(parents[: runs + 1]) - 1  # Run 0 stands for no region.
    for row in range(height):
        for column in range(width):
            regions[row, column] = parents[regions[row, column]]
    return count
