"""The planes that touch a box, a cylinder or a sphere, in kernels.

The primitive is centred on the origin, with the half lengths `half`. A cylinder's axis is z.
`eye` is the camera's place.
"""

import math

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.geometry.vectors import (
    Vector,
    across,
    cross,
    dot,
    length,
    minus,
    plus,
    scaled,
    unit,
)
from rgbd_segmentation.shapes.names import BOX, CYLINDER, SPHERE

_WALL = 0.25  # of its radius: how far inside a cylinder the inner wall or floor of a cup may lie


@inline
def reach_by_half(shape: int, normal: Vector) -> Vector:
    """How much the reach along a unit normal grows with each half length."""
    x, y, z = normal
    if shape == BOX:
        return abs(x), abs(y), abs(z)
    return (math.sqrt(x * x + y * y), 0.0, abs(z)) if shape == CYLINDER else (1.0, 0.0, 0.0)


@inline
def farthest(shape: int, half: Vector, direction: Vector) -> Vector:
    """The primitive's farthest point along a unit direction."""
    x, y, z = direction
    if shape == SPHERE:
        return scaled(direction, half[0])
    if shape == CYLINDER:
        x, y, _ = scaled(unit((x, y, 0.0)), half[0])
        return x, y, math.copysign(half[2], z)
    return math.copysign(half[0], x), math.copysign(half[1], y), math.copysign(half[2], z)


@inline
def entry_normal(shape: int, half: Vector, eye: Vector, ray: Vector) -> Vector:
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
    for axis in range(3):
        if shape == SPHERE or (shape == CYLINDER and axis < 2):
            continue
        side = math.copysign(1.0, eye[axis])
        entry = (side * half[axis] - eye[axis]) / ray[axis]
        if side * eye[axis] > half[axis] and side * ray[axis] < 0 and entry > latest:
            normal, latest = scaled(_axis(axis), side), entry
    return normal


@inline
def is_inside_cup(half: Vector, normal: Vector, point: Vector, noise: float) -> bool:
    """Whether a point that is seen through a cylinder's end lies on its inner wall or floor."""
    depth = half[2] - normal[2] * point[2]
    to_wall = half[0] - math.sqrt(point[0] * point[0] + point[1] * point[1])
    is_on_wall = -noise < to_wall < _WALL * half[0] + noise
    is_within = abs(normal[2]) == 1 and noise < depth < 2 * half[2] + noise
    return is_within and (is_on_wall or depth > 2 * half[2] - _WALL * half[0] - noise)


@inline
def grazed_plane(shape: int, half: Vector, eye: Vector, ray: Vector) -> tuple[Vector, Vector]:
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
        gap = dot(normal, eye) - dot(reach_by_half(shape, normal), half)
        if gap > widest and length(normal) > 0.5:
            best, widest, along = normal, gap, tangent
    if widest == -math.inf:
        return best, across(eye, ray)
    square = across(ray, unit(along))
    to_edge = dot(minus(farthest(shape, half, best), eye), square) / dot(square, square)
    return best, plus(eye, scaled(ray, to_edge))


@inline
def _axis(index: int) -> Vector:
    return 1.0 * (index == 0), 1.0 * (index == 1), 1.0 * (index == 2)
