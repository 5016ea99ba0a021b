"""Margins that neighbouring lanes give each other: one lane alone is too easily fooled."""

import math

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.scene.plots import ABOVE, GROUND, VOID
from rgbd_segmentation.scene.reach import is_resolved
from rgbd_segmentation.scene.slopes import height_on

_WINDOW = (5, 7)  # plots along and across the lanes; wider than a blotch of stereo noise
# What is averaged over it.
_IS_GROUND, _GROUND_RISE, _IS_NEAR_MISS, _IS_VOID = range(4)
_NEAR_MISS = 8.0  # deviations; noise could have put such a plot within a step of the level
_MOST_NEAR_MISSES, _A_STEP, _LEAST_GROUND = 0.25, 0.45, 0.2  # shares of a window
# Stereo's islands of depth among holes are off by up to 8 cm. So the ceiling rises by this many
# metres, times the window's share of holes beyond a few.
_AMONG_HOLES, _FEW_HOLES = 0.3, 0.18
_QUIET = 5.0  # deviations to a step, with which a lane can be followed up and down on its own
_FOOT = 0.02  # metres; a plot this near a wall is part of it


def add_margins(plots: np.ndarray, slopes: np.ndarray, max_step: float) -> None:
    """Set `is_clear`, and raise the ceiling where the ground is higher than its lane's level."""
    values = np.empty((*plots.shape, 4), np.float32)
    _list_values(plots, max_step, values)
    _close_ceilings(plots)
    _apply(plots, cv2.blur(values, _WINDOW), slopes, max_step)


@inline
def _is_near_miss(plot: np.record) -> bool:
    return plot.state > GROUND and abs(plot.height - plot.level) < _NEAR_MISS * plot.deviation


@kernel
def _list_values(plots: np.ndarray, max_step: float, values: np.ndarray) -> None:
    for lane in range(plots.shape[0]):
        for index in range(plots.shape[1]):
            plot, value = plots[lane, index], values[lane, index]
            rise, is_ground = plot.height - plot.level, plot.state == GROUND
            value[_IS_GROUND], value[_GROUND_RISE] = is_ground, rise * is_ground
            is_rough = abs(rise) + plot.spread > max_step + 2 * plot.deviation
            plot.is_uneven = plot.state > GROUND or (is_ground and is_rough)
            value[_IS_VOID] = plot.state == VOID and not plot.is_ignored
            value[_IS_NEAR_MISS] = _is_near_miss(plot)


@kernel
def _close_ceilings(plots: np.ndarray) -> None:
    """A lane or two that have lost a ramp take the ceiling of the lanes on both sides."""
    for lane in range(2, plots.shape[0] - 2):
        for index in range(plots.shape[1]):
            left, plot, right = plots[lane - 2, index], plots[lane, index], plots[lane + 2, index]
            # Beside a thin pole lies a far wall, whose ceiling is high only for its noise.
            if plot.state == ABOVE and max(left.deviation, right.deviation) < 1.2 * plot.deviation:
                plot.ceiling = max(plot.ceiling, min(left.ceiling, right.ceiling))


@kernel
def _apply(plots: np.ndarray, means: np.ndarray, slopes: np.ndarray, max_step: float) -> None:
    count, length = plots.shape
    for lane in range(count):
        # Where most lanes stop at what may be a step, the few that go on were fooled.
        is_past_a_step = False
        for index in range(length):
            plot, mean = plots[lane, index], means[lane, index]
            rise = mean[_GROUND_RISE] / max(mean[_IS_GROUND], _LEAST_GROUND)
            plot.ceiling += max(rise, 0) + _AMONG_HOLES * max(mean[_IS_VOID] - _FEW_HOLES, 0)
            is_past_a_step |= mean[_IS_NEAR_MISS] > _A_STEP
            is_past_a_step &= plot.state != ABOVE or _is_near_miss(plot)
            plot.is_clear = (
                plot.state == GROUND
                and not (is_past_a_step or mean[_IS_NEAR_MISS] > _MOST_NEAR_MISSES)
                and _is_credible(plot, slopes[plot.plane], plot.level + rise, max_step)
            )
        wall = math.inf  # how far ahead the last raised plot stands
        for index in range(length - 1, -1, -1):
            plot = plots[lane, index]
            wall = plot.ahead if plot.state == ABOVE else wall
            if plot.is_clear:
                plot.is_clear = abs(plot.ahead - wall) > _FOOT and _is_inner(plots, lane, index)


@inline
def _is_credible(plot: np.record, slope: np.record, height: float, max_step: float) -> bool:
    """Whether ground at this height is more than one lane's word. Noise can lead a lane uphill."""
    if not is_resolved(plot):
        return False
    if slope.is_reached:
        return True
    if abs(height_on(slope, plot)) > max_step and not slope.is_floor:
        return False
    return abs(height) <= max_step or _QUIET * plot.deviation < max_step


@inline
def _is_inner(plots: np.ndarray, lane: int, index: int) -> bool:
    """Ground beside anything else may be the foot of a wall, or the brink of a drop."""
    before, after = max(index - 1, 0), min(index + 1, plots.shape[1] - 1)
    is_doubtful = plots[lane, after].state == VOID
    for other in (max(lane - 1, 0), lane, min(lane + 1, plots.shape[0] - 1)):
        for along in (before, index, after):
            is_doubtful |= plots[other, along].is_uneven
    return not is_doubtful
