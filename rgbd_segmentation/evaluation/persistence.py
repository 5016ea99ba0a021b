"""Whether a surface keeps its id from one frame to a later one."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera

_SAME_DEPTH = 0.02


class PosedLabels(NamedTuple):
    """One frame's ids, with what is needed to place them in the world."""

    labels: np.ndarray  # HxW
    depth: np.ndarray  # HxW, integers in the camera's unit or floating point in metres
    pose: np.ndarray  # 4x4, camera to world


class Persistence(NamedTuple):
    """Counts of points. Over a sequence, the score is the sum of `kept` over that of `visible`."""

    kept: int
    visible: int


def id_persistence(camera: Camera, before: PosedLabels, after: PosedLabels) -> Persistence:
    """Move each labelled point into a later frame, and see whether it has the same id there.

    A point is visible if the depth where it lands is within 2 % of its own. Landing on 0 is a loss.
    """
    for image in (before.labels, before.depth, after.labels, after.depth):
        if image.shape != camera.shape:
            raise ValueError(f"an image has shape {image.shape}; this camera needs {camera.shape}")
    depth = camera.to_metres(before.depth)
    labelled = np.flatnonzero((before.labels > 0) & (depth > 0) & np.isfinite(depth))
    # A row for each coordinate: NumPy is slow along an axis of length 3.
    z = depth.take(labelled)
    ray_x, ray_y = camera.rays.reshape(-1, 2).take(labelled, axis=0).T
    motion = np.linalg.inv(after.pose) @ before.pose
    points = motion[:3, :3] @ np.array([ray_x * z, ray_y * z, z], float) + motion[:3, 3:]

    with np.errstate(all="ignore"):  # Points that are not ahead are left out below.
        columns, rows = np.rint(camera.pixels_at((points[:2] / points[2]).T)).T
    is_inside = (columns >= 0) & (columns < camera.width) & (rows >= 0) & (rows < camera.height)
    is_in_view = is_inside & (points[2] > 0)
    landing = (rows[is_in_view] * camera.width + columns[is_in_view]).astype(np.intp)
    expected = points[2][is_in_view]
    measured = camera.to_metres(after.depth.take(landing))
    is_visible = np.abs(measured - expected) <= _SAME_DEPTH * expected
    is_same = after.labels.take(landing) == before.labels.take(labelled)[is_in_view]
    return Persistence(
        int(np.count_nonzero(is_visible & is_same)), int(np.count_nonzero(is_visible))
    )
