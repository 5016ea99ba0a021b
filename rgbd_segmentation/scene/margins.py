"""Margins that neighbouring lanes give each other: one lane alone is too easily fooled."""

import math

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.scene.patches import ABOVE, GROUND, VOID
from rgbd_segmentation.scene.reach import is_resolved

_WINDOW = (5, 7)  # patches along and across the lanes; wider than a blotch of stereo noise
# What is averaged over it.
_IS_GROUND, _GROUND_RISE, _IS_NEAR_MISS, _IS_VOID = range(4)
_NEAR_MISS = 8.0  # deviations; noise could have put such a patch within a step of the level
_MOST_NEAR_MISSES, _A_STEP, _LEAST_GROUND = 0.25, 0.45, 0.2  # shares of a window
# Stereo's islands of depth among holes are off by up to 8 cm. So the ceiling rises by this many
# metres, times the window's share of holes beyond a few.
_AMONG_HOLES, _FEW_HOLES = 0.2, 0.2
_FOOT = 0.02  # metres; a patch this near a wall is part of it


def add_margins(patches: np.ndarray, slopes: np.ndarray, max_step: float) -> None:
    """Set `is_clear`, and raise the ceiling where the ground is higher than its lane's level."""
    values = np.empty((*patches.shape, 4), np.float32)
    _list_values(patches, max_step, values)
    _apply(patches, cv2.blur(values, _WINDOW), slopes, max_step)


@inline
def _is_near_miss(patch: np.record) -> bool:
    return patch.state > GROUND and abs(patch.height - patch.level) < _NEAR_MISS * patch.deviation


@kernel
def _list_values(patches: np.ndarray, max_step: float, values: np.ndarray) -> None:
    for lane in range(patches.shape[0]):
        for index in range(patches.shape[1]):
            patch, value = patches[lane, index], values[lane, index]
            rise, is_ground = patch.height - patch.level, patch.state == GROUND
            value[_IS_GROUND], value[_GROUND_RISE] = is_ground, rise * is_ground
            is_rough = abs(rise) + patch.spread > max_step + 2 * patch.deviation
            patch.is_uneven = patch.state > GROUND or (is_ground and is_rough)
            value[_IS_VOID] = patch.state == VOID
            value[_IS_NEAR_MISS] = _is_near_miss(patch)


@kernel
def _apply(patches: np.ndarray, means: np.ndarray, slopes: np.ndarray, max_step: float) -> None:
    count, length = patches.shape
    for lane in range(count):
        # Where most lanes stop at what may be a step, the few that go on were fooled.
        is_past_a_step = False
        for index in range(length):
            patch, mean = patches[lane, index], means[lane, index]
            is_past_a_step |= mean[_IS_NEAR_MISS] > _A_STEP
            is_past_a_step &= patch.state != ABOVE or _is_near_miss(patch)
            patch.is_clear = not is_past_a_step
        wall = math.inf  # how far ahead the last raised patch stands
        for index in range(length - 1, -1, -1):
            patch, mean = patches[lane, index], means[lane, index]
            if mean[_IS_GROUND] > _LEAST_GROUND:
                patch.ceiling += max(mean[_GROUND_RISE] / mean[_IS_GROUND], 0)
            patch.ceiling += _AMONG_HOLES * max(mean[_IS_VOID] - _FEW_HOLES, 0)
            if patch.state != GROUND:
                wall = patch.ahead if patch.state == ABOVE else wall
                patch.is_clear = False
                continue
            # Ground beside anything else may be the foot of a wall, or the brink of a drop.
            before, after = max(index - 1, 0), min(index + 1, length - 1)
            is_doubtful = abs(patch.ahead - wall) < _FOOT or patches[lane, after].state == VOID
            for other in (max(lane - 1, 0), lane, min(lane + 1, count - 1)):
                for along in (before, index, after):
                    is_doubtful |= patches[other, along].is_uneven
            slope = slopes[patch.plane]
            is_refused = slope.is_large and not (slope.is_reached or slope.is_floor)
            is_doubtful |= is_refused and abs(patch.height) > max_step
            is_doubtful |= mean[_IS_NEAR_MISS] > _MOST_NEAR_MISSES
            patch.is_clear &= is_resolved(patch) and not is_doubtful
