"""The frame's planes as the cells see them, and the main support among them."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.geometry.vectors import Vector
from rgbd_segmentation.gmm.realtime.selection import CellPoints
from rgbd_segmentation.regions.found import FoundPlanes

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


def cell_planes(planes: FoundPlanes, ids: np.ndarray, points: CellPoints, up: Vector) -> CellPlanes:
    """Given each cell's plane id. The support is large, near, in mid-view, and best level.

    It is only a hint: the network has also learned from walls, and from no plane at all.
    """
    count = len(planes.ids) + 1
    number_of = np.zeros(int(planes.ids.max(initial=0)) + 1, np.int32)
    number_of[planes.ids] = np.arange(1, count)
    numbers, equations = number_of.take(ids), np.zeros((count, 4), np.float32)
    equations[1:, :3], equations[1:, 3] = planes.normals, planes.offsets
    areas = np.append(0, planes.pixel_counts) * (ids.size / planes.labels.size)

    off_axis = np.square(points.rays[_VOTERS]).sum(axis=0)
    weights = points.nearness[_VOTERS] * np.exp(-FOCUS * off_axis / (off_axis.max() + 1e-9))
    votes = np.bincount(numbers[_VOTERS].ravel(), weights.ravel(), count)
    votes *= (areas > 0) * (1 + LEVEL_PREFERENCE * (equations[:, :3] @ up > LEVEL))
    return CellPlanes(numbers, equations, areas, int(votes.argmax()))
