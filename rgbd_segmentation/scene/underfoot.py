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
from rgbd_segmentation.sensor.noise import pixel_deviation

FEW_SAMPLES = 250  # of about 3000; a plane with fewer has no tilt to go by
_NEAR_PART = 0.7  # of the nearest sample's inverse depth
_STRIDE = 2  # samples
_TILT_DEVIATIONS = 2.5  # warp tips a fit by this times the noise in inverse depth, times the height
_ROUGH = 1.45  # deviations; a flat floor scatters less


class Floor(NamedTuple):
    """A plane to stand on, with `normal . p + offset = 0`."""

    normal: Vector
    offset: float
    row: int  # of the found plane that it is, or is part of
    is_flat: bool  # and so to be trusted; a step or a crease in it tips the fit


NONE = Floor(NOWHERE, math.inf, NO_FLOOR, True)


@kernel
def near_part(planes: Planes, lattice: Lattice, row: int) -> Floor:
    """A plane as it was found, or the fit to its nearest part if that is plainly another."""
    whole = Floor(normal_of(planes, row), planes.offsets[row], row, True)
    if planes.surveys[row].samples < 2 * FEW_SAMPLES:
        return whole
    label, (rows, columns), nearest = planes.surveys[row].id, lattice.depth.shape, 0.0
    for r in range(0, rows, _STRIDE):
        for c in range(0, columns, _STRIDE):
            if lattice.labels[r, c] == label:
                nearest = max(nearest, -dot(ray_of(lattice, r, c), whole.normal))
    # Least squares in inverse depth, which is linear in the ray.
    by_x = by_y = by_one = by_w = NOWHERE
    squares = 0.0
    for r in range(0, rows, _STRIDE):
        for c in range(0, columns, _STRIDE):
            ray, z = ray_of(lattice, r, c), metres(lattice.depth[r, c], lattice.units)
            is_near = -dot(ray, whole.normal) > _NEAR_PART * nearest
            if lattice.labels[r, c] == label and z > 0 and is_near:
                by_x, by_y = plus(by_x, scaled(ray, ray[0])), plus(by_y, scaled(ray, ray[1]))
                by_one, by_w = plus(by_one, ray), plus(by_w, scaled(ray, 1 / z))
                squares += 1 / (z * z)
    if by_one[2] * _STRIDE**2 < FEW_SAMPLES:
        return whole
    fit = (
        dot(by_w, cross(by_y, by_one)),
        dot(by_w, cross(by_one, by_x)),
        dot(by_w, cross(by_x, by_y)),
    )
    fit = scaled(fit, 1 / dot(by_x, cross(by_y, by_one)))
    normal, z = scaled(fit, -1 / length(fit)), whole.offset / nearest
    deviation = height_deviation(planes.noise, z, 1.0) / z  # in inverse depth
    deviation = math.hypot(deviation, pixel_deviation(planes.noise, z) / z**2)
    is_flat = squares - dot(fit, by_w) < by_one[2] * (_ROUGH * deviation) ** 2
    if length(cross(normal, whole.normal)) > _TILT_DEVIATIONS * deviation * whole.offset:
        return Floor(normal, 1 / length(fit), row, is_flat)
    return Floor(whole.normal, whole.offset, row, is_flat)


@inline
def ray_of(lattice: Lattice, row: int, column: int) -> Vector:
    return np.float64(lattice.rays[row, column, 0]), np.float64(lattice.rays[row, column, 1]), 1.0
