"""Whether neighbouring pixels are of one surface, or a jump edge or a flying pixel parts them."""

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.sensor.noise import Noise, pixel_deviation

_DEVIATIONS = 7.0  # of one pixel; a Kinect's quantised depth steps by up to six of them
_STEEPEST = 5.0  # depth over width: a surface seen at 11 degrees


def steepest_slope(camera: Camera) -> float:
    """The most that a surface's depth changes from pixel to pixel, as a share of it."""
    return _STEEPEST / min(abs(camera.fx), abs(camera.fy))


@inline
def jump_limit(noise: Noise, z: float, slope: float) -> float:
    """The metres by which a neighbour of a pixel at depth z may differ, and be of its surface."""
    return _DEVIATIONS * pixel_deviation(noise, z) + slope * z


@inline
def is_solid(depth: np.ndarray, row: int, column: int, limit: float) -> bool:
    """Whether a pixel off the image's edge has neighbours both ways, within its `jump_limit`.

    `depth` is in metres, and 0 for none.
    """
    z = depth[row, column]
    for down, right in ((0, 1), (1, 0)):
        before, after = depth[row - down, column - right], depth[row + down, column + right]
        if max(abs(z - (before or after)), abs(z - (after or before))) >= min(limit, z):
            return False
    return True
