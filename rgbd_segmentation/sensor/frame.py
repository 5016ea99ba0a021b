"""One checked, private copy of the input images."""

from functools import cached_property

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.parameters import Parameters


class Frame:
    """Depth (HxW, uint16 or float32) and registered colour (HxWx3 uint8 RGB, or None).

    The images are copied, because results read them later and callers reuse their buffers.
    """

    def __init__(
        self, camera: Camera, parameters: Parameters, depth: np.ndarray, color: np.ndarray | None
    ) -> None:
        self.camera = camera
        self.depth = _copy_depth(depth, camera)
        self.color = None if color is None else _copy_color(color, camera)
        self.metres_per_unit = camera.metres_per_unit(self.depth)
        # In the image's own units, so that every reader agrees on which pixels count.
        self.nearest = np.float32(parameters.min_depth / self.metres_per_unit)
        self.farthest = np.float32(parameters.max_depth / self.metres_per_unit)

    @cached_property
    def metres(self) -> np.ndarray:
        """Depth as HxW float32 metres, 0 where it is missing or out of range."""
        metres = self.camera.to_metres(self.depth)
        metres[~((self.depth >= self.nearest) & (self.depth <= self.farthest))] = 0
        return metres


def _copy_depth(depth: np.ndarray, camera: Camera) -> np.ndarray:
    _check_shape("depth", depth, camera.shape)
    if depth.dtype.kind == "f":
        return np.array(depth, np.float32, order="C")
    if depth.dtype.type is np.uint16:
        return np.array(depth, np.uint16, order="C")
    raise ValueError(f"depth is {depth.dtype}; it must be uint16, or floating point in metres")


def _copy_color(color: np.ndarray, camera: Camera) -> np.ndarray:
    _check_shape("color", color, (*camera.shape, 3))
    if color.dtype != np.uint8:
        raise ValueError(f"color is {color.dtype}; it must be uint8 RGB")
    return np.array(color, order="C")


def _check_shape(name: str, image: object, shape: tuple[int, ...]) -> None:
    if not isinstance(image, np.ndarray):
        raise ValueError(f"{name} is {type(image).__name__}; it must be a NumPy array")
    if image.shape != shape:
        raise ValueError(f"{name} has shape {image.shape}; this camera needs {shape}")
