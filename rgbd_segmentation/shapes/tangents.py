"""The planes that touch a box, a cylinder or a sphere, for a batch of rays at a time.

The primitive is centred on the origin, with the half lengths `half`. A cylinder's axis is z.
`eye` is the camera's place.
"""

import math

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.tiles import Mask, Tile, filled, where
from rgbd_segmentation.geometry.vectors import (
    Vector,
    across,
    along_axis,
    cross,
    dot,
    minus,
    plus,
    scaled,
    unit,
)
from rgbd_segmentation.shapes.names import BOX, CYLINDER, SPHERE

_WALL = 0.25  # of its radius: how far inside a cylinder the inner wall or floor of a cup may lie


@inline
def for_all(a: Vector) -> Vector:
    """A batch of one vector."""
    return filled(a[0]), filled(a[1]), filled(a[2])


@inline
def reach_by_half(shape: int, normal: Vector) -> Vector:
    """How much the reach along a unit normal grows with each half length."""
    x, y, z = normal
    if shape == BOX:
        return abs(x), abs(y), abs(z)
    if shape == CYLINDER:
        return math.sqrt(x * x + y * y), filled(0), abs(z)
    return filled(1), filled(0), filled(0)


@inline
def farthest(shape: int, half: Vector, direction: Vector) -> Vector:
    """The primitive's farthest point along a unit direction."""
    x, y, z = direction
    if shape == SPHERE:
        return scaled(direction, half[0])
    if shape == CYLINDER:
        x, y, _ = scaled(unit((x, y, filled(0))), half[0])
        return x, y, _signed(half[2], z)
    return _signed(half[0], x), _signed(half[1], y), _signed(half[2], z)


@inline
def entry_normal(shape: int, half: Vector, eye: Vector, ray: Vector) -> Vector:
    """The normal where a ray enters the primitive, or passes nearest.

    It depends on the ray alone. The face nearest to a noisy point would bias the fit.
    """
    normal, latest = for_all((0.0, 0.0, math.copysign(1.0, eye[2]))), filled(-math.inf)
    if shape != BOX:
        flat = 1.0 if shape == SPHERE else 0.0
        start, along = for_all((eye[0], eye[1], eye[2] * flat)), (ray[0], ray[1], ray[2] * flat)
        slowness = 1 / (dot(along, along) + 1e-12)
        nearest = (0 - dot(start, along)) * slowness
        passing = plus(start, scaled(along, nearest))
        latest = nearest - math.sqrt(max(half[0] ** 2 - dot(passing, passing), 0) * slowness)
        normal = unit(plus(start, scaled(along, latest)))
    for axis in range(0 if shape == BOX else 2 if shape == CYLINDER else 3, 3):
        side = math.copysign(1.0, eye[axis])
        if side * eye[axis] > half[axis]:
            entry = (side * half[axis] - eye[axis]) / ray[axis]
            is_later = (side * ray[axis] < 0) & (entry > latest)
            normal = _choose(is_later, for_all(along_axis(axis, side)), normal)
            latest = where(is_later, entry, latest)
    return normal


@inline
def is_inside_cup(half: Vector, normal: Vector, point: Vector, noise: float) -> Mask:
    """Whether a point that is seen through a cylinder's end lies on its inner wall or floor."""
    depth = half[2] - normal[2] * point[2]
    to_wall = half[0] - math.sqrt(point[0] * point[0] + point[1] * point[1])
    is_on_wall = (to_wall > -noise) & (to_wall < _WALL * half[0] + noise)
    is_within = (abs(normal[2]) == 1) & (depth > noise) & (depth < 2 * half[2] + noise)
    return is_within & (is_on_wall | (depth > 2 * half[2] - _WALL * half[0] - noise))


@inline
def grazed_plane(shape: int, half: Vector, place: Vector, ray: Vector) -> tuple[Vector, Vector]:
    """Of the planes through a ray from a place, the one that clears the primitive most.

    Returns its outward normal, and the ray's point that is nearest to where it should touch.
    """
    ray, eye, widest = unit(ray), for_all(place), filled(-math.inf)
    passing = across(eye, ray)
    if shape == SPHERE:
        return unit(passing), passing
    best = along = ray
    for edge in range(3):
        tangent = for_all(along_axis(edge, 1.0))
        if shape == CYLINDER and edge < 2:  # one of the rims, where the ray crosses its plane
            crossing = plus(eye, scaled(ray, ((2 * edge - 1) * half[2] - eye[2]) / ray[2]))
            tangent = unit((0 - crossing[1], crossing[0], filled(0)))
        normal = unit(cross(ray, tangent))
        normal = scaled(normal, _signed(1.0, dot(normal, eye)))
        gap = dot(normal, eye) - dot(reach_by_half(shape, normal), for_all(half))
        is_wider = (gap > widest) & (dot(normal, normal) > 0.25)
        best, along = _choose(is_wider, normal, best), _choose(is_wider, tangent, along)
        widest = where(is_wider, gap, widest)
    square = across(ray, along)
    to_edge = dot(minus(farthest(shape, half, best), eye), square) / (dot(square, square) + 1e-12)
    return best, plus(eye, scaled(ray, to_edge))


@inline
def _signed(size: float, sign: Tile) -> Tile:
    return where(sign < 0, -size, size)


@inline
def _choose(mask: Mask, a: Vector, b: Vector) -> Vector:
    return where(mask, a[0], b[0]), where(mask, a[1], b[1]), where(mask, a[2], b[2])
