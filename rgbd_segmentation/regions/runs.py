"""Runs of equal labels in a row."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline


@inline
def end_of_run(labels: np.ndarray, start: int) -> int:
    """The first column after `start` at which a row of labels changes or ends."""
    stop = start
    while stop < len(labels) and labels[stop] == labels[start]:
        stop += 1
    return stop
