"""Labels drawn over the picture."""

import cv2
import numpy as np

from rgbd_segmentation.drawing.palette import object_palette, plane_palette
from rgbd_segmentation.jit import kernel

_TINT = 160  # of 256: enough for a region to match its colour in 3D, with the picture still visible
_HALF_BRIGHT_DEPTH = 3.0  # metres


def overlay(picture: np.ndarray, plane_labels: np.ndarray, object_labels: np.ndarray) -> np.ndarray:
    """Tint and outline each region of an HxWx3 RGB picture. Objects cover planes."""
    drawn = np.array(picture, np.uint8, order="C")
    if not drawn.shape[:2] == plane_labels.shape == object_labels.shape:
        raise ValueError(
            f"labels have shapes {plane_labels.shape} and {object_labels.shape}; "
            f"this picture needs {drawn.shape[:2]}"
        )
    _tint(drawn, plane_labels, object_labels, plane_palette(), object_palette())
    return drawn


def depth_picture(metres: np.ndarray) -> np.ndarray:
    """Depth as a grey RGB picture: near is bright, and 0 is black."""
    brightness = 255 * _HALF_BRIGHT_DEPTH / (metres + _HALF_BRIGHT_DEPTH)
    return cv2.cvtColor(brightness.astype(np.uint8) * (metres > 0), cv2.COLOR_GRAY2RGB)


@kernel
def _tint(
    picture: np.ndarray,
    planes: np.ndarray,
    objects: np.ndarray,
    plane_colors: np.ndarray,
    object_colors: np.ndarray,
) -> None:
    height, width = planes.shape
    for row in range(height):
        for column in range(width):
            on_object = objects[row, column] != 0
            labels, colors = (objects, object_colors) if on_object else (planes, plane_colors)
            label = labels[row, column]
            if label == 0:
                continue
            inside = label == labels[max(row - 1, 0), column] == labels[row, max(column - 1, 0)]
            tint = _TINT if inside else 256
            for channel in range(3):
                mixed = picture[row, column, channel] * (256 - tint) + colors[label, channel] * tint
                picture[row, column, channel] = mixed >> 8
