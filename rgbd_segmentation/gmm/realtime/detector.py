"""Runs the boundary detector in kernels of our own.

They keep to the caller's thread, need no model file of another format, and reuse their buffers.
"""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.batches import BATCH, read, write
from rgbd_segmentation.compiler.simd.tiles import filled
from rgbd_segmentation.gmm.realtime.architecture import JOINS_BELOW, JOINS_RIGHT, OBJECTNESS, unet
from rgbd_segmentation.gmm.realtime.feature_maps import FeatureMaps, Layout
from rgbd_segmentation.runtime.threads import NO_HELPERS, Helpers

WEIGHTS = Path(__file__).with_name("detector.npz")
_GROUP = 4  # output channels that share each load; their sums fill half of AVX-512's registers
_WAKING = 7e6  # multiplications in the 60 microseconds that it takes to wake a helper
_LEAST_SHARE = 0.3  # of a layer, that is worth handing over

Span = tuple[int, int]


class Evidence(NamedTuple):
    """The network's outputs, as float32 log-odds. architecture.py says what they mean."""

    objectness: np.ndarray  # rows x columns of cells
    joins: np.ndarray  # 2 x rows x columns: to the right, and below
    links: np.ndarray  # len(LINKS) x rows x columns of blocks


@functools.cache
def shipped_weights() -> dict[str, np.ndarray]:
    """Each layer as outputs x (inputs * taps + 1), with the bias last, and `confidence`."""
    with np.load(WEIGHTS) as arrays:
        return dict(arrays)


class Detector:
    """The network for one input buffer. Building it lists its steps, with a buffer for each."""

    def __init__(
        self, cues: FeatureMaps, weights: Mapping[str, np.ndarray], helper: Helpers = NO_HELPERS
    ) -> None:
        self._weights, self._helper = weights, helper
        self._steps: list[Callable[[], None]] = []
        self._cells, self._links = unet(self, cues)

    def detect(self) -> Evidence:
        """The outputs for what the input buffer now holds."""
        for step in self._steps:
            step()
        cells = self._cells.images
        joins = cells[[JOINS_RIGHT, JOINS_BELOW]]
        return Evidence(
            cells[OBJECTNESS].copy(), np.ascontiguousarray(joins), self._links.images.copy()
        )

    def convolve(
        self, name: str, maps: FeatureMaps, width: int, side: int, is_linear: bool = False
    ) -> FeatureMaps:
        layer = np.pad(self._weights[name].astype(np.float32), ((0, -width % _GROUP), (0, 0)))
        out, steps = FeatureMaps(len(layer), maps.shape), np.arange(side) - side // 2
        channels = np.arange(len(maps.values)) * maps.values.shape[1]
        taps = (channels[:, None, None] + maps.stride * steps[:, None] + steps).ravel()
        groups = np.ascontiguousarray(layer.reshape(-1, _GROUP, len(taps) + 1).transpose(0, 2, 1))
        floor = -1e9 if is_linear else 0.0
        run = functools.partial(
            _convolve, maps.values.ravel(), taps, groups, floor, out.inside, out.values
        )
        length = out.stop - out.start
        lent = (length - _WAKING / groups.size) / 2  # The helper starts late, so it gets less.
        if self._helper.count and lent > _LEAST_SHARE * length:
            middle = out.start + BATCH * int(lent / BATCH)
            self._add(_run_together, self._helper, run, (out.start, middle), (middle, out.stop))
        else:
            self._add(run, (out.start, out.stop))
        return out

    def halve(self, name: str, maps: FeatureMaps, width: int) -> FeatureMaps:
        corners = FeatureMaps(4 * len(maps.values), tuple((side + 1) // 2 for side in maps.shape))
        self._add(_split_corners, maps.values, maps.layout, corners.values, corners.layout)
        return self.convolve(name, corners, width, 1)

    def add_doubled(self, fine: FeatureMaps, coarse: FeatureMaps) -> FeatureMaps:
        self._add(_add_doubled, fine.values, fine.layout, coarse.values, coarse.layout)
        return fine

    def _add(self, function: Callable[..., None], *arguments: object) -> None:
        self._steps.append(functools.partial(function, *arguments))


def _run_together(helper: Helpers, run: Callable[[Span], None], lent: Span, own: Span) -> None:
    other = helper.submit(run, lent)
    run(own)
    other.result()


@stage
def _convolve(
    inputs: np.ndarray,
    taps: np.ndarray,
    groups: np.ndarray,
    floor: float,
    inside: np.ndarray,
    outputs: np.ndarray,
    span: Span,
) -> None:
    for at in range(span[0], span[1], BATCH):
        for group in range(len(groups)):
            weights, bias = groups[group], groups[group, len(taps)]
            a, b, c, d = filled(bias[0]), filled(bias[1]), filled(bias[2]), filled(bias[3])
            for tap in range(len(taps)):
                value = read(inputs, at + taps[tap])
                a, b = a + value * weights[tap, 0], b + value * weights[tap, 1]
                c, d = c + value * weights[tap, 2], d + value * weights[tap, 3]
            is_pixel = read(inside, at)
            write(outputs[_GROUP * group], at, max(a, floor) * is_pixel)
            write(outputs[_GROUP * group + 1], at, max(b, floor) * is_pixel)
            write(outputs[_GROUP * group + 2], at, max(c, floor) * is_pixel)
            write(outputs[_GROUP * group + 3], at, max(d, floor) * is_pixel)


@inline
def _start(layout: Layout, row: int) -> int:
    return layout.start + row * layout.stride


@stage
def _split_corners(fine: np.ndarray, layout: Layout, coarse: np.ndarray, halved: Layout) -> None:
    """Make four channels of each, from the corners of its 2x2 blocks. An odd edge repeats."""
    for channel in range(len(fine)):
        for row in range(2 * halved.rows):
            source = fine[channel, _start(layout, min(row, layout.rows - 1)) :]
            first, start = 4 * channel + 2 * (row % 2), _start(halved, row // 2)
            left, right = coarse[first, start:], coarse[first + 1, start:]
            for column in range(halved.columns):
                left[column], right[column] = source[2 * column], source[2 * column + 1]
            right[halved.columns - 1] = source[layout.columns - 1]


@stage
def _add_doubled(fine: np.ndarray, layout: Layout, coarse: np.ndarray, halved: Layout) -> None:
    for channel in range(len(fine)):
        for row in range(layout.rows):
            target = fine[channel, _start(layout, row) :]
            source = coarse[channel, _start(halved, row // 2) :]
            for column in range(layout.columns // 2):
                value = source[column]
                target[2 * column] += value
                target[2 * column + 1] += value
            target[layout.columns - 1] += layout.columns % 2 * source[layout.columns // 2]
