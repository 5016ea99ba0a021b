"""Plane equations in inverse depth: on ray (x, y, 1), w = 1/z = a x + b y + c.

(a, b, c) is the plane's normal, facing away from the camera, over its distance.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.batches import take
from rgbd_segmentation.compiler.simd.tiles import Tile
from rgbd_segmentation.geometry.vectors import dot

Real = Any  # a float32, a float64 or a tile; a function is compiled for whichever it is given
Equation = Any  # any record with the fields a, b and c, or `Equations`


class Equations(NamedTuple):
    """A batch of equations."""

    a: Tile
    b: Tile
    c: Tile


@inline
def equations_of(surfaces: np.ndarray, labels: Tile) -> Equations:
    return Equations(
        take(surfaces["a"], labels), take(surfaces["b"], labels), take(surfaces["c"], labels)
    )


@inline
def inverse_depth_on(surface: Equation, x: Real, y: Real) -> Real:
    """The plane's inverse depth on ray (x, y, 1)."""
    return surface.a * x + surface.b * y + surface.c


@inline
def inverse_distance(surface: Equation) -> Real:
    """One over the plane's distance from the camera."""
    return math.sqrt(surface.a**2 + surface.b**2 + surface.c**2)


@inline
def is_within(surface: Equation, other: Equation, degrees: float) -> bool:
    """Whether two planes' normals are nearer than an acute angle. No roots, so it is quick."""
    normal, other_normal = (surface.a, surface.b, surface.c), (other.a, other.b, other.c)
    along, least_cosine = dot(normal, other_normal), math.cos(math.radians(degrees))
    return along * abs(along) > least_cosine**2 * dot(normal, normal) * dot(
        other_normal, other_normal
    )
