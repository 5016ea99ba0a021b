"""A frame's planes as the scene's kernels read them, and how they lie to one another."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.geometry.vectors import Vector, as_vector, dot
from rgbd_segmentation.sensor.noise import Noise, level_deviation

NOWHERE = (0.0, 0.0, 0.0)
PARALLEL = math.cos(math.radians(10))
SQUARE = math.sin(math.radians(10))
# Metres by which a stated camera height may be wrong. Any more, and a low step would pass for it.
HEIGHT_SLACK = 0.045
_LEAST_THING = 0.004  # of the planes' pixels; noise rounds corners off into smaller ones
_WARP = 0.0015  # 1/m; the smooth error of a Kinect, which the measured noise leaves out
_LYING = 0.3  # metres; the top of a thing that is lower may be all that is seen of it

# What is carried from frame to frame.
BELIEF = np.dtype(
    [
        ("up", "f8", 3),  # a unit vector, or NOWHERE
        ("odds", "f8"),  # the best that it has had against any other direction
        ("rival", "f8", 3),  # the next best direction
        ("rival_evidence", "f8"),
        ("tilt", "f8", 3),  # from a given up to the normal of the last large floor
        ("height", "f8"),  # the camera's above the ground when that was last seen, or NaN
        ("height_error", "f8"),  # by which the floor has been measured lower than stated
        ("is_furnished", "?"),  # whether things have been seen on the floor, or up was given
        ("is_measured", "?"),  # whether a floor has been seen at the stated height
    ],
    align=True,
)


class Planes(NamedTuple):
    """N planes, largest first."""

    surveys: np.ndarray  # a SURVEY for each
    offsets: np.ndarray
    pixel_counts: np.ndarray
    pixels: int  # of them all
    noise: Noise


@inline
def normal_of(planes: Planes, row: int) -> Vector:
    return as_vector(planes.surveys[row].z_axis)


@inline
def area_of(planes: Planes, row: int) -> float:
    """The square metres that are in view."""
    return planes.surveys[row].area / planes.offsets[row]


@inline
def rise_above(planes: Planes, row: int, base: int) -> float:
    """How far one plane's centroid is in front of another plane; 0 if it is too small to tell."""
    survey = planes.surveys[row]
    if survey.samples == 0:
        return 0.0
    return dot(as_vector(survey.centroid), normal_of(planes, base)) + planes.offsets[base]


@inline
def is_at_height(planes: Planes, row: int, stated_height: float) -> bool:
    """Whether the camera is about as far from a plane as it is said to be from the floor."""
    return stated_height > 0 and abs(planes.offsets[row] - stated_height) < HEIGHT_SLACK


@inline
def things_on(planes: Planes, base: int) -> int:
    """The number of planes that stand or lie on one, and are no sides of the room."""
    count = 0
    for row in range(len(planes.offsets)):
        survey, rise = planes.surveys[row], rise_above(planes, row, base)
        cosine = dot(normal_of(planes, row), normal_of(planes, base))
        if planes.pixel_counts[row] < _LEAST_THING * planes.pixels:
            break
        if cosine > PARALLEL:
            count += rise < _LYING and _is_off(planes, row, base, rise)
        elif abs(cosine) < 0.5 and 0 < rise < 0.6 * survey.span:
            hides = False
            for other in range(len(planes.offsets)):
                hides |= _is_off(planes, other, row, -rise_above(planes, other, row) / 2)
            count += hides
    return count


@inline
def _is_off(planes: Planes, row: int, base: int, distance: float) -> bool:
    """Whether noise cannot put a plane's centroid this far from another plane."""
    z = planes.surveys[row].centroid[2]
    return distance > 0.02 and distance > 4 * height_deviation(
        planes.noise, z, planes.offsets[base]
    )


@inline
def height_deviation(noise: Noise, z: float, camera_height: float) -> float:
    """One standard deviation of the height measured for 8x8 pixels of floor at depth z > 0."""
    return math.sqrt((level_deviation(noise, z) / z) ** 2 + (_WARP * z) ** 2) * camera_height
