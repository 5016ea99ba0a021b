"""Tiny frames whose every part tells which frame it belongs to."""

import cv2
import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.recordings.recording import RecordedFrame

CAMERA = Camera(width=64, height=48, fx=60.0, fy=60.0, cx=31.5, cy=23.5)


def numbered_frame(number):
    pose = np.eye(4)
    pose[:3, :3] = cv2.Rodrigues(np.array([0.1, -0.2, 0.3]) * number)[0]
    pose[0, 3] = number
    return RecordedFrame(
        name=f"{number:04}",
        camera=CAMERA,
        depth=np.full(CAMERA.shape, 1000 + number, np.uint16),
        color=np.full((*CAMERA.shape, 3), (number, 100, 200), np.uint8),
        planes=np.full(CAMERA.shape, 300 + number, np.uint16),
        objects=np.full(CAMERA.shape, number, np.uint16),
        labelled=np.ones(CAMERA.shape, bool),
        stamp=100 + number / 10,
        pose=pose,
    )
