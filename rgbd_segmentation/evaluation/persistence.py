"""Whether a surface keeps its id from one frame to the next."""

from typing import NamedTuple

import cv2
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
    """Move each labelled point into the next frame, and see whether it has the same id there.

    A point is visible if the depth where it lands is within 2 % of its own. Landing on 0 is a loss.
    """
    for image in (before.labels, before.depth, after.labels, after.depth):
        if image.shape != camera.shape:
            raise ValueError(f"an image has shape {image.shape}; this camera needs {camera.shape}")
    depth = camera.to_metres(before.depth)
    is_labelled = (before.labels > 0) & (depth > 0) & np.isfinite(depth)
    z = depth[is_labelled][:, None]
    motion = np.linalg.inv(after.pose) @ before.pose
    points = np.hstack([camera.rays[is_labelled] * z, z]) @ motion[:3, :3].T + motion[:3, 3]
    is_ahead = points[:, 2] > 0
    points, ids = points[is_ahead], before.labels[is_labelled][is_ahead]

    pixels = np.rint(_project(camera, points))
    is_inside = ((pixels >= 0) & (pixels < (camera.width, camera.height))).all(axis=1)
    columns, rows = pixels[is_inside].astype(int).T
    expected = points[is_inside, 2]
    measured = camera.to_metres(after.depth[rows, columns])
    is_visible = np.abs(measured - expected) <= _SAME_DEPTH * expected
    is_kept = is_visible & (after.labels[rows, columns] == ids[is_inside])
    return Persistence(int(is_kept.sum()), int(is_visible.sum()))


def _project(camera: Camera, points: np.ndarray) -> np.ndarray:
    if not any(camera.distortion) or len(points) == 0:
        return points[:, :2] / points[:, 2:] * (camera.fx, camera.fy) + (camera.cx, camera.cy)
    unmoved, lens = np.zeros(3), np.array(camera.distortion)
    return cv2.projectPoints(points, unmoved, unmoved, camera.matrix, lens)[0].reshape(-1, 2)
