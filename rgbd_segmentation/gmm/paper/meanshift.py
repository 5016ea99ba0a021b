"""Gaussian mean shift in (row, column, L, u, v) (Su et al., 2.2)."""

from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.compiler.simd.batches import BATCH, read, write
from rgbd_segmentation.compiler.simd.tiles import Tile, filled
from rgbd_segmentation.geometry.vectors import Vector, dot, minus, plus, scaled, vector
from rgbd_segmentation.gmm.casts import single
from rgbd_segmentation.regions.disjoint_sets import NONE, join, number_sets

_ROW, _COLUMN, _L, _AXES = 0, 1, 2, 5
_SIGMAS_PER_BANDWIDTH = 2  # a bandwidth is the kernel's reach
_FAINT = 0.01  # keeps every weight above 0
_FAR = -100.0  # sigmas; samples off the image lie here, too far away to pull


class Window(NamedTuple):
    """The samples that pull on a point: every `stride`th within `reach` of where it began."""

    reach: int
    stride: int
    iterations: int


def mean_shift(colors: np.ndarray, color_bandwidth: float, window: Window) -> np.ndarray:
    """The colour of the mode that each point of an HxWx3 float32 Luv image climbs to."""
    rows, columns = colors.shape[:2]
    width = columns + window.reach  # with a gap between rows
    margin = window.reach * (width + 1) + BATCH
    samples = np.full((_AXES, rows * width + 2 * margin), _FAR, np.float32)
    per_color = single(_SIGMAS_PER_BANDWIDTH / color_bandwidth)
    per_step = _SIGMAS_PER_BANDWIDTH / (window.reach + window.stride)
    modes = np.empty((3, rows * width + BATCH), np.float32)
    _arrange(colors, per_color, per_step, margin, width, samples)
    _climb(samples, margin, width, window, per_color, modes)
    return cv2.merge(list(modes[:, :-BATCH].reshape(3, rows, width)[..., :columns]))


def mode_segments(modes: np.ndarray, reach: float) -> tuple[np.ndarray, int]:
    """Group neighbours whose modes lie within `reach`: HxW int32 numbers, and their count."""
    segments = np.arange(modes.shape[0] * modes.shape[1], dtype=np.int32)
    _join_modes(modes.reshape(-1, 3), modes.shape[1], reach**2, segments)
    return segments.reshape(modes.shape[:2]), number_sets(segments)


@kernel
def _arrange(
    colors: np.ndarray,
    per_color: float,
    per_step: float,
    margin: int,
    width: int,
    samples: np.ndarray,
) -> None:
    """Give each axis a flat image of its own, in units of the kernel's sigma."""
    for row in range(colors.shape[0]):
        for column in range(colors.shape[1]):
            place = margin + row * width + column
            samples[_ROW][place], samples[_COLUMN][place] = row * per_step, column * per_step
            for channel in range(3):
                samples[_L + channel][place] = colors[row][column][channel] * per_color


@kernel
def _climb(
    samples: np.ndarray,
    margin: int,
    width: int,
    window: Window,
    per_color: float,
    modes: np.ndarray,
) -> None:
    """Shift a batch of points at a time."""
    for start in range(0, modes.shape[1] - BATCH, BATCH):
        (row, column), color = _batch_at(samples, margin + start)
        for _ in range(window.iterations):
            weights = row_sum = column_sum = filled(0)
            color_sum = weights, weights, weights
            for down in range(-window.reach, window.reach + 1, window.stride):
                for right in range(-window.reach, window.reach + 1, window.stride):
                    (y, x), other = _batch_at(samples, margin + start + down * width + right)
                    recolor = minus(other, color)
                    weight = _gaussian((y - row) ** 2 + (x - column) ** 2 + dot(recolor, recolor))
                    weights += weight
                    row_sum += y * weight
                    column_sum += x * weight
                    color_sum = plus(color_sum, scaled(other, weight))
            share = 1 / weights
            row, column, color = row_sum * share, column_sum * share, scaled(color_sum, share)
        for channel in range(3):
            write(modes[channel], start, color[channel] / per_color)


@inline
def _batch_at(samples: np.ndarray, start: int) -> tuple[tuple[Tile, Tile], Vector]:
    """Places and colours."""
    place = read(samples[_ROW], start), read(samples[_COLUMN], start)
    return place, (
        read(samples[_L], start),
        read(samples[_L + 1], start),
        read(samples[_L + 2], start),
    )


@inline
def _gaussian(squared: Tile) -> Tile:
    """exp(-squared / 2) as (1 - squared / 16) ** 8, which is within 0.04."""
    return ((max(1 - squared * (1 / 16), _FAINT) ** 2) ** 2) ** 2


@kernel
def _join_modes(modes: np.ndarray, columns: int, reach_squared: float, parents: np.ndarray) -> None:
    for start in range(0, len(parents), columns):
        for here in range(start, start + columns):
            for there in (here - 1 if here > start else NONE, here - columns):
                if there >= 0:
                    difference = minus(vector(modes, here, 0), vector(modes, there, 0))
                    if dot(difference, difference) < reach_squared:
                        join(parents, here, there)
