"""Connected regions of a label image."""

import numpy as np

from rgbd_segmentation.jit import inline, kernel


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
                a, b = _root(parents, runs), _root(parents, regions[row - 1, column])
                parents[max(a, b)] = min(a, b)

    # A parent precedes its children, so it already holds its region's number when they need it.
    count = 0
    for run in range(1, runs + 1):
        count += parents[run] == run
        parents[run] = count if parents[run] == run else parents[parents[run]]
    for row in range(height):
        for column in range(width):
            regions[row, column] = parents[regions[row, column]]
    return count


@inline
def _root(parents: np.ndarray, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run
