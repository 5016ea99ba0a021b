"""Clouds in another frame."""

import numpy as np

from rgbd_segmentation.compiler.decorators import kernel
from rgbd_segmentation.geometry.motions import moved_ray
from rgbd_segmentation.geometry.vectors import store


def move_rows(rows: np.ndarray, transform: np.ndarray) -> None:
    """Apply a 4x4 transform, in place, to structured rows that begin with float32 x, y and z."""
    floats = rows.view(np.float32).reshape(len(rows), rows.itemsize // 4)
    _move(floats, np.array(transform, float, order="C"))


@kernel
def _move(rows: np.ndarray, transform: np.ndarray) -> None:
    for row in rows:
        store(row, moved_ray(transform, (float(row[0]), float(row[1]), float(row[2])), 1.0))
