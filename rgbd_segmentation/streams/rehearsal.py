"""Runs every kernel that a stream needs besides the segmenter's."""

import numpy as np

from rgbd_segmentation.records import POINT_ROW
from rgbd_segmentation.scene.scan import scan
from rgbd_segmentation.streams import assembly
from rgbd_segmentation.streams.moving import move_rows


def compile_kernels() -> None:
    """Compile them, or load them from the cache."""
    assembly.compile_kernels()
    points = np.ones((2, 3), np.float32)
    scan(points, points, np.eye(4), 1.0)
    move_rows(np.zeros(2, POINT_ROW), np.eye(4))
