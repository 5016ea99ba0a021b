"""Labels drawn over the picture."""

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.drawing.colors import FrameColors, colors_for
from rgbd_segmentation.geometry.vectors import as_vector, store
from rgbd_segmentation.regions.runs import columns, find_runs

_TINT = 160  # of 256: enough for a region to match its colour in 3D, with the picture still visible
_HALF_BRIGHT_DEPTH = 3.0  # metres


def overlay(
    picture: np.ndarray,
    plane_labels: np.ndarray,
    object_labels: np.ndarray,
    colors: FrameColors | None = None,
) -> np.ndarray:
    """Tint and outline each region of an HxWx3 RGB picture. Objects cover planes."""
    if not picture.shape[:2] == plane_labels.shape == object_labels.shape:
        raise ValueError(
            f"labels have shapes {plane_labels.shape} and {object_labels.shape}; "
            f"this picture needs {picture.shape[:2]}"
        )
    colors = colors or colors_for(plane_labels, object_labels)
    rows = np.ascontiguousarray(picture, np.uint8).reshape(len(picture), -1)
    drawn = rows.copy()
    _tint(rows, plane_labels, find_runs(plane_labels), colors.plane_palette, drawn)
    _tint(rows, object_labels, find_runs(object_labels), colors.object_palette, drawn)
    return drawn.reshape(picture.shape)


def depth_picture(metres: np.ndarray) -> np.ndarray:
    """Depth as a grey RGB picture: near is bright, and 0 is black."""
    brightness = 255 * _HALF_BRIGHT_DEPTH / (metres + _HALF_BRIGHT_DEPTH)
    return cv2.cvtColor(brightness.astype(np.uint8) * (metres > 0), cv2.COLOR_GRAY2RGB)


@kernel
def _tint(
    picture: np.ndarray,
    labels: np.ndarray,
    runs: np.ndarray,
    palette: np.ndarray,
    drawn: np.ndarray,
) -> None:
    """Draw run by run, solid on left and top edges. The pictures are Hx3W, which vectorises."""
    for run in runs:
        source, target, above = picture[run.row], drawn[run.row], labels[max(run.row - 1, 0)]
        label = np.uint16(run.label)
        red, green, blue = as_vector(palette[label])
        for column in columns(run):
            tint = _TINT + (256 - _TINT) * (above[column] != label)
            target[3 * column] = _mixed(source[3 * column], red, tint)
            target[3 * column + 1] = _mixed(source[3 * column + 1], green, tint)
            target[3 * column + 2] = _mixed(source[3 * column + 2], blue, tint)
        if run.start > 0:
            store(target[3 * run.start :], (red, green, blue))


@inline
def _mixed(value: float, color: float, tint: int) -> np.uint16:
    """In 16 bits, of which a vector holds four times as many."""
    return np.uint16(value * (256 - tint) + color * tint) >> 8
