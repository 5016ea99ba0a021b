"""Stacks of small images, laid out so that a convolution is one pass along flat arrays."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.simd.batches import BATCH


class Layout(NamedTuple):
    """Where an image lies in a flat channel."""

    start: int
    stride: int
    rows: int
    columns: int


class FeatureMaps:
    """Channels of float32 images, each flat in `values`, with zeros all around its rows.

    A pixel's neighbours are 1 and `stride` entries away, and batches may run past its end.
    """

    def __init__(self, channels: int, shape: tuple[int, ...]) -> None:
        self.shape, self.stride = shape, shape[1] + 1
        self.start = _whole_batches(self.stride + 1)
        self.stop = self.start + _whole_batches(shape[0] * self.stride)
        self.layout = Layout(self.start, self.stride, *shape)
        # An odd number of cache lines, so that channels do not compete for the same cache sets.
        length = self.stop + self.start + BATCH // 4
        self.values = _aligned_zeros(channels, length)
        self.inside = _aligned_zeros(1, length)[0]  # 1 on pixels, and 0 on the padding
        self._as_images(self.inside[None])[:] = 1
        self.images = self._as_images(self.values)  # a channels x H x W view

    def _as_images(self, values: np.ndarray) -> np.ndarray:
        rows = values[:, self.start : self.start + self.shape[0] * self.stride]
        return rows.reshape(len(values), self.shape[0], self.stride)[..., :-1]


def _whole_batches(count: int) -> int:
    return count + -count % BATCH


def _aligned_zeros(rows: int, length: int) -> np.ndarray:
    room = np.zeros(rows * length + BATCH, np.float32)
    start = -room.ctypes.data % 64 // room.itemsize
    return room[start : start + rows * length].reshape(rows, length)
