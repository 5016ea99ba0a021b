"""The part of a level plane that is nearest the robot.

One plane can span a floor and the ramp or low step that leads off it, and then fits neither.
"""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.geometry.vectors import Vector, cross, dot, length, plus, scaled
from rgbd_segmentation.scene.kinds import NO_FLOOR
from rgbd_segmentation.scene.levels import NOWHERE, Planes, height_deviation, normal_of
from rgbd_segmentation.scene.survey import Lattice
from rgbd_segmentation.sensor.depth import metres

FEW_SAMPLES = 250  # of about 3000; a plane with fewer has no tilt to go by
_NEAR_PART = 0.7  # of the nearest sample's inverse depth
_STRIDE = 2  # samples
_LEAD = 1.15  # by which another plane must fit better than the one that was found


class Floor(NamedTuple):
    """A plane to stand on, with `normal . p + offset = 0`."""

    normal: Vector
    offset: float
    row: int  # of the found plane that it is, or is part of


NONE = Floor(NOWHERE, math.inf, NO_FLOOR)


@kernel
def near_part(planes: Planes, lattice: Lattice, row: int, expected: Floor) -> Floor:
    """What fits a plane's nearest part best: itself, a new fit, or the floor that was `expected`."""
    whole = Floor(normal_of(planes, row), planes.offsets[row], row)
    if planes.surveys[row].samples < 2 * FEW_SAMPLES:
        return whole
    label, (rows, columns), nearest = planes.surveys[row].id, lattice.depth.shape, 0.0
    for r in range(0, rows, _STRIDE):
        for c in range(0, columns, _STRIDE):
            if lattice.labels[r, c] == label:
                nearest = max(nearest, -dot(ray_of(lattice, r, c), whole.normal))
    # Least squares in inverse depth, which is linear in the ray.
    by_x = by_y = by_one = by_w = NOWHERE
    for r in range(0, rows, _STRIDE):
        for c in range(0, columns, _STRIDE):
            ray, w = _near_sample(lattice, r, c, label, whole.normal, nearest)
            if w:
                by_x, by_y = plus(by_x, scaled(ray, ray[0])), plus(by_y, scaled(ray, ray[1]))
                by_one, by_w = plus(by_one, ray), plus(by_w, scaled(ray, w))
    if by_one[2] * _STRIDE**2 < FEW_SAMPLES:
        return whole
    across_x = cross(by_y, by_one)
    fit = dot(by_w, across_x), dot(by_w, cross(by_one, by_x)), dot(by_w, cross(by_x, by_y))
    fit = scaled(fit, 1 / dot(by_x, across_x))

    z = whole.offset / nearest
    tolerance = height_deviation(planes.noise, z, 1.0) / z  # in inverse depth
    found, carried = (
        scaled(whole.normal, -1 / whole.offset),
        scaled(expected.normal, -1 / expected.offset),
    )
    on_found = on_fit = on_carried = 0
    for r in range(0, rows, _STRIDE):
        for c in range(0, columns, _STRIDE):
            ray, w = _near_sample(lattice, r, c, label, whole.normal, nearest)
            if w:
                on_found += abs(dot(found, ray) - w) < tolerance
                on_fit += abs(dot(fit, ray) - w) < tolerance
                on_carried += abs(dot(carried, ray) - w) < tolerance
    if max(on_fit, on_carried) <= _LEAD * on_found:
        return whole
    if _LEAD * on_carried > on_fit:
        return Floor(expected.normal, expected.offset, row)
    return Floor(scaled(fit, -1 / length(fit)), 1 / length(fit), row)


@inline
def _near_sample(
    lattice: Lattice, row: int, column: int, label: int, normal: Vector, nearest: float
) -> tuple[Vector, float]:
    """A sample's ray and inverse depth. That is 0 unless it is on the near part of a plane."""
    ray, z = ray_of(lattice, row, column), metres(lattice.depth[row, column], lattice.units)
    is_near = lattice.labels[row, column] == label and -dot(ray, normal) > _NEAR_PART * nearest
    return ray, 1 / np.float64(z) if is_near and z > 0 else 0.0


@inline
def ray_of(lattice: Lattice, row: int, column: int) -> Vector:
    return np.float64(lattice.rays[row, column, 0]), np.float64(lattice.rays[row, column, 1]), 1.0
