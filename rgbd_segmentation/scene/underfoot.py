"""The part of a level plane that is nearest the robot.

One plane can span a floor and the ramp or low step that leads off it, and then fits neither.
"""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.geometry.vectors import Vector, cross, dot, length, plus, scaled
from rgbd_segmentation.scene.kinds import NO_FLOOR
from rgbd_segmentation.scene.levels import NOWHERE, Planes, height_deviation, normal_of
from rgbd_segmentation.scene.survey import Lattice
from rgbd_segmentation.sensor.depth import metres

FEW_SAMPLES = 250  # of about 3000; a plane with fewer has no tilt to go by
_NEAR_PARTS = (0.7, 0.85)  # of the nearest sample's inverse depth; the second if the first is bent
_FLAT = 0.4  # of the samples within a deviation of a plane; noise alone leaves 0.68
_STRIDE = 2  # samples
_LEAD = 1.15  # by which another plane must fit better than the one that was found


class Floor(NamedTuple):
    """A plane to stand on, with `normal . p + offset = 0`."""

    normal: Vector
    offset: float
    row: int  # of the found plane that it is, or is part of


NONE = Floor(NOWHERE, math.inf, NO_FLOOR)


class _Part(NamedTuple):
    """The samples of one plane whose rays dip towards it by more than `least_dip`."""

    label: int
    normal: Vector
    least_dip: float


@inline
def near_part(planes: Planes, lattice: Lattice, row: int, expected: Floor) -> Floor:
    """What best fits a plane's nearest part: the plane, a new fit, or the `expected` floor."""
    whole = Floor(normal_of(planes, row), planes.offsets[row], row)
    if planes.surveys[row].samples < 2 * FEW_SAMPLES:
        return whole
    label, (rows, columns), nearest = planes.surveys[row].id, lattice.depth.shape, 0.0
    for r in range(0, rows, _STRIDE):
        for c in range(0, columns, _STRIDE):
            if lattice.labels[r, c] == label:
                nearest = max(nearest, -dot(ray_of(lattice, r, c), whole.normal))
    best, z = whole, whole.offset / nearest
    tolerance = height_deviation(planes.noise, z, 1.0) / z  # in inverse depth
    for share in _NEAR_PARTS:
        part = _Part(label, whole.normal, share * nearest)
        fit, count = _fit(lattice, part, row)
        if count * _STRIDE**2 < FEW_SAMPLES:
            break
        on_whole, on_fit, on_expected = _count_on(lattice, part, (whole, fit, expected), tolerance)
        if max(on_fit, on_expected) <= _LEAD * on_whole:
            best = whole
        elif _LEAD * on_expected > on_fit:
            best = Floor(expected.normal, expected.offset, row)
        else:
            best = fit
        if max(on_whole, on_fit, on_expected) > _FLAT * count:
            break
    return best


@inline
def _fit(lattice: Lattice, part: _Part, row: int) -> tuple[Floor, float]:
    """Least squares in inverse depth, which is linear in the ray, and the number of samples."""
    by_x = by_y = by_one = by_w = NOWHERE
    for r in range(0, lattice.depth.shape[0], _STRIDE):
        for c in range(0, lattice.depth.shape[1], _STRIDE):
            ray, w = _sample(lattice, r, c, part)
            if w:
                by_x, by_y = plus(by_x, scaled(ray, ray[0])), plus(by_y, scaled(ray, ray[1]))
                by_one, by_w = plus(by_one, ray), plus(by_w, scaled(ray, w))
    across_x = cross(by_y, by_one)
    fit = dot(by_w, across_x), dot(by_w, cross(by_one, by_x)), dot(by_w, cross(by_x, by_y))
    fit = scaled(fit, 1 / dot(by_x, across_x))
    return Floor(scaled(fit, -1 / length(fit)), 1 / length(fit), row), by_one[2]


@inline
def _count_on(
    lattice: Lattice, part: _Part, floors: tuple[Floor, Floor, Floor], tolerance: float
) -> tuple[int, int, int]:
    first = second = third = 0
    for r in range(0, lattice.depth.shape[0], _STRIDE):
        for c in range(0, lattice.depth.shape[1], _STRIDE):
            ray, w = _sample(lattice, r, c, part)
            if w:
                first += abs(dot(floors[0].normal, ray) / floors[0].offset + w) < tolerance
                second += abs(dot(floors[1].normal, ray) / floors[1].offset + w) < tolerance
                third += abs(dot(floors[2].normal, ray) / floors[2].offset + w) < tolerance
    return first, second, third


@inline
def _sample(lattice: Lattice, row: int, column: int, part: _Part) -> tuple[Vector, float]:
    """A sample's ray and its inverse depth, which is 0 unless it is in the part."""
    ray, z = ray_of(lattice, row, column), metres(lattice.depth[row, column], lattice.units)
    is_in = lattice.labels[row, column] == part.label and -dot(ray, part.normal) > part.least_dip
    return ray, 1 / float(z) if is_in and z > 0 else 0.0


@inline
def ray_of(lattice: Lattice, row: int, column: int) -> Vector:
    return np.float64(lattice.rays[row, column, 0]), np.float64(lattice.rays[row, column, 1]), 1.0
