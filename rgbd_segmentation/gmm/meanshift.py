"""Gaussian mean shift in (row, column, L, u, v) (Su et al., 2.2)."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.gmm.groups import NONE, join, number_sets
from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.regions.vectors import dot, minus, vector

_ROW, _COLUMN, _L, _U, _V = range(5)
_SIGMAS_PER_BANDWIDTH = 2  # a bandwidth is the kernel's reach
_ZERO, _ONE, _SIXTEENTH = np.float32(0), np.float32(1), np.float32(1 / 16)


class Window(NamedTuple):
    """The samples that pull on a point: every `stride`th within `reach` of where it began."""

    reach: int
    stride: int
    iterations: int


def mean_shift(colors: np.ndarray, color_bandwidth: float, window: Window) -> np.ndarray:
    """The colour of the mode that each point of an HxWx3 float32 Luv image climbs to."""
    rows, columns = colors.shape[:2]
    per_step = _SIGMAS_PER_BANDWIDTH / (window.reach + window.stride)
    per_color = np.float32(_SIGMAS_PER_BANDWIDTH / color_bandwidth)
    samples = np.empty((5, rows, columns), np.float32)
    samples[_ROW] = per_step * np.arange(rows)[:, None]
    samples[_COLUMN] = per_step * np.arange(columns)
    np.multiply(colors.transpose(2, 0, 1), per_color, out=samples[_L:])
    modes = samples.copy()
    _climb(samples, window, np.empty((7, columns), np.float32), modes)
    return np.dstack(list(modes[_L:] / per_color))


def mode_segments(modes: np.ndarray, reach: float, kinds: np.ndarray) -> tuple[np.ndarray, int]:
    """Group neighbours of one kind whose modes lie within `reach`. Kind NONE is left out.

    Returns HxW int32 segment numbers and their count.
    """
    segments = np.empty(kinds.size, np.int32)
    _join_modes(modes.reshape(-1, 3), kinds.ravel(), kinds.shape[1], reach**2, segments)
    return segments.reshape(kinds.shape), number_sets(segments)


@kernel
def _climb(samples: np.ndarray, window: Window, scratch: np.ndarray, modes: np.ndarray) -> None:
    """Shift a whole row at a time, one window offset after another, so that the loops vectorise."""
    axes, rows, columns = samples.shape
    total, weights = scratch[axes], scratch[axes + 1]
    for row in range(rows):
        for _ in range(window.iterations):
            scratch[:] = 0
            for source in range(row - window.reach, row + window.reach + 1, window.stride):
                for offset in range(-window.reach, window.reach + 1, window.stride):
                    start, stop = max(0, -offset), min(columns, columns - offset)
                    if 0 <= source < rows and start < stop:
                        pulled = weights[start:stop]
                        _weigh(modes, row, start, samples, source, start + offset, pulled)
                        _pull(samples, source, start + offset, pulled, scratch, start)
            for axis in range(axes):
                for column in range(columns):
                    if total[column] > 0:
                        modes[axis, row, column] = scratch[axis, column] / total[column]


@inline
def _weigh(
    modes: np.ndarray,
    row: int,
    start: int,
    samples: np.ndarray,
    source: int,
    source_start: int,
    weights: np.ndarray,
) -> None:
    for i in range(len(weights)):
        here, there = np.uint64(start + i), np.uint64(source_start + i)
        squared = _ZERO
        for axis in range(5):
            difference = modes[axis, row, here] - samples[axis, source, there]
            squared += difference * difference
        weights[i] = _gaussian(squared)


@inline
def _pull(
    samples: np.ndarray,
    source: int,
    source_start: int,
    weights: np.ndarray,
    sums: np.ndarray,
    start: int,
) -> None:
    for axis in range(5):
        values, total = samples[axis, source, source_start:], sums[axis, start:]
        for i in range(len(weights)):
            total[i] += weights[i] * values[i]
    total = sums[5, start:]
    for i in range(len(weights)):
        total[i] += weights[i]


@inline
def _gaussian(squared: np.float32) -> np.float32:
    """exp(-squared / 2) as (1 - squared / 16) ** 8, which vectorises and is within 0.04."""
    value = max(_ONE - squared * _SIXTEENTH, _ZERO)
    value *= value
    value *= value
    return value * value


@kernel
def _join_modes(
    modes: np.ndarray, kinds: np.ndarray, columns: int, reach_squared: float, parents: np.ndarray
) -> None:
    for start in range(0, len(kinds), columns):
        for here in range(start, start + columns):
            parents[here] = NONE if kinds[here] == NONE else here
            for there in (here - 1 if here > start else NONE, here - columns):
                if there >= 0 and kinds[here] == kinds[there] != NONE:
                    difference = minus(vector(modes, here, 0), vector(modes, there, 0))
                    if dot(difference, difference) < reach_squared:
                        join(parents, here, there)
