"""Which depth is valid, and what it is in metres."""

import math
from typing import Any, Protocol

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.tiles import Mask, Tile

# Neighbouring pixels on one surface differ by less than the sensor's noise plus a steep slope.
_NOISE_STEP = 0.009  # in inverse depth, 1/m
_STEEPEST = 5.0  # depth over width

Units = tuple[np.float32, np.float32, np.float32]


class HasUnits(Protocol):
    """A frame's range of valid depth, in the image's own units."""

    nearest: np.float32
    farthest: np.float32
    metres_per_unit: float


def depth_units(frame: HasUnits) -> Units:
    """What `metres` needs to know of a frame."""
    return frame.nearest, frame.farthest, np.float32(frame.metres_per_unit)


def steepest_slope(camera: Camera) -> float:
    """The most that a surface's depth changes from pixel to pixel, as a share of it."""
    return _STEEPEST / min(camera.fx, abs(camera.fy))


def grid_step(camera: Camera, samples: int) -> int:
    """The spacing in pixels of a square grid of about this many samples."""
    return max(round(math.sqrt(camera.width * camera.height / samples)), 1)


@inline
def metres(value: float, units: Units) -> Any:
    """A depth pixel in float32 metres, or 0 if it is missing or out of range."""
    nearest, farthest, metres_per_unit = units
    depth = np.float32(value)
    return depth * metres_per_unit if (nearest <= depth) & (depth <= farthest) else np.float32(0)


@inline
def measured(depth: Tile, units: Units) -> Mask:
    """A tile's pixels whose depth, in the image's own unit, is within range."""
    nearest, farthest, _ = units
    return (depth >= nearest) & (depth <= farthest)


@inline
def is_joined(z: float, other: float, slope: float) -> bool:
    """Whether two neighbouring depths are of one surface. Never so if `other` is 0."""
    return abs(z - other) < z * (_NOISE_STEP * other + slope)


@inline
def is_solid(
    depth: np.ndarray, units: Units, row: int, column: int, z: float, slope: float
) -> bool:
    """Whether a pixel off the image's edge has neighbours both ways, and flies off none."""
    for down, right in ((0, 1), (1, 0)):
        before = metres(depth[row - down, column - right], units)
        after = metres(depth[row + down, column + right], units)
        if not (is_joined(z, before or after, slope) and is_joined(z, after or before, slope)):
            return False
    return True
