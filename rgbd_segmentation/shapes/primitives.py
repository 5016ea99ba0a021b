"""Boxes, cylinders and spheres, fitted to an object's surface and silhouette at once.

Every observation names a plane that should touch the primitive: a point gives the tangent plane
where its ray enters, a ray along the silhouette gives the plane that it grazes in, and a support
is such a plane itself. Robust Gauss-Newton steps close the gaps to all of them. Depth thus places
the faces that are seen, and the silhouette those that are not.
"""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.geometry.motions import compose
from rgbd_segmentation.geometry.vectors import (
    Vector,
    across,
    as_vector,
    cross,
    dot,
    length,
    minus,
    plus,
    rotated,
    scaled,
    unit,
)
from rgbd_segmentation.shapes.boxes import THINNEST, Box
from rgbd_segmentation.shapes.names import BOX, CYLINDER, SPHERE

_UNKNOWNS = 9
_SHIFT, _TURN, _HALF = 0, 3, 6  # where each three of the unknowns begin
_OUTLIER = 3.0  # standard deviations at which an observation keeps a quarter of its weight
# Errors are shared between neighbours, so all the points count as this many, and all the rays.
_INDEPENDENT_POINTS, _INDEPENDENT_RAYS = 40.0, 20.0
_DAMPING = 1 / 0.03**2  # An unknown that nothing fixes moves little, and has an error of 3 cm.
_FIRM = 1e9  # the weight of a constraint
_SETTLED = 0.3  # of the silhouette's deviation; a smaller step ends a fit
_WALL = 0.25  # of its radius: how far inside a cylinder the inner wall of a cup may lie


class Evidence(NamedTuple):
    """What a primitive is fitted to, in the optical frame. Deviations are in metres."""

    points: np.ndarray  # Nx3, on the surface
    rays: np.ndarray  # Mx3, along the silhouette where nothing hides it
    ray_count: int  # of the whole silhouette
    depth_deviation: float
    edge_deviation: float  # of the silhouette, across the line of sight
    form_deviation: float  # of a real thing from the primitive that it is called


class Primitive(NamedTuple):
    """A shape that fills its box. A misfit runs from 0 to 1, and noise alone gives about 0.1."""

    shape: int
    box: Box
    surface_misfit: float
    edge_misfit: float
    information: np.ndarray  # 9x9, of the shift, turn and half lengths

    @property
    def misfit(self) -> float:
        """Of surface and silhouette together."""
        return self.surface_misfit + self.edge_misfit

    def length_errors(self) -> np.ndarray:
        """One standard deviation of each of the box's lengths."""
        errors = 2 * np.sqrt(np.linalg.inv(self.information).diagonal()[_HALF:])
        return errors[_TIED[self.shape]]


_TIED = {BOX: [0, 1, 2], CYLINDER: [0, 0, 2], SPHERE: [0, 0, 0]}  # the unknown behind each length
_NO_PLANE = (0.0, 0.0, 0.0), 0.0


def fit_primitive(
    shape: int,
    start: Box,
    evidence: Evidence,
    steps: int,
    *,
    plane: tuple[Vector, float] = _NO_PLANE,
    level_axis: int = -1,
) -> Primitive:
    """Improve a primitive. It is made to touch `plane`, and keeps the direction of `level_axis`."""
    to_local, half = np.eye(4), start.size / 2
    to_local[:3, :3] = start.rotation.T
    to_local[:3, 3] = -start.center @ start.rotation
    sums, work = np.empty((2, _UNKNOWNS + 1, _UNKNOWNS + 1))
    misfits = _fit(shape, to_local, half, evidence, plane, level_axis, steps, sums, work)
    rotation = to_local[:3, :3].T
    box = Box(rotation @ -to_local[:3, 3], rotation, 2 * half)
    return Primitive(shape, box, *misfits, sums[:_UNKNOWNS, :_UNKNOWNS])


def reach(shape: int, box: Box, direction: np.ndarray) -> float:
    """How far a primitive reaches from its centre along a unit direction."""
    x, y, z = abs(direction @ box.rotation) * box.size / 2
    return {CYLINDER: math.hypot(x, y) + z, SPHERE: math.hypot(x, y, z)}.get(shape, x + y + z)


@kernel
def _fit(
    shape: int,
    to_local: np.ndarray,
    half: np.ndarray,
    evidence: Evidence,
    plane: tuple[Vector, float],
    level_axis: int,
    steps: int,
    sums: np.ndarray,
    work: np.ndarray,
) -> tuple[float, float]:
    """Move a primitive in place. `sums` is left with its normal equations."""
    step = 0
    while True:
        # Wide at first, so that a poor start is drawn in, and then narrow, to shed outliers.
        width = _OUTLIER * max(1.0, (steps - step) / 2.0 - 1.0)
        misfits = _gather(shape, to_local, as_vector(half), evidence, plane, width, sums)
        if step == steps:
            return misfits
        radius = length(as_vector(half))
        for i in range(_UNKNOWNS):
            for j in range(_UNKNOWNS + 1):
                work[i, j] = sums[i, j]
        for axis in range(3):
            is_held = level_axis >= 0 and axis != level_axis
            work[_TURN + axis, _TURN + axis] += _FIRM if is_held else _DAMPING * radius * radius
        _solve(work)
        change = work[:, _UNKNOWNS]
        turn, shift = as_vector(change[_TURN:]), as_vector(change[_SHIFT:])
        compose(to_local, turn, shift)
        for axis in range(3):
            # Where a length cannot shrink further, the face that is seen keeps its place.
            excess = max(THINNEST / 2 - half[axis] - change[_HALF + axis], 0.0)
            half[axis] += change[_HALF + axis] + excess
            to_local[axis, 3] += math.copysign(excess, to_local[axis, 3])
        half[1] = half[1] if shape == BOX else half[0]
        half[2] = half[0] if shape == SPHERE else half[2]
        moved = length(shift) + length(turn) * radius + length(as_vector(change[_HALF:]))
        is_settled = moved < _SETTLED * evidence.edge_deviation
        step = max(step + 1, steps - (width > _OUTLIER)) if is_settled else step + 1


@kernel
def _gather(
    shape: int,
    to_local: np.ndarray,
    half: Vector,
    evidence: Evidence,
    plane: tuple[Vector, float],
    width: float,
    sums: np.ndarray,
) -> tuple[float, float]:
    """Fill `sums` with the normal equations, and return the misfits of surface and silhouette."""
    points, rays, ray_count, depth_deviation, edge_deviation, form_deviation = evidence
    eye = to_local[0, 3], to_local[1, 3], to_local[2, 3]
    for i in range(_UNKNOWNS + 1):
        for j in range(_UNKNOWNS + 1):
            sums[i, j] = _DAMPING * (i == j) * (1.0 if i // 3 != 1 else dot(half, half))
    surface_misfit = edge_misfit = 0.0
    for row in range(len(points)):
        sight = rotated(as_vector(points[row]), to_local)
        point = plus(eye, sight)
        normal = _entry_normal(shape, half, eye, sight)
        deviation = depth_deviation * dot(normal, sight) / points[row, 2]
        variance = deviation * deviation + form_deviation * form_deviation
        if shape == CYLINDER and _is_in_cup(half, normal, point, _OUTLIER * depth_deviation):
            surface_misfit += 0.15
            continue
        share = _INDEPENDENT_POINTS / len(points)
        surface_misfit += abs(_add(shape, half, normal, point, variance, width, share, sums))
    for row in range(len(rays)):
        normal, point = _grazed_plane(shape, half, eye, rotated(as_vector(rays[row]), to_local))
        variance = edge_deviation * edge_deviation + form_deviation * form_deviation
        share = _INDEPENDENT_RAYS / ray_count
        misfit = _add(shape, half, normal, point, variance, width, share, sums)
        # A part that sticks far out counts twice, since a gripper would hit it.
        edge_misfit += abs(misfit) + (misfit > 0.9)
    if length(plane[0]):
        normal = scaled(rotated(plane[0], to_local), -1.0)
        corner = _farthest(shape, half, normal)
        point = plus(corner, scaled(normal, plane[1] + dot(normal, minus(eye, corner))))
        _add(shape, half, normal, point, 1.0, 1e9, _FIRM, sums)
    return surface_misfit / max(len(points), 1), edge_misfit / max(len(rays), 1)


@kernel
def _add(
    shape: int,
    half: Vector,
    normal: Vector,
    point: Vector,
    variance: float,
    width: float,
    share: float,
    sums: np.ndarray,
) -> float:
    """Add that the plane through a point should touch the primitive.

    Returns its misfit, which is negative if the plane cuts the primitive.
    """
    growth = _reach_by_half(shape, normal)
    gap = dot(normal, point) - dot(growth, half)
    fit = 1 / (1 + gap * gap / (variance * width * width))  # Geman and McClure's loss
    weight = share * fit * fit / variance
    terms = normal + cross(point, normal) + scaled(growth, -1.0) + (-gap,)
    for i in range(_UNKNOWNS):
        weighted = weight * terms[i]
        for j in range(_UNKNOWNS + 1):
            sums[i, j] += weighted * terms[j]
    return math.copysign(1 - fit, gap)


@inline
def _reach_by_half(shape: int, normal: Vector) -> Vector:
    """How much the reach along a unit normal grows with each half length."""
    x, y, z = normal
    if shape == BOX:
        return abs(x), abs(y), abs(z)
    return (math.sqrt(x * x + y * y), 0.0, abs(z)) if shape == CYLINDER else (1.0, 0.0, 0.0)


@inline
def _farthest(shape: int, half: Vector, direction: Vector) -> Vector:
    """The primitive's farthest point along a unit direction."""
    x, y, z = direction
    if shape == SPHERE:
        return scaled(direction, half[0])
    if shape == CYLINDER:
        x, y, _ = scaled(unit((x, y, 0.0)), half[0])
        return x, y, math.copysign(half[2], z)
    return math.copysign(half[0], x), math.copysign(half[1], y), math.copysign(half[2], z)


@inline
def _entry_normal(shape: int, half: Vector, eye: Vector, ray: Vector) -> Vector:
    """The normal where a ray enters the primitive, or passes nearest.

    It depends on the ray alone. The face nearest to a noisy point would bias the fit.
    """
    normal, latest = (0.0, 0.0, math.copysign(1.0, eye[2])), -math.inf
    if shape != BOX:
        flat = 1.0 if shape == SPHERE else 0.0
        start, along = (eye[0], eye[1], eye[2] * flat), (ray[0], ray[1], ray[2] * flat)
        speed = dot(along, along) + 1e-12
        nearest = -dot(start, along) / speed
        passing = plus(start, scaled(along, nearest))
        latest = nearest - math.sqrt(max(half[0] ** 2 - dot(passing, passing), 0.0) / speed)
        normal = unit(plus(start, scaled(along, latest)))
    for axis in range(0 if shape == BOX else 2 if shape == CYLINDER else 3, 3):
        side = math.copysign(1.0, eye[axis])
        entry = (side * half[axis] - eye[axis]) / ray[axis]
        if side * eye[axis] > half[axis] and side * ray[axis] < 0 and entry > latest:
            normal, latest = scaled(_axis(axis), side), entry
    return normal


@inline
def _is_in_cup(half: Vector, normal: Vector, point: Vector, noise: float) -> bool:
    """Whether a point that is seen through a cylinder's end lies on its inner wall or floor."""
    depth = half[2] - normal[2] * point[2]
    to_wall = half[0] - math.sqrt(point[0] * point[0] + point[1] * point[1])
    is_on_wall = -noise < to_wall < _WALL * half[0] + noise
    is_within = abs(normal[2]) == 1 and noise < depth < 2 * half[2] + noise
    return is_within and (is_on_wall or depth > 2 * half[2] - _WALL * half[0] - noise)


@inline
def _grazed_plane(shape: int, half: Vector, eye: Vector, ray: Vector) -> tuple[Vector, Vector]:
    """Of the planes through a ray, the one that clears the primitive most, or cuts it least.

    Returns its outward normal, and the ray's point that is nearest to where it should touch.
    """
    ray = unit(ray)
    best, widest, along = unit(across(eye, ray)), -math.inf, ray
    for edge in range(0 if shape == SPHERE else 3):
        tangent = _axis(edge)
        if shape == CYLINDER and edge < 2:  # one of the rims, where the ray crosses its plane
            crossing = plus(eye, scaled(ray, ((2 * edge - 1) * half[2] - eye[2]) / ray[2]))
            tangent = -crossing[1], crossing[0], 0.0
        normal = unit(cross(ray, tangent))
        normal = scaled(normal, math.copysign(1.0, dot(normal, eye)))
        gap = dot(normal, eye) - dot(_reach_by_half(shape, normal), half)
        if gap > widest and length(normal) > 0.5:
            best, widest, along = normal, gap, tangent
    if widest == -math.inf:
        return best, across(eye, ray)
    square = across(ray, unit(along))
    to_edge = dot(minus(_farthest(shape, half, best), eye), square) / dot(square, square)
    return best, plus(eye, scaled(ray, to_edge))


@inline
def _axis(index: int) -> Vector:
    return 1.0 * (index == 0), 1.0 * (index == 1), 1.0 * (index == 2)


@inline
def _solve(system: np.ndarray) -> None:
    """Gauss-Jordan elimination of a positive definite system. The last column gets the answer."""
    for pivot in range(_UNKNOWNS):
        for row in range(_UNKNOWNS):
            factor = system[row, pivot] / system[pivot, pivot] if row != pivot else 0.0
            for column in range(pivot, _UNKNOWNS + 1):
                system[row, column] -= factor * system[pivot, column]
    for row in range(_UNKNOWNS):
        system[row, _UNKNOWNS] /= system[row, row]
