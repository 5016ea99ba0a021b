"""What each plane is: floor, support, wall, ceiling, other or unknown.

Every test is easier for a plane that passed it in the last frame, so that kinds do not flicker.
"""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel, stage
from rgbd_segmentation.geometry.vectors import Vector, as_vector, dot, length
from rgbd_segmentation.scene.ground import floor_tolerance
from rgbd_segmentation.scene.names import KINDS
from rgbd_segmentation.scene.up import LOWEST_ROOM, PARALLEL

UNKNOWN, FLOOR, SUPPORT, WALL, CEILING, OTHER = range(len(KINDS))
NO_FLOOR = -1

_TILT_TO_JOIN, _TILT_TO_STAY = math.radians(10), math.radians(20)
# A small plane's normal wanders, so it must look like a kind for several frames to join it.
_SMALL, _FRAMES_TO_JOIN = 100, 5  # samples, of about 3000 in the image
# Square metres in view.
_WALL_AREA = 0.5
_CEILING_AREA = 1.0
_FLOOR_AREA, _FLOOR_AREA_BY_WALL, _LONG_FLOOR_AREA = 3.0, 2.0, 1.0
_FURNITURE_AREA = 0.15
# Metres.
_FLOOR_SPAN = 3.0
_FURNITURE_HEIGHT = 0.55
_WELL_BELOW = 0.15
_SAME_WALL = 0.05
_SAME_CAMERA_HEIGHT = 0.08
_LEEWAY = 1.3  # on the height of a plane that was floor
# Pixels below a floor, as a share of its own, that pass for reflections.
_BELOW_TO_JOIN, _BELOW_TO_STAY = 0.02, 0.1


@stage
def classify(
    tracks: np.ndarray,
    offsets: np.ndarray,
    pixel_counts: np.ndarray,
    up: Vector,
    height: float,
    is_stated: bool,
) -> int:
    """Update each track's kind, and return the row of the floor's largest piece, or `NO_FLOOR`.

    `height` is the camera's above the floor: stated by the user, or last seen, or NaN.
    """
    for row in range(len(tracks)):
        track = tracks[row]
        kind = _kind_by_slope(tracks, offsets, row, up) if length(up) else UNKNOWN
        is_joining = track.kind == OTHER and kind not in (OTHER, UNKNOWN) and track.samples < _SMALL
        track.frames_joining = track.frames_joining + 1 if is_joining else 0
        if not is_joining or track.frames_joining >= _FRAMES_TO_JOIN:
            track.kind = kind
    floor = _find_floor(tracks, offsets, pixel_counts, height, is_stated)
    for row in range(len(tracks)):
        track = tracks[row]
        if _is_level(track):
            is_floor = floor != NO_FLOOR and _is_piece_of(tracks, offsets, row, floor)
            track.kind = FLOOR if is_floor else SUPPORT
        elif track.kind == CEILING and offsets[row] + height < LOWEST_ROOM:
            track.kind = OTHER
    return floor


@inline
def _kind_by_slope(tracks: np.ndarray, offsets: np.ndarray, row: int, up: Vector) -> int:
    track = tracks[row]
    was, rise = track.kind, dot(as_vector(track.z_axis), up)
    tilt = _TILT_TO_JOIN if was in (UNKNOWN, OTHER) else _TILT_TO_STAY
    area = track.area / offsets[row]
    if rise > math.cos(tilt):
        return FLOOR if was == FLOOR else SUPPORT
    if -rise > math.cos(tilt) and (was == CEILING or area > _CEILING_AREA):
        return CEILING
    if abs(rise) < math.sin(tilt) and (
        was == WALL or area > _WALL_AREA or _lies_in_wall(tracks, offsets, row)
    ):
        return WALL
    return OTHER


@inline
def _lies_in_wall(tracks: np.ndarray, offsets: np.ndarray, row: int) -> bool:
    for wall in range(row):
        is_in_line = abs(_rise(tracks, offsets, row, wall)) < _SAME_WALL
        if tracks[wall].kind == WALL and _is_parallel(tracks, row, wall) and is_in_line:
            return True
    return False


@kernel
def _find_floor(
    tracks: np.ndarray,
    offsets: np.ndarray,
    pixel_counts: np.ndarray,
    height: float,
    is_stated: bool,
) -> int:
    """The largest level plane with nothing below it, given a reason to think it is no table."""
    for row in range(len(tracks)):
        is_known = abs(offsets[row] - height) < _SAME_CAMERA_HEIGHT
        if not _is_level(tracks[row]) or (is_stated and not is_known):
            continue
        pixels, pixels_below = 0, 0
        for other in range(len(tracks)):
            is_drop = -_rise(tracks, offsets, other, row) > _WELL_BELOW
            if _is_below(tracks, offsets, other, row) and not (is_stated and is_drop):
                pixels_below += pixel_counts[other]
            elif _is_piece_of(tracks, offsets, other, row):
                pixels += pixel_counts[other]
        if pixels_below <= pixels * (_BELOW_TO_STAY if is_known else _BELOW_TO_JOIN):
            return row if is_known or _is_no_table(tracks, offsets, row) else NO_FLOOR
    return NO_FLOOR


@inline
def _is_no_table(tracks: np.ndarray, offsets: np.ndarray, row: int) -> bool:
    """Whether a level is too wide for furniture, or has furniture standing above it."""
    area, span, furniture_area, has_wall = 0.0, 0.0, 0.0, False
    for other in range(len(tracks)):
        track = tracks[other]
        has_wall |= track.kind == WALL
        if _is_piece_of(tracks, offsets, other, row):
            area, span = area + track.area / offsets[other], max(span, track.span)
        elif track.kind == SUPPORT and _rise(tracks, offsets, other, row) > _FURNITURE_HEIGHT:
            furniture_area += track.area / offsets[other]
    is_wide = area > (_FLOOR_AREA_BY_WALL if has_wall else _FLOOR_AREA)
    is_long = span > _FLOOR_SPAN and area > _LONG_FLOOR_AREA
    return is_wide or is_long or furniture_area > _FURNITURE_AREA


@kernel
def _is_piece_of(tracks: np.ndarray, offsets: np.ndarray, row: int, level: int) -> bool:
    track = tracks[row]
    if not _is_level(track):
        return False
    tolerance = floor_tolerance(track.centroid[2], offsets[level])
    tolerance *= _LEEWAY if track.kind == FLOOR else 1.0
    rise = _rise(tracks, offsets, row, level)
    return row == level or -_WELL_BELOW < rise < tolerance


@inline
def _is_below(tracks: np.ndarray, offsets: np.ndarray, row: int, level: int) -> bool:
    drop = -_rise(tracks, offsets, row, level)
    tolerance = floor_tolerance(tracks[row].centroid[2], offsets[level])
    if drop > _WELL_BELOW + tolerance:
        return True
    # Across a step, each plane agrees that the other is off its level. Across a warp they do not.
    is_step = min(drop, _rise(tracks, offsets, level, row)) > tolerance
    return is_step and _is_parallel(tracks, row, level)


@inline
def _is_level(track: np.record) -> bool:
    return track.kind in (FLOOR, SUPPORT)


@inline
def _is_parallel(tracks: np.ndarray, row: int, other: int) -> bool:
    return dot(as_vector(tracks[row].z_axis), as_vector(tracks[other].z_axis)) > PARALLEL


@inline
def _rise(tracks: np.ndarray, offsets: np.ndarray, row: int, base: int) -> float:
    """How far one plane's centroid is in front of another plane; 0 if it is too small to tell."""
    if tracks[row].samples == 0:
        return 0.0
    return dot(as_vector(tracks[row].centroid), as_vector(tracks[base].z_axis)) + offsets[base]
