"""Boxes, cylinders and spheres, fitted to an object's surface and silhouette at once.

Every observation names a plane that should touch the primitive: a point gives the tangent plane
where its ray enters, a ray along the silhouette gives the plane that it grazes in, and a support
is such a plane itself. Robust Gauss-Newton steps close the gaps to all of them. Depth thus places
the faces that are seen, and the silhouette those that are not.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import allocating_kernel, allocating_stage, inline
from rgbd_segmentation.compiler.simd.batches import BATCH, read, write
from rgbd_segmentation.compiler.simd.masks import FULL
from rgbd_segmentation.compiler.simd.tiles import Mask, Tile, filled, total, where
from rgbd_segmentation.geometry.least_squares import eliminate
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
    for_all,
    grazed_plane,
    is_inside_cup,
    reach_by_half,
)

_UNKNOWNS = 9
_SHIFT, _TURN, _HALF, _GAP = 0, 3, 6, 9  # where each three of the unknowns begin, and the value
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
        errors = 2 * np.sqrt(cv2.invert(self.information)[1].diagonal()[_HALF:])
        return errors[_TIED[self.shape]]


class _Batched(NamedTuple):
    """Points or rays, laid out for batches."""

    coordinates: np.ndarray  # 3 x whole batches, float32
    size: int


class _Goal(NamedTuple):
    shape: int
    plane_normal: Vector  # zeros for none
    plane_offset: float
    level_axis: int
    steps: int
    thinning: int


class _Model(NamedTuple):
    shape: int
    half: Vector
    to_local: np.ndarray  # 3x4, from the optical frame to the primitive's own
    eye: Vector  # the camera's place, in that frame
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
    thinning: int = 1,
) -> Primitive:
    """Improve a primitive. It is made to touch `plane`, and keeps the direction of `level_axis`.

    Only one in `thinning` of the observations is used.
    """
    center, size = tuple(start.center.tolist()), tuple(start.size.tolist())
    rotation, information = np.array(start.rotation, order="C"), np.empty((_UNKNOWNS, _UNKNOWNS))
    goal = _Goal(shape, *plane, level_axis, steps, thinning)
    center, size, surface, edge = _fit(goal, evidence, center, rotation, size, information)
    return Primitive(
        shape, Box(np.array(center), rotation, np.array(size)), surface, edge, information
    )


def reach(shape: int, box: Box, direction: np.ndarray) -> float:
    """How far a primitive reaches from its centre along a unit direction."""
    x, y, z = abs(direction @ box.rotation) * box.size / 2
    return {CYLINDER: math.hypot(x, y) + z, SPHERE: math.hypot(x, y, z)}.get(shape, x + y + z)


@allocating_stage
def _fit(
    goal: _Goal,
    evidence: Evidence,
    center: Vector,
    rotation: np.ndarray,
    size: Vector,
    information: np.ndarray,
) -> tuple[Vector, Vector, float, float]:
    """Returns the centre, the size and the two misfits. The arrays are changed in place."""
    to_local, half, sums = np.empty((3, 4)), np.empty(3), np.empty((_GAP + 1, _GAP + 1))
    points, rays = _batched(evidence.points, goal.thinning), _batched(evidence.rays, goal.thinning)
    columns = points.coordinates.shape[1] + rays.coordinates.shape[1] + BATCH
    terms = np.empty((_GAP + 1, columns), np.float32)
    _transpose(rotation, to_local)
    store(to_local[:, 3], scaled(rotated(center, to_local), -1.0))
    store(half, scaled(size, 0.5))
    surface, edge = _descend(goal, evidence, points, rays, to_local, half, terms, sums)
    for i in range(_UNKNOWNS):
        for j in range(_UNKNOWNS):
            information[i, j] = sums[min(i, j), max(i, j)]
    _transpose(to_local, rotation)
    center = scaled(rotated(as_vector(to_local[:, 3]), rotation), -1.0)
    return center, scaled(as_vector(half), 2.0), surface, edge


@allocating_kernel
def _batched(vectors: np.ndarray, thinning: int) -> _Batched:
    size = -(-len(vectors) // thinning)
    coordinates = np.empty((3, size + -size % BATCH), np.float32)
    for column in range(coordinates.shape[1]):
        store(coordinates[:, column], as_vector(vectors[thinning * min(column, size - 1)]))
    return _Batched(coordinates, size)


@inline
def _transpose(rotation: np.ndarray, transposed: np.ndarray) -> None:
    for axis in range(3):
        store(transposed[axis], as_vector(rotation[:, axis]))


@inline
def _descend(
    goal: _Goal,
    evidence: Evidence,
    points: _Batched,
    rays: _Batched,
    to_local: np.ndarray,
    half: np.ndarray,
    terms: np.ndarray,
    sums: np.ndarray,
) -> tuple[float, float]:
    """Move a primitive in place, and return its misfits. `sums` is left with its equations."""
    step, steps = 0, goal.steps
    ray_count = evidence.ray_count // goal.thinning + (goal.thinning > 1)
    while True:
        # Wide at first, so that a poor start is drawn in, and then narrow, to shed outliers.
        width = _OUTLIER * max(1.0, (steps - step) / 2.0 - 1.0)
        eye = as_vector(to_local[:, 3])
        model = _Model(goal.shape, as_vector(half), to_local, eye, evidence.form_deviation, width)
        surface = _observe_surface(model, points, evidence.depth_deviation, terms)
        edge = _observe_edges(model, rays, ray_count, evidence.edge_deviation, terms)
        _observe_plane(model, goal, terms)
        radius = length(model.half)
        _multiply_out(terms, sums)
        _damp(sums, radius, goal.level_axis)
        if step == steps:
            return surface, edge
        eliminate(sums, _UNKNOWNS)
        distance = _move(goal.shape, to_local, half, sums[:, _GAP], radius)
        is_settled = distance < _SETTLED * evidence.edge_deviation
        step = max(step + 1, steps - (width > _OUTLIER)) if is_settled else step + 1


@inline
def _read(observations: _Batched, start: int) -> tuple[Vector, Mask]:
    """A batch, and which of it is in use."""
    (x, y, z), left = as_vector(observations.coordinates), observations.size - start
    is_used = FULL if left >= BATCH else ~(FULL << left)
    return (read(x, start), read(y, start), read(z, start)), is_used


@inline
def _observe_surface(model: _Model, points: _Batched, deviation: float, terms: np.ndarray) -> float:
    count, misfit = points.size, filled(0)
    for start in range(0, count, BATCH):
        seen, is_used = _read(points, start)
        sight = rotated(seen, model.to_local)
        point = plus(for_all(model.eye), sight)
        normal, is_in_cup = entry_normal(model.shape, model.half, model.eye, sight), 0
        if model.shape == CYLINDER:
            is_in_cup = is_inside_cup(model.half, normal, point, _OUTLIER * deviation)
        across = deviation * dot(normal, sight) / seen[2]
        share = where(is_used & ~is_in_cup, _INDEPENDENT_POINTS / count, 0)
        own = abs(_observe(model, normal, point, across, share, terms, start))
        misfit += where(is_used, where(is_in_cup, _CUP_MISFIT, own), 0)
    return total(misfit) / max(count, 1)


@inline
def _observe_edges(
    model: _Model, rays: _Batched, ray_count: int, deviation: float, terms: np.ndarray
) -> float:
    first, misfit = terms.shape[1] - BATCH - rays.coordinates.shape[1], filled(0)
    for start in range(0, rays.size, BATCH):
        seen, is_used = _read(rays, start)
        ray = rotated(seen, model.to_local)
        normal, point = grazed_plane(model.shape, model.half, model.eye, ray)
        share = where(is_used, _INDEPENDENT_RAYS / ray_count, 0)
        own = _observe(model, normal, point, filled(deviation), share, terms, first + start)
        # A part that sticks far out counts twice, since a gripper would hit it.
        misfit += where(is_used, abs(own) + where(own > 0.9, 1, 0), 0)
    return total(misfit) / max(rays.size, 1)


@inline
def _observe_plane(model: _Model, goal: _Goal, terms: np.ndarray) -> None:
    """It is all of the last batch."""
    down = for_all(scaled(rotated(goal.plane_normal, model.to_local), -1.0))
    lowest = farthest(model.shape, model.half, down)
    gap = goal.plane_offset + dot(down, minus(for_all(model.eye), lowest))
    point, share = plus(lowest, scaled(down, gap)), filled(_FIRM * length(goal.plane_normal))
    # With so wide a deviation, no gap makes it an outlier.
    _observe(model, down, point, filled(1), share, terms, terms.shape[1] - BATCH)


@inline
def _observe(
    model: _Model,
    normal: Vector,
    point: Vector,
    deviation: Tile,
    share: Tile,
    terms: np.ndarray,
    start: int,
) -> Tile:
    """Note the weighted equations that the planes through some points should touch the primitive.

    Returns their misfits, which are negative where a plane cuts the primitive.
    """
    growth, turning = reach_by_half(model.shape, normal), cross(point, normal)
    gap = dot(normal, point) - dot(growth, for_all(model.half))
    variance = deviation * deviation + model.form_deviation * model.form_deviation
    inlying = variance * (model.width * model.width)
    fit = inlying / (inlying + gap * gap)  # Geman and McClure's loss
    weight = fit * math.sqrt(share / variance)
    for axis in range(3):
        write(terms[_SHIFT + axis], start, normal[axis] * weight)
        write(terms[_TURN + axis], start, turning[axis] * weight)
        write(terms[_HALF + axis], start, 0 - growth[axis] * weight)
    write(terms[_GAP], start, 0 - gap * weight)
    return where(gap < 0, fit - 1, 1 - fit)


@inline
def _multiply_out(terms: np.ndarray, sums: np.ndarray) -> None:
    """The upper triangle of the normal equations. The plane's firm one needs double precision."""
    plane = terms.shape[1] - BATCH
    for i in range(_UNKNOWNS):
        for j in range(i, _GAP + 1):
            products = filled(0)
            for start in range(0, plane, BATCH):
                products += read(terms[i], start) * read(terms[j], start)
            sums[i, j] = total(products) + np.float64(terms[i, plane]) * terms[j, plane]


@inline
def _damp(sums: np.ndarray, radius: float, level_axis: int) -> None:
    for axis in range(3):
        sums[_SHIFT + axis, _SHIFT + axis] += _DAMPING
        sums[_HALF + axis, _HALF + axis] += _DAMPING
        is_held = level_axis >= 0 and axis != level_axis
        sums[_TURN + axis, _TURN + axis] += _FIRM if is_held else 2 * _DAMPING * radius * radius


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
