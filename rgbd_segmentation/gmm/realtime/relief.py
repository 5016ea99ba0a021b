"""Tells a print, a shadow or a patch of glare from an object: depth runs level across its rim."""

import numpy as np

from rgbd_segmentation.compiler.decorators import stage

_DIRECTIONS = ((0, 1), (1, 0), (0, -1), (-1, 0))
_REACH = 2  # cells to each side of a rim, clear of the sensor's blur
_THINNEST = 0.0015  # metres; half the thickness of a stiff card
_UNCERTAINTY = 0.25  # of the steps' deviation, for a mean over a few dozen that are correlated
_ROUGHEST = 0.008  # of the depth; steps that vary more are not all on one surface
_FEWEST_STEPS = 5  # in each direction
_STEPS = np.dtype([(name, np.float32) for name in ("count", "sum", "squares", "depth")])


def is_flush(labels: np.ndarray, nearness: np.ndarray, label_count: int) -> np.ndarray:
    """Whether each label of an image of cells lies level with the background on all its sides.

    A slanted surface steps down on one side as much as up on the other, so its slant cancels.
    """
    steps = np.zeros((label_count, len(_DIRECTIONS)), _STEPS)
    _measure_steps(labels, nearness, steps)
    counts = np.maximum(steps["count"], 1)
    means, depth = steps["sum"] / counts, (steps["depth"] / counts).mean(axis=1)
    deviation = depth * np.sqrt(np.abs(steps["squares"] / counts - means**2).mean(axis=1))
    is_level = depth * np.abs(means.mean(axis=1)) < _THINNEST + _UNCERTAINTY * deviation
    return is_level & (deviation < _ROUGHEST * depth) & (counts.min(axis=1) >= _FEWEST_STEPS)


@stage
def _measure_steps(labels: np.ndarray, nearness: np.ndarray, steps: np.ndarray) -> None:
    """Sum by what share of its depth each label stands before the background, by direction."""
    for row in range(_REACH, labels.shape[0] - _REACH):
        for column in range(_REACH, labels.shape[1] - _REACH):
            label = labels[row, column]
            for direction in range(len(_DIRECTIONS) if label else 0):
                down, right = _DIRECTIONS[direction]
                if labels[row + down, column + right] != 0:
                    continue
                inner = row - _REACH * down, column - _REACH * right
                outer = row + _REACH * down, column + _REACH * right
                near, far = nearness[inner], nearness[outer]
                if labels[inner] == label and labels[outer] == 0 and min(near, far) > 0:
                    step, own = (near - far) / near, steps[label, direction]
                    own.count, own.depth = own.count + 1, own.depth + 1 / near
                    own.sum, own.squares = own.sum + step, own.squares + step * step
