"""This segmenter and its peers, each from a depth array to full-size labels."""

from typing import Any

import cv2
import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.evaluation.timing.turns import Contender
from rgbd_segmentation.runtime.extras import require
from rgbd_segmentation.segmenter import Segmenter

HAS_YARDSTICK = hasattr(cv2, "findPlanes")  # from OpenCV 5
_MIN_PIXELS = 1600
_THRESHOLD = 0.01  # metres
_RANSAC_PLANES = 10


def ours(camera: Camera, **parameters: Any) -> Contender:
    """`Segmenter.process`, compiled. Colour is passed only where it is needed."""
    segmenter = Segmenter(camera, **parameters)
    segmenter.compile()
    with_color = segmenter.parameters.pipeline == "gmm"
    return lambda frame: segmenter.process(frame.depth, frame.color if with_color else None)


def yardstick(camera: Camera) -> Contender:
    """`cv2.findPlanes` without normals, set for a Kinect. Its label for none is 255."""
    matrix = camera.matrix.astype(np.float32)

    def find_planes(frame: Any) -> np.ndarray:
        points = cv2.depthTo3d(_with_nan_holes(frame.depth, camera), matrix)
        labels, _ = cv2.findPlanes(
            points,
            np.empty((0, 0), np.float32),
            block_size=40,
            min_size=_MIN_PIXELS,
            threshold=_THRESHOLD,
            sensor_error_a=0.0075,
        )
        return labels

    return find_planes


def open3d_ransac(camera: Camera) -> Contender:
    """Open3D's `segment_plane`, again and again on the points that are left.

    Limits Open3D to one thread where it can be told to; older ones obey OMP_NUM_THREADS.
    """
    open3d = require("open3d")
    if hasattr(open3d.utility, "set_max_threads"):
        open3d.utility.set_max_threads(1)
    rays = np.dstack([camera.rays, np.ones(camera.shape)]).reshape(-1, 3)

    def segment_planes(frame: Any) -> np.ndarray:
        metres = _with_nan_holes(frame.depth, camera)
        points = rays * metres.reshape(-1, 1)
        labels = np.zeros(metres.size, np.uint16)
        left = np.flatnonzero(np.isfinite(metres))
        for label in range(1, _RANSAC_PLANES + 1):
            if len(left) < _MIN_PIXELS:
                break
            cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points[left]))
            _, inliers = cloud.segment_plane(_THRESHOLD, ransac_n=3, num_iterations=100)
            labels[left[inliers]] = label
            left = np.delete(left, inliers)
        return labels.reshape(camera.shape)

    return segment_planes


def _with_nan_holes(depth: np.ndarray, camera: Camera) -> np.ndarray:
    """Depth in metres, as the peers take it."""
    metres = camera.to_metres(depth)
    metres[depth == 0] = np.nan
    return metres
