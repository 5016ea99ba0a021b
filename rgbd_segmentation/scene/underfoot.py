"""The part of a level plane that is nearest the robot.

One plane can span a floor and the ramp that leads off it, and then fits neither.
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
_TILT_DEVIATIONS = 3.0  # radians of tilt that are no crease, for each metre of noise a metre off


class Floor(NamedTuple):
    """A plane to stand on, with `normal . p + offset = 0`."""

    normal: Vector
    offset: float
    row: int  # of the found plane that it is, or is part of


NONE = Floor(NOWHERE, math.inf, NO_FLOOR)


@kernel
def near_part(planes: Planes, lattice: Lattice, row: int) -> Floor:
    """A plane as it was found, or the fit to its nearest part if that is plainly another."""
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
            ray, z = ray_of(lattice, r, c), metres(lattice.depth[r, c], lattice.units)
            is_near = -dot(ray, whole.normal) > _NEAR_PART * nearest
            if lattice.labels[r, c] == label and z > 0 and is_near:
                by_x, by_y = plus(by_x, scaled(ray, ray[0])), plus(by_y, scaled(ray, ray[1]))
                by_one, by_w = plus(by_one, ray), plus(by_w, scaled(ray, 1 / z))
    if by_one[2] * _STRIDE**2 < FEW_SAMPLES:
        return whole
    fit = (
        dot(by_w, cross(by_y, by_one)),
        dot(by_w, cross(by_one, by_x)),
        dot(by_w, cross(by_x, by_y)),
    )
    fit = scaled(fit, 1 / dot(by_x, cross(by_y, by_one)))
    near = Floor(scaled(fit, -1 / length(fit)), 1 / length(fit), row)
    z = whole.offset / nearest
    noise = _TILT_DEVIATIONS * height_deviation(planes.noise, z, whole.offset) / z
    return near if length(cross(near.normal, whole.normal)) > noise else whole


@inline
def ray_of(lattice: Lattice, row: int, column: int) -> Vector:
    return np.float64(lattice.rays[row, column, 0]), np.float64(lattice.rays[row, column, 1]), 1.0
