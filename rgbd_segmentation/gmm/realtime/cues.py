"""What the network is shown of each cell: its colour, its shape, and its height above a support.

Every cue lies within about -1 to 1. Those of depth are 0 where there is none.
"""

import math
from enum import IntEnum
from typing import Any

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.batches import BATCH, read, write
from rgbd_segmentation.compiler.simd.tiles import where
from rgbd_segmentation.gmm.casts import single
from rgbd_segmentation.gmm.realtime.feature_maps import FeatureMaps
from rgbd_segmentation.gmm.realtime.sampling import Sampler, Samples
from rgbd_segmentation.sensor.noise import rough_log2

TRAINED_SIZE = 1.2  # metres; in the training scenes, anything longer is structure
_TRAINED_DISTANCE = 0.8  # metres; their table tops and bins are usually seen from about so far
_ON_SUPPORT = 0.012  # metres, for the cells that give the support's colour
_COLOR_STRIDE = 4  # cells between those
_USUAL_CELL = 0.008  # metres across


class Cue(IntEnum):
    """The network's input channels."""

    BRIGHTNESS = 0
    LIGHTER = 1  # than the support
    REDDER = 2  # than the support, in chromaticity, which a shadow leaves alone
    YELLOWER = 3
    CONTRAST = 4  # within the cell
    HAS_COLOR = 5
    MEASURED = 6  # the share of the cell that has depth
    SLOPE_RIGHT = 7
    SLOPE_DOWN = 8
    UPRIGHTNESS = 9  # the cosine between the cell's normal and the support's
    CONVEXITY = 10
    JUMP = 11  # by which the cell stands before its neighbours
    SPREAD = 12  # of depth within the cell, which shows narrow gaps
    LOW_HEIGHT = 13  # above the support, on a scale of millimetres
    HEIGHT = 14  # and of decimetres
    CELL_SIZE = 15


class _Pooled(IntEnum):
    """What the cues are made from."""

    NEARNESS = 0  # inverse depth
    GREY = 1
    RED = 2
    YELLOW = 3
    RAY_X = 4
    RAY_Y = 5


class CueMaker:
    """Owns the network's input, and fills it in two steps, of which the first needs no planes."""

    def __init__(self, sampler: Sampler) -> None:
        self.cues = FeatureMaps(len(Cue), sampler.cell_shape)
        self._pooled = FeatureMaps(len(_Pooled), sampler.cell_shape)
        self._pooled.images[[_Pooled.RAY_X, _Pooled.RAY_Y]] = sampler.cell_rays
        self._focals = single(sampler.focals[0]), single(sampler.focals[1])
        self.nearness = self._pooled.images[_Pooled.NEARNESS]
        self.grey = self._pooled.images[_Pooled.GREY]

    def pool(self, samples: Samples) -> None:
        """Gather each cell's samples."""
        cues, height = self.cues, len(samples.depth)
        channels = np.stack(cv2.split(samples.color))
        focal, color = self._focals[0], channels.reshape(3, height, -1)
        _pool(
            samples.depth, color, focal, cues.start, cues.stride, self._pooled.values, cues.values
        )
        cues.images[Cue.HAS_COLOR] = 1 if samples.has_color else -1
        if not samples.has_color:
            cues.images[Cue.BRIGHTNESS] = 0

    def relate(self, support: np.ndarray, scale: float = 1.0) -> FeatureMaps:
        """Finish the cues, given a plane as its normal and offset, or four zeros for none.

        Sizes and heights are shown `scale` times as large as they are.
        """
        few = self._pooled.images[:, ::_COLOR_STRIDE, ::_COLOR_STRIDE].reshape(len(_Pooled), -1)
        nearness, grey, red, yellow, x, y = few
        heights = support[0] * x + support[1] * y + support[2] + support[3] * nearness
        is_on = np.abs(heights) < _ON_SUPPORT * nearness
        weights = is_on + 1e-6
        color = tuple(single(channel @ weights / weights.sum()) for channel in (grey, red, yellow))
        plane, cues = tuple(support.astype(np.float32)), self.cues
        span = cues.start, cues.stop, cues.stride
        _relate_color(self._pooled.values, color, span, cues.inside, cues.values)
        _relate_depth(self._pooled.values, plane, self._focals, single(scale), span, cues.values)
        return cues


def familiar_scale(nearness: np.ndarray, max_object_size: float) -> float:
    """The scale that makes a scene most like those that the network learned from.

    A close-up is shown larger, and a scene in which objects may be huge is shown smaller.
    """
    usual = nearness.sum() / cv2.countNonZero(nearness)
    return min(TRAINED_SIZE / max_object_size, 1) * max(_TRAINED_DISTANCE * usual, 1)


@inline
def _squashed(value: Any, scale: Any) -> Any:
    """Linear well below `scale`, and levelling off at 2 beyond it."""
    return (value + value) / (abs(value) + scale)


@stage
def _pool(
    depth: np.ndarray,
    color: np.ndarray,
    focal: float,
    start: int,
    stride: int,
    pooled: np.ndarray,
    cues: np.ndarray,
) -> None:
    one, zero = single(1), single(0)
    for row in range(depth.shape[0] // 2):
        first = start + row * stride
        for column in range(depth.shape[1] // 2):
            count = total = far = zero
            near = single(np.inf)
            for down, right in ((0, 0), (0, 1), (1, 0), (1, 1)):
                z = depth[2 * row + down, 2 * column + right]
                count, total = count + (one if z > 0 else zero), total + z
                near, far = min(near, z if z > 0 else near), max(far, z)
            nearness = count / total if count > 0 else zero
            spread = (far - min(near, far)) * nearness * focal
            pooled[_Pooled.NEARNESS.value, first + column] = nearness
            cues[Cue.MEASURED.value, first + column] = count / single(4)
            cues[Cue.SPREAD.value, first + column] = _squashed(spread, single(2))
        for column in range(depth.shape[1] // 2):
            red = green = blue = lightest = zero
            darkest = single(765)
            for down, right in ((0, 0), (0, 1), (1, 0), (1, 1)):
                r = single(color[0, 2 * row + down, 2 * column + right])
                g = single(color[1, 2 * row + down, 2 * column + right])
                b = single(color[2, 2 * row + down, 2 * column + right])
                red, green, blue = red + r, green + g, blue + b
                darkest, lightest = min(darkest, r + g + b), max(lightest, r + g + b)
            total = red + green + blue
            share = one / (total + single(200))  # The constant quietens the noise in the dark.
            pooled[_Pooled.GREY.value, first + column] = total / single(12)
            pooled[_Pooled.RED.value, first + column] = (red - green) * share
            pooled[_Pooled.YELLOW.value, first + column] = (
                (red + green) / single(2) - blue
            ) * share
            cues[Cue.BRIGHTNESS.value, first + column] = total / single(1530) - one
            cues[Cue.CONTRAST.value, first + column] = _squashed(
                (lightest - darkest) * share, single(0.06)
            )


@stage
def _relate_color(
    pooled: np.ndarray,
    support: tuple[float, float, float],
    span: tuple[int, int, int],
    inside: np.ndarray,
    cues: np.ndarray,
) -> None:
    grey, red, yellow = support
    for at in range(span[0], span[1], BATCH):
        own, is_cell = read(pooled[_Pooled.GREY.value], at), read(inside, at)
        write(
            cues[Cue.LIGHTER.value], at, is_cell * _squashed((own - grey) / (own + grey + 20), 0.4)
        )
        redder = read(pooled[_Pooled.RED.value], at) - red
        write(cues[Cue.REDDER.value], at, is_cell * _squashed(redder, 0.1))
        yellower = read(pooled[_Pooled.YELLOW.value], at) - yellow
        write(cues[Cue.YELLOWER.value], at, is_cell * _squashed(yellower, 0.1))


@inline
def _differences(nearness: np.ndarray, at: int, step: int) -> tuple[Any, Any, Any, Any]:
    """Along one axis: the forward, the central and the second difference, and the jumps."""
    before, own, after = read(nearness, at - step), read(nearness, at), read(nearness, at + step)
    rise, next_rise = where(before > 0, own - before, 0), where(after > 0, after - own, 0)
    is_between = (before > 0) & (after > 0)
    central = where(is_between, 0.5, 1) * (rise + next_rise)
    jump = _squashed(rise, 0.08 * own + 1e-6) - _squashed(next_rise, 0.08 * own + 1e-6)
    return next_rise, central, where(is_between, rise - next_rise, 0), jump


@stage
def _relate_depth(
    pooled: np.ndarray,
    plane: tuple[float, float, float, float],
    focals: tuple[float, float],
    scale: float,
    span: tuple[int, int, int],
    cues: np.ndarray,
) -> None:
    nearness, (start, stop, stride) = pooled[_Pooled.NEARNESS.value], span
    for at in range(start, stop, BATCH):
        own = read(nearness, at)
        z = where(own > 0, 1 / own, 0)
        x, y = read(pooled[_Pooled.RAY_X.value], at), read(pooled[_Pooled.RAY_Y.value], at)
        right, across, bend_x, jump_x = _differences(nearness, at, 1)
        lower, down, bend_y, jump_y = _differences(nearness, at, stride)
        write(cues[Cue.SLOPE_RIGHT.value], at, _squashed(right * z * focals[0], 2))
        write(cues[Cue.SLOPE_DOWN.value], at, _squashed(lower * z * abs(focals[1]), 2))
        write(cues[Cue.CONVEXITY.value], at, _squashed((bend_x + bend_y) * z * focals[0], 2))
        write(cues[Cue.JUMP.value], at, where(own > 0, 0.7 * (jump_x + jump_y), 0))

        # On a plane, nearness is a x + b y + c, and (a, b, c) is the normal that faces away.
        a, b = across * focals[0], down * focals[1]
        c = own - a * x - b * y
        cosine = (a * plane[0] + b * plane[1] + c * plane[2]) / math.sqrt(a * a + b * b + c * c)
        write(cues[Cue.UPRIGHTNESS.value], at, where(own > 0, 0 - cosine, 0))
        height = where(own > 0, (plane[0] * x + plane[1] * y + plane[2]) * z + plane[3], 0)
        write(cues[Cue.LOW_HEIGHT.value], at, _squashed(height, 0.012))
        write(cues[Cue.HEIGHT.value], at, _squashed(height * scale, 0.2))
        size = rough_log2(z * (scale / focals[0] / _USUAL_CELL))
        write(cues[Cue.CELL_SIZE.value], at, where(own > 0, min(max(0.5 * size, -1.5), 1.5), 0))
