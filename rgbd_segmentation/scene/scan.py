"""The ground and the obstacles as a laser at the robot's base would see them."""

import math

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import kernel

BEARINGS = 720  # in a full circle, so that any mount and any turn of a head fits
STEP = 2 * math.pi / BEARINGS
FIRST_BEARING = -math.pi

_FREE = np.finfo(np.float32).max  # Ground was seen. It sorts between obstacles and the unseen.
_UNSEEN = np.inf
_LEAST_REACH = 0.5  # of the farthest ground; a wide image's corners reach 1.4 times its middle
# About z. It puts the first bearing at OpenCV's angle of zero.
_HALF_TURN = np.array([[-1], [-1], [1]], np.float32)


def scan(
    ground: np.ndarray, obstacles: np.ndarray, mount: np.ndarray, robot_height: float
) -> np.ndarray:
    """The distance to the nearest obstacle at each bearing, as `BEARINGS` float32 metres.

    The points are Nx3 float32, and `mount` is the 4x4 transform from their frame to the base's.
    As in REP 117, a bearing with only ground is infinite, and one that was not seen is NaN.
    """
    ranges = np.full(BEARINGS, _UNSEEN, np.float32)
    to_base = mount[:3].astype(np.float32)
    ranges[_is_open(ground, to_base)] = _FREE
    _keep_nearest(ranges, *_polar(obstacles, to_base), robot_height)
    # Thinned points can miss a bearing, through which a costmap would then clear a wall.
    ring = np.concatenate([ranges[-1:], ranges, ranges[:1]])
    ranges = np.minimum(ranges, np.maximum(ring[:-2], ring[2:]))
    ranges[ranges == _UNSEEN] = np.nan
    ranges[ranges == _FREE] = np.inf
    return ranges


def _is_open(ground: np.ndarray, to_base: np.ndarray) -> np.ndarray:
    """The bearings along which the ground is seen about as far as the camera sees it at all.

    At the edge of the view, a bearing only cuts a corner of the ground, and may end at a wall.
    """
    indices, distances, heights = _polar(ground, to_base)
    negated = np.zeros(BEARINGS, np.float32)
    _keep_nearest(negated, indices, -distances, heights, math.inf)
    return negated < _LEAST_REACH * negated.min()


def _polar(points: np.ndarray, to_base: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's index among the bearings, its distance over the floor, and its height."""
    if not len(points):  # OpenCV returns None for these.
        return np.zeros(0, np.intp), np.zeros(0, np.float32), np.zeros(0, np.float32)
    x, y, heights = cv2.split(cv2.transform(points[None], to_base * _HALF_TURN))
    distances, angles = cv2.cartToPolar(x, y)
    indices = (angles[0] * np.float32(1 / STEP) + np.float32(0.5)).astype(np.intp)
    indices[indices == BEARINGS] = 0
    return indices, distances[0], heights[0]


@kernel
def _keep_nearest(
    ranges: np.ndarray,
    indices: np.ndarray,
    distances: np.ndarray,
    heights: np.ndarray,
    robot_height: float,
) -> None:
    for point in range(len(indices)):
        if heights[point] <= robot_height:
            ranges[indices[point]] = min(ranges[indices[point]], distances[point])
