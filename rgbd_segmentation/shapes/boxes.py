"""Oriented boxes around planes and objects."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import kernel
from rgbd_segmentation.geometry.vectors import Vector, as_vector, cross, length, store
from rgbd_segmentation.geometry.yaw import best_turn, directions, turned, widen
from rgbd_segmentation.shapes.outlines import Border

_SPREAD = directions(96)
_NOISE = 0.012  # share of the perimeter
_TRUSTED_TURN = math.radians(30)
_RAGGED_PIXELS = 3.5
_CORE = 0.1  # Strays are sought only among this share of the points, at each end of each axis.
_GAP = 0.012  # share of the distance; what lies past so wide a gap is a stray
_SUPPORT_NOISE = 0.005  # share of the distance
_NOISE_BAND = 0.005  # in inverse depth, 1/m: about four standard deviations
_TRIM = 0.002  # share of the points that may stick out of each face
_THINNEST = 0.001  # metres; consumers refuse a box with no volume


class Box(NamedTuple):
    """`rotation` has the axes as columns, and `size` the full length along each."""

    center: np.ndarray
    rotation: np.ndarray
    size: np.ndarray


def plane_box(border: Border, track: np.void, focal: float) -> Box:
    """The rectangle around a plane, with each side in the middle of its ragged edge."""
    rotation = _lined_up(border.outline, track)
    local = border.samples @ rotation
    low_x, high_x, low_y, high_y = (
        _ragged_side(local, axis, sign, _RAGGED_PIXELS / focal)
        for axis in (0, 1)
        for sign in (-1, 1)
    )
    center = rotation @ ((low_x + high_x) / 2, (low_y + high_y) / 2, local[0, 2])
    return Box(center, rotation, np.array([abs(high_x - low_x), abs(high_y - low_y), 0.0]))


def object_box(points: np.ndarray, track: np.void, support_offset: float | None) -> Box:
    """The box around an object's points but for strays, reaching down to its support if any.

    The support's normal is the track's z axis.
    """
    if not len(points):
        return Box(track["centroid"].copy(), _lined_up(points, track), np.full(3, _THINNEST))
    distance = float(points[:, 2].sum()) / len(points)
    if support_offset is not None:
        is_raised = points @ track["z_axis"] > _SUPPORT_NOISE * distance - support_offset
        # A card is as low as the support's own points; of anything taller, those are strays.
        if np.count_nonzero(is_raised) > len(points) / 2:
            points = points.compress(is_raised, axis=0)
    points = _without_strays(points, _GAP * distance)
    rotation = _lined_up(points, track)
    ordered = (rotation.T @ points.T).astype(np.float32)
    ordered.sort()
    low, high = np.array([_faces(values, _NOISE_BAND * distance) for values in ordered]).T
    if support_offset is not None:
        low[2] = -support_offset
    size = np.maximum(high - low, _THINNEST)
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
def _faces(ordered: np.ndarray, noise: float) -> tuple[float, float]:
    """Where the sorted coordinates along an axis begin and end.

    The face that looks at the camera has points on both sides of it, so it is put at the median
    of those in a band: `noise` times their mean coordinate.
    """
    total = 0.0
    for i in range(len(ordered)):
        total += ordered[i]
    band = noise * total / len(ordered)
    first = past_first = int(_TRIM * len(ordered))
    last = before_last = len(ordered) - 1 - first
    while past_first < len(ordered) and ordered[past_first] < ordered[first] + band:
        past_first += 1
    while before_last >= 0 and ordered[before_last] > ordered[last] + band:
        before_last -= 1
    return ordered[(first + past_first) // 2], ordered[(last + before_last + 1) // 2]


def _without_strays(points: np.ndarray, gap: float) -> np.ndarray:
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


def _lined_up(points: np.ndarray, track: np.void) -> np.ndarray:
    rotation = np.empty((3, 3))
    x_axis, z_axis = tuple(track["x_axis"].tolist()), tuple(track["z_axis"].tolist())
    bounds = np.empty((2, _SPREAD.shape[1]), np.float32)
    _line_up(np.array(points, float, order="C"), x_axis, z_axis, bounds, rotation)
    return rotation


@kernel
def _line_up(
    points: np.ndarray, x_axis: Vector, z_axis: Vector, bounds: np.ndarray, rotation: np.ndarray
) -> None:
    low, high = bounds[0], bounds[1]
    for i in range(len(low)):
        low[i], high[i] = math.inf, -math.inf
    for row in range(len(points)):
        widen(low, high, _SPREAD, as_vector(points[row]), x_axis, z_axis)
    widths = high
    for i in range(len(low)):
        widths[i] -= low[i]
    turn = best_turn(widths, _SPREAD, _NOISE)
    # Halfway between two quarter turns, noise would flip the box. Fade out before that.
    fade = (math.pi / 4 - abs(turn)) / (math.pi / 4 - _TRUSTED_TURN)
    x_axis = turned(x_axis, z_axis, turn * min(fade, 1.0))
    store(rotation[:, 0], x_axis)
    store(rotation[:, 1], cross(z_axis, x_axis))
    store(rotation[:, 2], z_axis)
