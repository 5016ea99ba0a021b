"""Tiny frames whose every part tells which frame it belongs to."""

import cv2
import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.recordings.recording import RecordedFrame

CAMERA = Camera(width=64, height=48, fx=60.0, fy=60.0, cx=31.5, cy=23.5)
ROS_YAML = """\
image_width: 64
image_height: 48
camera_name: depth
camera_matrix: {rows: 3, cols: 3, data: [61, 0, 31., 0, 62, 23, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [0.1, 0, 1e-05, 0, 0]}
projection_matrix: {rows: 3, cols: 4, data: [63, 0, 31, 0, 0, 64, 23, 0, 0, 0, 1, 0]}
"""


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


def numbers_in(frame):
    """The frame number that each part of a frame carries, for those parts that it has."""
    found = {
        "depth": frame.depth[0, 0] - 1000,
        "color": None if frame.color is None else frame.color[0, 0, 0],
        "planes": None if frame.planes is None else frame.planes[0, 0] - 300,
        "stamp": None if frame.stamp is None else (frame.stamp - 100) * 10,
        "pose": None if frame.pose is None else frame.pose[0, 3],
    }
    return {part: round(float(number)) for part, number in found.items() if number is not None}


def whole(number, parts=("depth", "color", "planes", "stamp", "pose")):
    return dict.fromkeys(parts, number)
