"""What each plane is: floor, support, wall, ceiling, other or unknown.

Every test is easier for a plane that passed it in the last frame, so that kinds do not flicker.
"""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.geometry.vectors import Vector, dot, length
from rgbd_segmentation.scene.levels import (
    PARALLEL,
    Planes,
    area_of,
    height_deviation,
    normal_of,
    rise_above,
)
from rgbd_segmentation.scene.names import KINDS
from rgbd_segmentation.scene.up import LOWEST_ROOM

UNKNOWN, FLOOR, SUPPORT, WALL, CEILING, OTHER = range(len(KINDS))
NO_FLOOR = -1

_TILT_TO_JOIN, _TILT_TO_STAY = math.radians(10), math.radians(20)
# A small plane's normal wanders, so it must look like a kind for several frames to join it.
_SMALL, _FRAMES_TO_JOIN = 100, 5  # samples, of about 3000 in the image
_WALL_AREA, _CEILING_AREA = 0.5, 1.0  # square metres in view
_SAME_WALL = 0.05  # metres
# A piece of floor lies within these deviations of the noise, or within the least rise in metres.
_ABOVE, _BELOW, _LEAST_RISE = 3.0, 8.0, 0.018
_LEEWAY = 1.3  # on that, for a plane that was floor


@inline
def classify_by_slope(planes: Planes, up: Vector) -> None:
    """Update each survey's kind. Level planes are told apart later, by `name_floor`."""
    for row in range(len(planes.offsets)):
        survey = planes.surveys[row]
        kind = _kind_by_slope(planes, row, up) if length(up) else UNKNOWN
        is_joining = (
            survey.kind == OTHER and kind not in (OTHER, UNKNOWN) and survey.samples < _SMALL
        )
        survey.frames_joining = survey.frames_joining + 1 if is_joining else 0
        if not is_joining or survey.frames_joining >= _FRAMES_TO_JOIN:
            survey.kind = kind


@inline
def name_floor(planes: Planes, floor: int, camera_height: float) -> None:
    """Name the pieces of the plane in row `floor`, if any. `camera_height` may be NaN."""
    for row in range(len(planes.offsets)):
        survey = planes.surveys[row]
        if floor != NO_FLOOR and _is_piece_of(planes, row, floor):
            survey.kind = FLOOR
        elif survey.kind == FLOOR:
            survey.kind = SUPPORT
        elif survey.kind == CEILING and planes.offsets[row] + camera_height < LOWEST_ROOM:
            survey.kind = OTHER


@inline
def is_level(survey: np.record) -> bool:
    return survey.kind in (FLOOR, SUPPORT)


@inline
def _kind_by_slope(planes: Planes, row: int, up: Vector) -> int:
    was, rise = planes.surveys[row].kind, dot(normal_of(planes, row), up)
    tilt = _TILT_TO_JOIN if was in (UNKNOWN, OTHER) else _TILT_TO_STAY
    area = area_of(planes, row)
    if rise > math.cos(tilt):
        return FLOOR if was == FLOOR else SUPPORT
    if -rise > math.cos(tilt) and (was == CEILING or area > _CEILING_AREA):
        return CEILING
    if abs(rise) < math.sin(tilt) and (
        was == WALL or area > _WALL_AREA or _lies_in_wall(planes, row)
    ):
        return WALL
    return OTHER


@inline
def _lies_in_wall(planes: Planes, row: int) -> bool:
    for wall in range(row):
        is_parallel = dot(normal_of(planes, row), normal_of(planes, wall)) > PARALLEL
        is_in_line = abs(rise_above(planes, row, wall)) < _SAME_WALL
        if planes.surveys[wall].kind == WALL and is_parallel and is_in_line:
            return True
    return False


@inline
def _is_piece_of(planes: Planes, row: int, floor: int) -> bool:
    survey = planes.surveys[row]
    if row == floor or survey.samples == 0:
        return row == floor
    # Noise tips small pieces of a far floor well past level.
    is_flat = dot(normal_of(planes, row), normal_of(planes, floor)) > math.cos(2 * _TILT_TO_STAY)
    rise = rise_above(planes, row, floor) / (_LEEWAY if survey.kind == FLOOR else 1.0)
    deviation = height_deviation(planes.noise, survey.centroid[2], planes.offsets[floor])
    return is_flat and abs(rise) < max((_ABOVE if rise > 0 else _BELOW) * deviation, _LEAST_RISE)
