"""Oriented boxes around planes and objects."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import allocating_stage, inline, kernel, stage
from rgbd_segmentation.geometry.ranks import count_below, project, ranked
from rgbd_segmentation.geometry.vectors import (
    Vector,
    across,
    along_axis,
    as_vector,
    cross,
    dot,
    length,
    mean_of,
    plus,
    rotated,
    scaled,
    store,
    unit,
)
from rgbd_segmentation.geometry.yaw import best_turn, directions, seen_along, turned, widen
from rgbd_segmentation.shapes.outlines import Border

_SPREAD = directions(96)
_NO_POINTS = np.zeros((0, 3))
_NOISE = 0.012  # share of the perimeter
_TRUSTED_TURN = math.radians(30)
_RAGGED_PIXELS = 3.5
_NOISE_BAND = 4.0  # standard deviations, across which a face's points lie
_TRIM = 0.002  # share of the points that may stick out of each face
THINNEST = 0.001  # metres; consumers refuse a box with no volume


class Box(NamedTuple):
    """`rotation` has the axes as columns, and `size` the full length along each."""

    center: np.ndarray
    rotation: np.ndarray
    size: np.ndarray


def plane_box(border: Border, survey: np.void, focal: float) -> Box:
    """The rectangle around a plane, with each side in the middle of its ragged edge."""
    rotation = lined_up(border.outline, survey["x_axis"], survey["z_axis"], _TRUSTED_TURN)
    center, size = _rectangle(border.samples, rotation, _RAGGED_PIXELS / focal)
    return Box(np.array(center), rotation, np.array(size))


def bounding_box(points: np.ndarray, rotation: np.ndarray, deviation: float) -> Box:
    """The box with these axes around points, whose depths have this deviation in metres."""
    center, size = _bounding_box(points, np.ascontiguousarray(rotation), deviation)
    return Box(np.array(center), rotation, np.array(size))


@allocating_stage
def _bounding_box(
    points: np.ndarray, rotation: np.ndarray, deviation: float
) -> tuple[Vector, Vector]:
    middle, size = bound(points, rotation, deviation, np.empty(len(points), np.float32))
    return rotated(middle, rotation), size


@stage
def _rectangle(points: np.ndarray, rotation: np.ndarray, angle: float) -> tuple[Vector, Vector]:
    """The centre and the size."""
    low_x, high_x = _ragged_sides(points, rotation, 0, angle)
    low_y, high_y = _ragged_sides(points, rotation, 1, angle)
    level = dot(as_vector(points[0]), as_vector(rotation[:, 2]))
    center = rotated(((low_x + high_x) / 2, (low_y + high_y) / 2, level), rotation)
    return center, (abs(high_x - low_x), abs(high_y - low_y), 0.0)


@inline
def _ragged_sides(
    points: np.ndarray, rotation: np.ndarray, axis: int, angle: float
) -> tuple[float, float]:
    along, normal = as_vector(rotation[:, axis]), as_vector(rotation[:, 2])
    low = -_ragged_side(points, scaled(along, -1.0), normal, angle)
    return low, _ragged_side(points, along, normal, angle)


@inline
def _ragged_side(points: np.ndarray, outward: Vector, normal: Vector, angle: float) -> float:
    """Along a direction, the mean of the points that are seen within an angle of the outermost."""
    outermost, edge = 0, -math.inf
    for row in range(len(points)):
        if dot(as_vector(points[row]), outward) > edge:
            outermost, edge = row, dot(as_vector(points[row]), outward)
    point = as_vector(points[outermost])
    band = angle * length(point) * math.hypot(edge / dot(point, normal), 1.0)
    total, count = 0.0, 0
    for row in range(len(points)):
        reach = dot(as_vector(points[row]), outward)
        total, count = total + reach * (reach >= edge - band), count + (reach >= edge - band)
    return total / count


@kernel
def bound(
    points: np.ndarray, rotation: np.ndarray, deviation: float, lengths: np.ndarray
) -> tuple[Vector, Vector]:
    """The middle and the size of `bounding_box`, along its own axes. `lengths` is room."""
    view, middle, size = unit(mean_of(points)), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    for axis in range(3):
        along = as_vector(rotation[:, axis])
        span = project(points, along, lengths)
        low, high = _faces(lengths, span, _NOISE_BAND * deviation * dot(view, along))
        side = max(high - low, THINNEST)
        middle = plus(middle, along_axis(axis, low + side / 2))
        size = plus(size, along_axis(axis, side))
    return middle, size


@inline
def _faces(lengths: np.ndarray, span: tuple[float, float], band: float) -> tuple[float, float]:
    """Where the coordinates along an axis begin and end.

    The face that looks at the camera has points on both sides of it, so it is put at the median
    of those in a band, which is negative if that face is the last.
    """
    first = int(_TRIM * len(lengths))
    last = len(lengths) - 1 - first
    low, high = ranked(lengths, span, first), ranked(lengths, span, last)
    if band == 0:
        return low, high
    in_band = count_below(lengths, (low if band > 0 else high) + band)
    face = ranked(lengths, span, min((in_band + (first if band > 0 else last)) // 2, last))
    return (face, high) if band > 0 else (low, face)


def principal_axes(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit rows from the longest axis to the shortest, and the variance along each."""
    _, directions, variances = cv2.PCACompute2(points, np.empty(0))
    return directions, variances.ravel()


def axes(x_axis: np.ndarray, z_axis: np.ndarray) -> np.ndarray:
    """The rotation with this unit z axis, and with x as near to `x_axis` as that allows."""
    return lined_up(_NO_POINTS, x_axis, z_axis)


def lined_up(
    points: np.ndarray, x_axis: np.ndarray, z_axis: np.ndarray, trusted: float = 0.0
) -> np.ndarray:
    """The rotation with this z axis that lines a box up with points, with x near `x_axis`.

    Halfway between two quarter turns, noise would flip a box that is found anew in every frame.
    If `trusted` is given, a turn of more radians than that fades out.
    """
    given = tuple(x_axis.tolist()), tuple(z_axis.tolist())
    return _lined_up(np.array(points, float, order="C"), *given, trusted)


@allocating_stage
def _lined_up(points: np.ndarray, x_axis: Vector, z_axis: Vector, trusted: float) -> np.ndarray:
    rotation = np.empty((3, 3))
    set_axes(rotation, x_axis, z_axis)
    if len(points):
        bounds, x_axis = np.empty((2, _SPREAD.shape[1]), np.float32), as_vector(rotation[:, 0])
        _measure_widths(points, x_axis, z_axis, bounds[0], bounds[1])
        turn = best_turn(bounds[1], _SPREAD, _NOISE)
        fade = (math.pi / 4 - abs(turn)) / (math.pi / 4 - trusted) if trusted else 1.0
        set_axes(rotation, turned(x_axis, z_axis, turn * min(fade, 1.0)), z_axis)
    return rotation


@inline
def set_axes(rotation: np.ndarray, x_axis: Vector, z_axis: Vector) -> None:
    """`axes`, in kernels."""
    if length(cross(x_axis, z_axis)) < 1e-6:
        x_axis = (1.0, 0.0, 0.0) if abs(z_axis[0]) < 0.7 else (0.0, 1.0, 0.0)
    x_axis = unit(across(x_axis, z_axis))
    store(rotation[:, 0], x_axis)
    store(rotation[:, 1], cross(z_axis, x_axis))
    store(rotation[:, 2], z_axis)


@inline
def _measure_widths(
    points: np.ndarray, x_axis: Vector, z_axis: Vector, low: np.ndarray, high: np.ndarray
) -> None:
    """Along each direction of the spread. They are left in `high`."""
    for i in range(len(low)):
        low[i], high[i] = math.inf, -math.inf
    for row in range(len(points)):
        widen(low, high, _SPREAD, *seen_along(as_vector(points[row]), x_axis, z_axis))
    for i in range(len(low)):
        high[i] -= low[i]
