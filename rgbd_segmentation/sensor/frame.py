"""One checked, private copy of the input."""

from functools import cached_property
from typing import Any

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.sensor.depth import convert_to_metres, depth_units
from rgbd_segmentation.sensor.gaps import bridge_gaps

_SATURATED = np.iinfo(np.uint16).max  # Drivers send it for whatever is too far to measure.
_RIGID = 1e-3  # by which a rotation's columns may miss being unit vectors, as when typed


class Frame:
    """Depth (HxW, uint16 or float32) and registered colour (HxWx3 uint8 RGB, or None).

    `pose` is 4x4, from the optical frame to the world's, or None. `ignore` is an HxW bool array
    or None, and depth is 0 wherever it is set. All are copied, because results read them later
    and callers reuse their buffers.

    Where depth came with a grid of gaps, they are bridged, and `is_measured` marks the pixels that
    the sensor gave. It is None if depth is as it came.
    """

    def __init__(
        self,
        camera: Camera,
        parameters: Parameters,
        depth: np.ndarray,
        color: np.ndarray | None,
        pose: np.ndarray | None = None,
        ignore: np.ndarray | None = None,
    ) -> None:
        self.camera = camera
        self.depth = _copy_depth(depth, camera)
        self.color = None if color is None else _copy_color(color, camera)
        self.pose = None if pose is None else _copy_pose(pose)
        self.ignore = None if ignore is None else _copy_ignore(ignore, camera)
        self.metres_per_unit = camera.metres_per_unit(self.depth)
        # In the image's own units, so that every reader agrees on which pixels count.
        self.nearest = np.float32(parameters.min_depth / self.metres_per_unit)
        self.farthest = np.float32(parameters.max_depth / self.metres_per_unit)
        if self.depth.dtype == np.uint16:
            self.farthest = min(self.farthest, np.float32(_SATURATED - 1))
        self.is_measured = bridge_gaps(self.depth, depth_units(self))
        for unwanted in (self.ignore, camera.uncalibrated):
            if unwanted is not None:
                np.copyto(self.depth, 0, where=unwanted)

    @cached_property
    def metres(self) -> np.ndarray:
        """Depth as HxW float32 metres, 0 where it is missing or out of range."""
        metres = np.empty(self.depth.shape, np.float32)
        convert_to_metres(self.depth.ravel(), depth_units(self), metres.ravel())
        return metres


def _copy_depth(depth: np.ndarray, camera: Camera) -> np.ndarray:
    _check_shape("depth", depth, camera.shape)
    if depth.dtype.kind != "f" and depth.dtype.type is not np.uint16:
        raise ValueError(f"depth is {depth.dtype}; it must be uint16, or floating point in metres")
    measured = depth.filled(0) if isinstance(depth, np.ma.MaskedArray) else depth
    return np.array(measured, np.float32 if depth.dtype.kind == "f" else np.uint16, order="C")


def _copy_color(color: np.ndarray, camera: Camera) -> np.ndarray:
    _check_shape("color", color, (*camera.shape, 3))
    if color.dtype != np.uint8:
        raise ValueError(f"color is {color.dtype}; it must be uint8 RGB")
    return np.array(color, order="C")


def _copy_ignore(ignore: np.ndarray, camera: Camera) -> np.ndarray:
    _check_shape("ignore", ignore, camera.shape)
    if ignore.dtype != bool:
        raise ValueError(f"ignore is {ignore.dtype}; it must be bool, such as `mask > 0`")
    return np.array(ignore, order="C")


def _copy_pose(given: Any) -> np.ndarray:
    try:
        pose = np.array(given, float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"pose is {type(given).__name__}; it must be a 4x4 matrix") from error
    if pose.shape != (4, 4):
        raise ValueError(f"pose has shape {pose.shape}; it must be a 4x4 matrix")
    rotation = pose[:3, :3]
    is_affine = np.isfinite(pose).all() and abs(pose[3] - (0, 0, 0, 1)).max() < _RIGID
    if not (is_affine and abs(rotation.T @ rotation - np.eye(3)).max() < 10 * _RIGID) or (
        np.linalg.det(rotation) < 0
    ):
        raise ValueError(
            f"pose is {pose.round(3).tolist()}; it must hold a rotation, with the translation in "
            "its last column, and 0 0 0 1 in its last row"
        )
    return pose


def _check_shape(name: str, image: object, shape: tuple[int, ...]) -> None:
    if not isinstance(image, np.ndarray):
        raise ValueError(f"{name} is {type(image).__name__}; it must be a NumPy array")
    if image.shape != shape:
        raise ValueError(f"{name} has shape {image.shape}; this camera needs {shape}")
