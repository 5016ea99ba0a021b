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
    as_vector,
    cross,
    dot,
    length,
    minus,
    plus,
    rotated,
    scaled,
    store,
)
from rgbd_segmentation.shapes.boxes import THINNEST, Box
from rgbd_segmentation.shapes.names import BOX, CYLINDER, SPHERE
from rgbd_segmentation.shapes.tangents import (
    entry_normal,
    farthest,
    grazed_plane,
    is_inside_cup,
    reach_by_half,
)

_UNKNOWNS = 9
_SHIFT, _TURN, _HALF = 0, 3, 6  # where each three of the unknowns begin
_OUTLIER = 3.0  # standard deviations
# Errors are shared between neighbours, so all the points count as this many, and all the rays.
_INDEPENDENT_POINTS, _INDEPENDENT_RAYS = 40.0, 20.0
_DAMPING = 1 / 0.03**2  # An unknown that nothing fixes moves little, and has an error of 3 cm.
_FIRM = 1e9  # the weight of a constraint
_SETTLED = 0.3  # of the silhouette's deviation; a smaller step ends a fit
_CUP_MISFIT = 0.15  # of a point inside a cup: more than noise gives, so no solid thing is hollowed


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


class _Model(NamedTuple):
    shape: int
    half: Vector
    eye: Vector  # the camera's place, in the primitive's own frame
    form_deviation: float
    width: float  # standard deviations at which an observation keeps a quarter of its weight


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
    to_local, half = np.zeros((3, 4)), start.size / 2
    to_local[:, :3] = start.rotation.T
    to_local[:, 3] = -start.center @ start.rotation
    terms = np.empty((_UNKNOWNS + 1, len(evidence.points) + len(evidence.rays) + 1))
    sums = np.empty((_UNKNOWNS, _UNKNOWNS + 1))
    misfits = _fit(shape, to_local, half, *evidence, plane, level_axis, steps, terms, sums)
    rotation = to_local[:, :3].T
    box = Box(-rotation @ to_local[:, 3], rotation, 2 * half)
    return Primitive(shape, box, *misfits, sums[:, :_UNKNOWNS])


def reach(shape: int, box: Box, direction: np.ndarray) -> float:
    """How far a primitive reaches from its centre along a unit direction."""
    x, y, z = abs(direction @ box.rotation) * box.size / 2
    return {CYLINDER: math.hypot(x, y) + z, SPHERE: math.hypot(x, y, z)}.get(shape, x + y + z)


@kernel
def _fit(
    shape: int,
    to_local: np.ndarray,
    half: np.ndarray,
    points: np.ndarray,
    rays: np.ndarray,
    ray_count: int,
    depth_deviation: float,
    edge_deviation: float,
    form_deviation: float,
    plane: tuple[Vector, float],
    level_axis: int,
    steps: int,
    terms: np.ndarray,
    sums: np.ndarray,
) -> tuple[float, float]:
    """Move a primitive in place, and return its misfits. `sums` is left with its equations."""
    step = 0
    while True:
        # Wide at first, so that a poor start is drawn in, and then narrow, to shed outliers.
        width = _OUTLIER * max(1.0, (steps - step) / 2.0 - 1.0)
        model = _Model(shape, as_vector(half), as_vector(to_local[:, 3]), form_deviation, width)
        surface = _observe_surface(model, to_local, points, depth_deviation, terms)
        edge = _observe_edges(model, to_local, rays, ray_count, edge_deviation, terms, len(points))
        _observe_plane(model, to_local, plane, terms)
        radius = length(model.half)
        _multiply_out(terms, radius, level_axis, sums)
        if step == steps:
            return surface, edge
        _solve(sums)
        is_settled = (
            _move(shape, to_local, half, sums[:, _UNKNOWNS], radius) < _SETTLED * edge_deviation
        )
        step = max(step + 1, steps - (width > _OUTLIER)) if is_settled else step + 1


@inline
def _observe_surface(
    model: _Model, to_local: np.ndarray, points: np.ndarray, deviation: float, terms: np.ndarray
) -> float:
    misfit, share = 0.0, _INDEPENDENT_POINTS / max(len(points), 1)
    for row in range(len(points)):
        sight = rotated(as_vector(points[row]), to_local)
        point = plus(model.eye, sight)
        normal = entry_normal(model.shape, model.half, model.eye, sight)
        is_in_cup = model.shape == CYLINDER and is_inside_cup(
            model.half, normal, point, _OUTLIER * deviation
        )
        across = deviation * dot(normal, sight) / points[row, 2]
        own = abs(_observe(model, normal, point, across, 0.0 if is_in_cup else share, terms, row))
        misfit += _CUP_MISFIT if is_in_cup else own
    return misfit / max(len(points), 1)


@inline
def _observe_edges(
    model: _Model,
    to_local: np.ndarray,
    rays: np.ndarray,
    ray_count: int,
    deviation: float,
    terms: np.ndarray,
    first: int,
) -> float:
    misfit, share = 0.0, _INDEPENDENT_RAYS / ray_count
    for row in range(len(rays)):
        ray = rotated(as_vector(rays[row]), to_local)
        normal, point = grazed_plane(model.shape, model.half, model.eye, ray)
        own = _observe(model, normal, point, deviation, share, terms, first + row)
        # A part that sticks far out counts twice, since a gripper would hit it.
        misfit += abs(own) + (own > 0.9)
    return misfit / max(len(rays), 1)


@inline
def _observe_plane(
    model: _Model, to_local: np.ndarray, plane: tuple[Vector, float], terms: np.ndarray
) -> None:
    down = scaled(rotated(plane[0], to_local), -1.0)
    lowest = farthest(model.shape, model.half, down)
    point = plus(lowest, scaled(down, plane[1] + dot(down, minus(model.eye, lowest))))
    # With so wide a deviation, no gap makes it an outlier.
    _observe(model, down, point, 1.0, _FIRM * length(down), terms, terms.shape[1] - 1)


@inline
def _observe(
    model: _Model,
    normal: Vector,
    point: Vector,
    deviation: float,
    share: float,
    terms: np.ndarray,
    column: int,
) -> float:
    """Note the weighted equation that the plane through a point should touch the primitive.

    Returns its misfit, which is negative if the plane cuts the primitive.
    """
    growth, turning = reach_by_half(model.shape, normal), cross(point, normal)
    gap = dot(normal, point) - dot(growth, model.half)
    variance = deviation * deviation + model.form_deviation * model.form_deviation
    inlying = variance * model.width * model.width
    fit = inlying / (inlying + gap * gap)  # Geman and McClure's loss
    weight = fit * math.sqrt(share / variance)
    store(terms[_SHIFT:, column], scaled(normal, weight))
    store(terms[_TURN:, column], scaled(turning, weight))
    store(terms[_HALF:, column], scaled(growth, -weight))
    terms[_UNKNOWNS, column] = -gap * weight
    return math.copysign(1 - fit, gap)


@inline
def _multiply_out(terms: np.ndarray, radius: float, level_axis: int, sums: np.ndarray) -> None:
    """The damped normal equations."""
    for i in range(_UNKNOWNS):
        for j in range(i, _UNKNOWNS + 1):
            total = 0.0
            for column in range(terms.shape[1]):
                total += terms[i, column] * terms[j, column]
            sums[i, j] = total
        for j in range(i):
            sums[i, j] = sums[j, i]
        if not _TURN <= i < _HALF:
            sums[i, i] += _DAMPING
        else:
            is_held = level_axis >= 0 and i != _TURN + level_axis
            sums[i, i] += _FIRM if is_held else 2 * _DAMPING * radius * radius


@inline
def _move(
    shape: int, to_local: np.ndarray, half: np.ndarray, change: np.ndarray, radius: float
) -> float:
    """Make a step, and return about how far that moved the surface."""
    shift, turn = as_vector(change[_SHIFT:]), as_vector(change[_TURN:])
    compose(to_local, turn, shift)
    for axis in range(3):
        # Where a length cannot shrink further, the face that is seen keeps its place.
        excess = max(THINNEST / 2 - half[axis] - change[_HALF + axis], 0.0)
        half[axis] += change[_HALF + axis] + excess
        to_local[axis, 3] += math.copysign(excess, to_local[axis, 3])
    half[1] = half[1] if shape == BOX else half[0]
    half[2] = half[0] if shape == SPHERE else half[2]
    return length(shift) + length(turn) * radius + length(as_vector(change[_HALF:]))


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
