"""Grey-scale dilation and erosion by 3x3, of a lattice that is stored row after row.

The outermost cells are left as they are. On lattices this small, OpenCV takes longer to set up.
"""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline


@inline
def dilate(values: np.ndarray, stride: int, greatest: np.ndarray) -> None:
    above, level, below, out = values, values[stride:], values[2 * stride :], greatest[stride + 1 :]
    for i in range(len(below) - 2):
        out[i] = max(_greatest(above, i), _greatest(level, i), _greatest(below, i))


@inline
def erode(values: np.ndarray, stride: int, least: np.ndarray) -> None:
    above, level, below, out = values, values[stride:], values[2 * stride :], least[stride + 1 :]
    for i in range(len(below) - 2):
        out[i] = min(_least(above, i), _least(level, i), _least(below, i))


@inline
def _greatest(row: np.ndarray, first: int) -> float:
    return max(row[first], row[first + 1], row[first + 2])


@inline
def _least(row: np.ndarray, first: int) -> float:
    return min(row[first], row[first + 1], row[first + 2])
