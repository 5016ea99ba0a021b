"""Gaussian mean shift in (row, column, L, u, v) (Su et al., 2.2)."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.gmm.casts import single
from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.regions.disjoint_sets import NONE, join, number_sets
from rgbd_segmentation.regions.vectors import dot, minus, vector

_ROW, _COLUMN, _L, _AXES = 0, 1, 2, 5
_SIGMAS_PER_BANDWIDTH = 2  # a bandwidth is the kernel's reach
_ZERO, _ONE, _SIXTEENTH = single(0), single(1), single(1 / 16)
_FAINT = single(0.01)  # keeps every weight above 0


class Window(NamedTuple):
    """The samples that pull on a point: every `stride`th within `reach` of where it began."""

    reach: int
    stride: int
    iterations: int


def mean_shift(colors: np.ndarray, color_bandwidth: float, window: Window) -> np.ndarray:
    """The colour of the mode that each point of an HxWx3 float32 Luv image climbs to."""
    rows, columns = colors.shape[:2]
    samples, modes = np.empty((_AXES, rows, columns), np.float32), np.empty_like(colors)
    per_color = single(_SIGMAS_PER_BANDWIDTH / color_bandwidth)
    _arrange(colors, per_color, _SIGMAS_PER_BANDWIDTH / (window.reach + window.stride), samples)
    _climb(samples, window, per_color, np.empty((2 * _AXES + 2, columns), np.float32), modes)
    return modes


def mode_segments(modes: np.ndarray, reach: float, kinds: np.ndarray) -> tuple[np.ndarray, int]:
    """Group neighbours of one kind whose modes lie within `reach`. Kind NONE is left out.

    Returns HxW int32 segment numbers and their count.
    """
    segments = np.empty(kinds.size, np.int32)
    _join_modes(modes.reshape(-1, 3), kinds.ravel(), kinds.shape[1], reach**2, segments)
    return segments.reshape(kinds.shape), number_sets(segments)


@kernel
def _arrange(colors: np.ndarray, per_color: float, per_step: float, samples: np.ndarray) -> None:
    """Give each axis an image of its own, in units of the kernel's sigma."""
    for row in range(colors.shape[0]):
        for column in range(colors.shape[1]):
            samples[_ROW, row, column] = row * per_step
            samples[_COLUMN, row, column] = column * per_step
            for channel in range(3):
                samples[_L + channel, row, column] = colors[row, column, channel] * per_color


@kernel
def _climb(
    samples: np.ndarray, window: Window, per_color: float, scratch: np.ndarray, modes: np.ndarray
) -> None:
    """Shift a whole row at a time, one window offset after another, so that the loops vectorise."""
    _, rows, columns = samples.shape
    places, sums, weights = scratch[:_AXES], scratch[_AXES:-1], scratch[-1]
    for row in range(rows):
        for axis in range(_AXES):
            for column in range(columns):
                places[axis, column] = samples[axis, row, column]
        for _ in range(window.iterations):
            sums[:] = 0
            for source in range(row - window.reach, row + window.reach + 1, window.stride):
                for offset in range(-window.reach, window.reach + 1, window.stride):
                    start, stop = max(0, -offset), min(columns, columns - offset)
                    if 0 <= source < rows and start < stop:
                        _pull(
                            places,
                            start,
                            samples,
                            source,
                            start + offset,
                            weights[start:stop],
                            sums,
                        )
            for axis in range(_AXES):
                for column in range(columns):
                    places[axis, column] = sums[axis, column] / sums[_AXES, column]
        for column in range(columns):
            for channel in range(3):
                modes[row, column, channel] = places[_L + channel, column] / per_color


@inline
def _pull(
    places: np.ndarray,
    start: int,
    samples: np.ndarray,
    source: int,
    source_start: int,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add a run of samples, and their weights, to the sums of a run of places."""
    for i in range(len(weights)):
        here, there = np.uint64(start + i), np.uint64(source_start + i)
        squared = _ZERO
        for axis in range(_AXES):
            difference = places[axis, here] - samples[axis, source, there]
            squared += difference * difference
        weights[i] = _gaussian(squared)
        sums[_AXES, here] += weights[i]
    for axis in range(_AXES):
        values, total = samples[axis, source, source_start:], sums[axis, start:]
        for i in range(len(weights)):
            total[i] += weights[i] * values[i]


@inline
def _gaussian(squared: np.float32) -> np.float32:
    """exp(-squared / 2) as (1 - squared / 16) ** 8, which vectorises and is within 0.04."""
    value = max(_ONE - squared * _SIXTEENTH, _FAINT)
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
