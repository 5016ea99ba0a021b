"""Oriented boxes around planes and objects."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import kernel
from rgbd_segmentation.geometry.vectors import Vector, across, as_vector, cross, length, store, unit
from rgbd_segmentation.geometry.yaw import best_turn, directions, turned, widen
from rgbd_segmentation.shapes.outlines import Border

_SPREAD = directions(96)
_NO_POINTS = np.zeros((0, 3))
_NOISE = 0.012  # share of the perimeter
_TRUSTED_TURN = math.radians(30)
_RAGGED_PIXELS = 3.5
_CORE = 0.1  # Strays are sought only among this share of the points, at each end of each axis.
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
    local = border.samples @ rotation
    low_x, high_x, low_y, high_y = (
        _ragged_side(local, axis, sign, _RAGGED_PIXELS / focal)
        for axis in (0, 1)
        for sign in (-1, 1)
    )
    center = rotation @ ((low_x + high_x) / 2, (low_y + high_y) / 2, local[0, 2])
    return Box(center, rotation, np.array([abs(high_x - low_x), abs(high_y - low_y), 0.0]))


def bounding_box(points: np.ndarray, rotation: np.ndarray, deviation: float) -> Box:
    """The box with these axes around points, whose depths have this deviation in metres."""
    ordered = np.sort(rotation.T @ points.T)
    view = ordered[:, len(points) // 2]
    bands = _NOISE_BAND * deviation * view / max(np.linalg.norm(view), THINNEST)
    low, high = np.array([_faces(*each) for each in zip(ordered, bands, strict=True)]).T
    size = np.maximum(high - low, THINNEST)
    return Box(rotation @ (low + size / 2), rotation, size)


@kernel
def _ragged_side(local: np.ndarray, axis: int, sign: int, angle: float) -> float:
    """Along an axis, the mean of the points that are seen within an angle of the outermost."""
    outermost = 0
    for row in range(len(local)):
        if sign * local[row, axis] > sign * local[outermost, axis]:
            outermost = row
    edge, point = local[outermost, axis], as_vector(local[outermost])
    band = angle * length(point) * math.hypot(edge / point[2], 1.0)
    total, count = 0.0, 0
    for row in range(len(local)):
        if abs(local[row, axis] - edge) <= band:
            total, count = total + local[row, axis], count + 1
    return total / count


@kernel
def _faces(ordered: np.ndarray, band: float) -> tuple[float, float]:
    """Where the sorted coordinates along an axis begin and end.

    The face that looks at the camera has points on both sides of it, so it is put at the median
    of those in a band, which is negative if that face is the last.
    """
    first = past_first = int(_TRIM * len(ordered))
    last = before_last = len(ordered) - 1 - first
    while past_first < len(ordered) and ordered[past_first] < ordered[first] + band:
        past_first += 1
    while before_last >= 0 and ordered[before_last] > ordered[last] + band:
        before_last -= 1
    return ordered[(first + past_first) // 2], ordered[(last + before_last + 1) // 2]


def without_strays(points: np.ndarray, gap: float) -> np.ndarray:
    """The points but for the few that lie past a gap of so many metres."""
    coordinates = np.array(points.T, np.float32, order="C")
    ordered = np.sort(coordinates)
    is_gap = ordered[:, 1:] - ordered[:, :-1] > gap
    if not is_gap.any():
        return points
    core = int(_CORE * len(points))
    is_kept = np.ones(len(points), bool)
    for axis, cut in np.argwhere(is_gap).tolist():
        if cut < core:
            is_kept &= coordinates[axis] > ordered[axis, cut]
        elif cut >= len(points) - 1 - core:
            is_kept &= coordinates[axis] <= ordered[axis, cut]
    return points.compress(is_kept, axis=0)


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
    rotation = np.empty((3, 3))
    given = tuple(x_axis.tolist()), tuple(z_axis.tolist())
    bounds = np.empty((2, _SPREAD.shape[1]), np.float32)
    _line_up(np.array(points, float, order="C"), *given, trusted, bounds, rotation)
    return rotation


@kernel
def _line_up(
    points: np.ndarray,
    x_axis: Vector,
    z_axis: Vector,
    trusted: float,
    bounds: np.ndarray,
    rotation: np.ndarray,
) -> None:
    if length(cross(x_axis, z_axis)) < 1e-6:
        x_axis = (1.0, 0.0, 0.0) if abs(z_axis[0]) < 0.7 else (0.0, 1.0, 0.0)
    x_axis = unit(across(x_axis, z_axis))
    low, high = bounds[0], bounds[1]
    for i in range(len(low)):
        low[i], high[i] = math.inf, -math.inf
    for row in range(len(points)):
        widen(low, high, _SPREAD, as_vector(points[row]), x_axis, z_axis)
    widths = high
    for i in range(len(low)):
        widths[i] -= low[i]
    turn = best_turn(widths, _SPREAD, _NOISE)
    fade = (math.pi / 4 - abs(turn)) / (math.pi / 4 - trusted) if trusted else 1.0
    x_axis = turned(x_axis, z_axis, turn * min(fade, 1.0))
    store(rotation[:, 0], x_axis)
    store(rotation[:, 1], cross(z_axis, x_axis))
    store(rotation[:, 2], z_axis)
