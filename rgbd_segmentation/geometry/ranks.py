"""Order statistics of a few hundred lengths. Counting vectorises, where sorting does not."""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.geometry.vectors import Vector, as_vector, dot

_HALVINGS = 16  # which place a value to 15 micrometres in a metre


@inline
def project(points: np.ndarray, direction: Vector, lengths: np.ndarray) -> tuple[float, float]:
    """Fill float32 `lengths` with how far Nx3 points lie along a direction. Returns their span."""
    low, high = math.inf, -math.inf
    for row in range(len(points)):
        lengths[row] = dot(as_vector(points[row]), direction)
        low, high = min(low, lengths[row]), max(high, lengths[row])
    return low, high


@inline
def count_below(lengths: np.ndarray, limit: float) -> int:
    count, bound = 0, np.float32(limit)
    for row in range(len(lengths)):
        count += lengths[row] < bound
    return count


@inline
def ranked(lengths: np.ndarray, span: tuple[float, float], rank: int) -> float:
    """The length that sorting would put at this index, given the span of all."""
    low, high = span
    if rank == 0 or rank == len(lengths) - 1:
        return high if rank else low
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if count_below(lengths, middle) > rank else (middle, high)
    return (low + high) / 2
