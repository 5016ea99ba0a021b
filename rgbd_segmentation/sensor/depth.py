"""Which depth is valid, and what it is in metres."""

import math
from typing import Any, Protocol

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import inline, kernel

Units = tuple[np.float32, np.float32, np.float32]


class HasUnits(Protocol):
    """A frame's range of valid depth, in the image's own units."""

    nearest: np.float32
    farthest: np.float32
    metres_per_unit: float


def depth_units(frame: HasUnits) -> Units:
    """What `metres` needs to know of a frame."""
    return frame.nearest, frame.farthest, np.float32(frame.metres_per_unit)


def grid_step(camera: Camera, samples: int) -> int:
    """The spacing in pixels of a square grid of about this many samples."""
    return max(round(math.sqrt(camera.width * camera.height / samples)), 1)


def is_valid(depth: Any, units: Units) -> Any:
    """Whether depth in the image's own unit is within range, which NaN never is."""
    nearest, farthest, _ = units
    return (depth >= nearest) & (depth <= farthest)


measured = inline(is_valid)  # the same in kernels, for one pixel or for a tile


@inline
def metres(value: float, units: Units) -> Any:
    """A depth pixel in float32 metres, or 0 if it is missing or out of range."""
    depth, (_, _, metres_per_unit) = np.float32(value), units
    return depth * metres_per_unit if measured(depth, units) else np.float32(0)


@kernel
def convert_to_metres(depth: np.ndarray, units: Units, out: np.ndarray) -> None:
    """`metres` of each pixel of a flat image."""
    for pixel in range(len(depth)):
        out[pixel] = metres(depth[pixel], units)
