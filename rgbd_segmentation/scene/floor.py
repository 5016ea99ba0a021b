"""Which plane is the floor, and whether the robot stands on it."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.geometry.vectors import Vector, as_vector, dot, length
from rgbd_segmentation.scene.kinds import NO_FLOOR, WALL, is_level
from rgbd_segmentation.scene.levels import (
    HEIGHT_SLACK,
    Planes,
    area_of,
    height_deviation,
    normal_of,
    rise_above,
    things_on,
)
from rgbd_segmentation.scene.survey import Lattice
from rgbd_segmentation.scene.underfoot import FEW_SAMPLES, NONE, Floor, near_part, ray_of
from rgbd_segmentation.sensor.depth import metres

_LEAST_SHARE = 0.01  # of the planes' pixels
_LEVEL = math.cos(math.radians(12))  # the floor is no further from up
_SAME_UP = math.radians(2)
# Metres.
_SAME_LEVEL = 0.03  # the floor moves less between frames, and the lowest obstacle is higher
_CARRIED_SLACK = 0.08  # the drift of a height that is carried while the floor is out of view
_KERB = 0.15  # what stands higher above its surroundings may be furniture
_FURNITURE_HEIGHT = 0.55
_HIGH_CAMERA = 1.15  # a camera is seldom this far above a desk or a bed
_FLOOR_SPAN = _HIGHEST_ROOM = 3.0
_LOW_CAMERA = 0.7  # a camera is seldom this near a ceiling
# Square metres in view. A double bed has 3.2.
_FLOOR_AREA, _FLOOR_AREA_FROM_HIGH, _LONG_FLOOR_AREA = 3.3, 2.0, 1.0
_FURNITURE_AREA = 0.15

_DEVIATIONS = 8.0  # of the noise; glossy floors seem to sink by up to this
_STRAYS = 12  # samples below a floor, of about 3000, that pass for mismatches; 6 if on planes
_UNDERFOOT = 0.03  # the sine of a ray's dip is within this of the steepest ray's


class _Census(NamedTuple):
    """Counts of samples, by how they lie to a level."""

    far_below: int
    underfoot_on: int
    underfoot_above: int  # on another level, as is the next
    underfoot_below: int


@inline
def floor_at_height(
    belief: np.record, planes: Planes, lattice: Lattice, stated_height: float, expected: Floor
) -> Floor:
    """The level plane that best fits the stated height."""
    up, best, best_score = as_vector(belief.up), NONE, 0.0
    slack = _SAME_LEVEL if belief.is_measured else HEIGHT_SLACK
    for row in range(len(planes.offsets)):
        share = planes.pixel_counts[row] / planes.pixels
        if share < _LEAST_SHARE or dot(normal_of(planes, row), up) < _LEVEL:
            continue
        floor = near_part(planes, lattice, row, expected)
        tilt, error = math.acos(min(dot(floor.normal, up), 1.0)), floor.offset - stated_height
        if tilt < _SAME_UP and planes.surveys[row].samples >= FEW_SAMPLES:
            # A far piece of floor tells its own height better than that under the camera.
            there = -dot(as_vector(planes.surveys[row].centroid), up) - stated_height
            error = there if abs(there) < abs(error) else error
        misfit = min(abs(error), abs(error - belief.height_error)) / slack
        score = share * math.exp(-2 * misfit**2) / (1 + tilt / _SAME_UP)
        if misfit < 1 and score > best_score:
            best, best_score = floor, score
    if best.row != NO_FLOOR:
        error = min(max(best.offset - stated_height, -HEIGHT_SLACK), HEIGHT_SLACK)
        belief.height_error += (error - belief.height_error) * (0.02 if belief.is_measured else 1)
        belief.is_measured = True
    return best


@inline
def floor_from_scene(belief: np.record, planes: Planes, lattice: Lattice) -> tuple[int, bool]:
    """The row of a level that is no furniture, or `NO_FLOOR`, and whether the robot is on it.

    The floor beyond a desk looks just like the floor at the foot of a loading dock.
    """
    beyond = NO_FLOOR
    for row in range(len(planes.offsets)):
        is_large = planes.pixel_counts[row] > _LEAST_SHARE * planes.pixels
        if not (is_large and is_level(planes.surveys[row])):
            continue
        is_known = abs(planes.offsets[row] - belief.height) < _CARRIED_SLACK
        if not (is_known or _is_no_furniture(planes, row)):
            continue
        census = _take_census(planes, lattice, row)
        if census.far_below > _STRAYS:
            continue
        is_same = abs(planes.offsets[row] - belief.height) < _SAME_LEVEL
        on = census.underfoot_on
        if is_same or (3 * on >= census.underfoot_above and on >= 3 * census.underfoot_below):
            return row, True
        beyond = row if beyond == NO_FLOOR else beyond
    return beyond, False


@inline
def is_no_wall(belief: np.record, planes: Planes, floor: int) -> bool:
    """Whether a floor is more than an empty corner, which a turned camera sees overhead too."""
    belief.is_furnished = belief.is_furnished or things_on(planes, floor) > 0
    is_wide = planes.surveys[floor].breadth > _HIGHEST_ROOM * (
        1 if planes.offsets[floor] < _LOW_CAMERA else 2
    )
    return belief.is_furnished or is_wide


@inline
def _is_no_furniture(planes: Planes, level: int) -> bool:
    """Whether a level is too wide for a desk or a bed, or lies far below and among furniture."""
    area, span, furniture_area, has_wall = 0.0, 0.0, 0.0, False
    for row in range(len(planes.offsets)):
        survey, rise = planes.surveys[row], rise_above(planes, row, level)
        has_wall |= survey.kind == WALL
        if is_level(survey) and abs(rise) < _KERB:
            area, span = area + area_of(planes, row), max(span, survey.span)
        elif is_level(survey) and rise > _FURNITURE_HEIGHT:
            furniture_area += area_of(planes, row)
    if area > _FLOOR_AREA or (span > _FLOOR_SPAN and area > _LONG_FLOOR_AREA):
        return True
    is_furnished = furniture_area > _FURNITURE_AREA or (has_wall and area > _FLOOR_AREA_FROM_HIGH)
    return is_furnished and planes.offsets[level] > _HIGH_CAMERA


@inline
def _take_census(planes: Planes, lattice: Lattice, level: int) -> _Census:
    normal, offset = normal_of(planes, level), planes.offsets[level]
    rows, columns = lattice.depth.shape
    steepest = -1.0
    for row in range(0, rows, 2):
        for column in range(0, columns, 4):
            if metres(lattice.depth[row, column], lattice.units):
                steepest = max(steepest, _dip(ray_of(lattice, row, column), normal))
    far_below = on = above = below = 0
    for row in range(rows):
        for column in range(columns):
            z, ray = metres(lattice.depth[row, column], lattice.units), ray_of(lattice, row, column)
            rate = dot(ray, normal)
            height = rate * z + offset
            is_underfoot = rate * rate > (steepest - _UNDERFOOT) ** 2 * dot(ray, ray) and rate < 0
            if z == 0 or not (is_underfoot or height < -_SAME_LEVEL):
                continue
            if abs(height) <= _SAME_LEVEL:
                on += 1
                continue
            label = lattice.labels[row, column]
            survey = planes.surveys[lattice.row_of[label] if label else level]
            drop = -height - _DEVIATIONS * height_deviation(planes.noise, z, offset)
            # A wall that goes on below a level shows its edge, however little of it is seen.
            is_upright = abs(dot(as_vector(survey.z_axis), normal)) < 0.3
            far_below += (drop > (_SAME_LEVEL if is_upright else _KERB)) * (2 if label else 1)
            if is_underfoot and label and is_level(survey):
                above, below = above + (height > 0), below + (height < 0)
    return _Census(far_below, on, above, below)


@inline
def _dip(ray: Vector, up: Vector) -> float:
    return -dot(ray, up) / length(ray)
