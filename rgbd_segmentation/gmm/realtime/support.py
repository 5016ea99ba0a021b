"""The frame's planes as the cells see them, and the main support among them."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import kernel
from rgbd_segmentation.gmm.realtime.sampling import Sampler
from rgbd_segmentation.scene.coming import ComingPlanes
from rgbd_segmentation.tracking.ids import MAX_ID

LEVEL = 0.97  # the least cosine between a level plane's normal and up
LEVEL_PREFERENCE = 20  # by which its votes count more
FOCUS = 3  # a vote from the image's corner counts for exp(-FOCUS) of one from its middle
_VOTERS = np.s_[..., ::4, ::4]


class CellPlanes(NamedTuple):
    """Planes numbered from 1. Number 0 is no plane, and all its entries are 0."""

    numbers: np.ndarray  # rows x columns int32
    equations: np.ndarray  # (N + 1) x 4 float32: normal and offset
    areas: np.ndarray  # N + 1, in cells
    support: int  # the one that the cues measure heights from


class SupportFinder:
    """The support is large, near, in mid-view, and best level.

    It is only a hint: the network has also learned from walls, and from no plane at all.
    """

    def __init__(self, sampler: Sampler) -> None:
        self._sampler, self._number_of = sampler, np.zeros(MAX_ID + 1, np.int32)
        off_axis = np.square(sampler.cell_rays[_VOTERS]).sum(axis=0)
        self._focus = np.exp(-FOCUS * off_axis / (off_axis.max(initial=0) + 1e-9))

    def cell_planes(self, coming: ComingPlanes, nearness: np.ndarray) -> CellPlanes:
        """Given each cell's inverse depth."""
        planes, surroundings = coming.scene.result()
        count, numbers = len(planes.ids) + 1, np.empty(nearness.shape, np.int32)
        self._number_of[planes.ids] = np.arange(1, count)
        _number(self._sampler.pick(planes.labels), self._number_of, numbers)
        equations, areas = np.zeros((count, 4), np.float32), np.zeros(count)
        equations[1:, :3], equations[1:, 3] = planes.normals, planes.offsets
        areas[1:] = planes.pixel_counts * (numbers.size / planes.labels.size)

        weights = nearness[_VOTERS] * self._focus
        votes = np.bincount(numbers[_VOTERS].ravel(), weights.ravel(), count)
        votes *= (areas > 0) * (1 + LEVEL_PREFERENCE * (equations[:, :3] @ surroundings.up > LEVEL))
        return CellPlanes(numbers, equations, areas, int(votes.argmax()))


@kernel
def _number(ids: np.ndarray, number_of: np.ndarray, numbers: np.ndarray) -> None:
    for row in range(len(ids)):
        for column in range(ids.shape[1]):
            numbers[row, column] = number_of[ids[row, column]]
