"""Oriented boxes."""

from typing import NamedTuple

import cv2
import numpy as np


class Box(NamedTuple):
    center: np.ndarray
    rotation: np.ndarray
    size: np.ndarray


def box_around(points: np.ndarray, z_axis: np.ndarray) -> Box:
    """The box around Nx3 points that has this z axis."""
    x_axis = np.cross(z_axis, np.eye(3)[np.abs(z_axis).argmin()])
    x_axis /= np.linalg.norm(x_axis)
    axes = np.column_stack([x_axis, np.cross(z_axis, x_axis)])
    yaw = np.radians(cv2.minAreaRect((points @ axes).astype(np.float32))[2])
    x_axis = axes @ (np.cos(yaw), np.sin(yaw))
    rotation = np.column_stack([x_axis, np.cross(z_axis, x_axis), z_axis])
    local = points @ rotation
    low, high = local.min(axis=0), local.max(axis=0)
    return Box(rotation @ (low + high) / 2, rotation, high - low)
