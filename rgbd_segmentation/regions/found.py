"""What a pipeline hands back for one frame. The arrays are new, and the receiver's to keep.

Compiled stages read them, so they are C-ordered, and uint16, int64 or float64 as noted.
"""

from typing import Any, NamedTuple

import numpy as np

_UNSET = np.zeros(0, np.int64)


class Movement(NamedTuple):
    """What is known of a frame before its planes are. The fields are as in `FoundPlanes`."""

    motion: np.ndarray | None
    noise: np.ndarray


class FoundPlanes(NamedTuple):
    """N planes, largest first. Each is one 4-connected region of pixels that have depth."""

    labels: np.ndarray  # HxW uint16 ids, 0 for none
    ids: np.ndarray  # N uint16
    normals: np.ndarray  # Nx3 unit vectors that face the camera
    offsets: np.ndarray  # N metres, with normal . p + offset = 0
    pixel_counts: np.ndarray  # N int64
    motion: np.ndarray | None  # 4x4, previous frame's points to this one's; None after a cut
    noise: np.ndarray  # the sensor's, as in sensor/noise.py
    map_pose: Any = None  # the tracker's MapPose
    errors: np.ndarray = np.zeros((0, 2))  # Nx2 deviations: of the normal, and of the offset


class FoundObjects(NamedTuple):
    """N objects, largest first. A pipeline numbers them as it likes, and the tracker gives ids."""

    labels: np.ndarray  # HxW uint16 ids, 0 for none
    ids: np.ndarray  # N uint16
    pixel_counts: np.ndarray  # N int64
    confidences: np.ndarray  # N float64, from 0 to 1: that it is one whole object
    # HxW bool: where a labelled pixel's depth is its object's, and not the background's. None: all.
    has_own_depth: np.ndarray | None = None
    ages: np.ndarray = _UNSET  # N int64 frames since each was first seen; the tracker's


def no_objects(shape: tuple[int, int]) -> FoundObjects:
    """What is found in an image of this shape that has none."""
    labels, ids, nothing = np.zeros(shape, np.uint16), np.zeros(0, np.uint16), np.zeros(0, np.int64)
    return FoundObjects(labels, ids, nothing, np.zeros(0), None, nothing)


def rows_by_id(ids: np.ndarray) -> np.ndarray:
    """A table that gives each of these ids its place among them. Other entries are unset."""
    rows = np.empty(max(ids.tolist(), default=0) + 1, np.int32)
    rows[ids] = np.arange(len(ids))
    return rows
