"""Planes fitted to sets of patches, by least squares in inverse depth."""

import math
from typing import Any, NamedTuple

import numpy as np

from rgbd_segmentation.jit import inline
from rgbd_segmentation.planar.patches import Real, solve_2x2, tilt
from rgbd_segmentation.simd.batches import take
from rgbd_segmentation.simd.tables import Row
from rgbd_segmentation.simd.tiles import Tile, count

NO_PLANE = -1
SURFACE = np.dtype(
    [
        # Sums over the pixels, each weighted by its patch's `level_weight`.
        *((name, np.float64) for name in ("n", "x", "y", "w", "xx", "xy", "yy", "xw", "yw")),
        *((name, np.float64) for name in ("a", "b", "c")),  # w = a x + b y + c
        ("fitted", np.int32),  # how many pixels the sums hold
        ("pixels", np.int32),  # those, and any that were only counted
        ("origin", np.int32),  # the previous frame's plane that it continues, or NO_PLANE
        ("is_curved", np.bool_),  # whether that plane was curved, or nearly
        ("is_fickle", np.bool_),  # whether it had lately gone and come back
    ],
    align=True,
)

COST_UNIT = 18  # the cost of one variance; at `smoothness` 45 a cell's side costs 2.5
OUTLIER_COST = 9 * COST_UNIT  # what a patch pays for having no plane
_MAX_VARIANCES = 1000.0


Equation = Any  # a SURFACE, a PLANE or `Planes`


class Planes(NamedTuple):
    """A batch of equations."""

    a: Tile
    b: Tile
    c: Tile


@inline
def planes_of(surfaces: np.ndarray, labels: Tile) -> Planes:
    return Planes(
        take(surfaces["a"], labels), take(surfaces["b"], labels), take(surfaces["c"], labels)
    )


@inline
def empty(surface: np.record) -> None:
    """Forget the pixels, and keep the equation."""
    surface.n = surface.x = surface.y = surface.w = 0.0
    surface.xx = surface.xy = surface.yy = surface.xw = surface.yw = 0.0
    surface.fitted = surface.pixels = 0


@inline
def add_patch(surface: np.record, patch: Row) -> None:
    pixels, weight = count(patch.mask), np.float64(patch.level_weight)
    n = weight * pixels
    x, y = n * patch.x, n * patch.y
    xx, xy, yy = weight * patch.xx, weight * patch.xy, weight * patch.yy
    surface.fitted += pixels
    surface.pixels += pixels
    surface.n += n
    surface.x += x
    surface.y += y
    surface.w += n * patch.w
    surface.xx += x * patch.x + xx
    surface.xy += x * patch.y + xy
    surface.yy += y * patch.y + yy
    surface.xw += x * patch.w + patch.a * xx + patch.b * xy
    surface.yw += y * patch.w + patch.a * xy + patch.b * yy


@inline
def add_surface(surface: np.record, other: np.record) -> None:
    surface.fitted += other.fitted
    surface.pixels += other.pixels
    surface.n += other.n
    surface.x += other.x
    surface.y += other.y
    surface.w += other.w
    surface.xx += other.xx
    surface.xy += other.xy
    surface.yy += other.yy
    surface.xw += other.xw
    surface.yw += other.yw


@inline
def centre(surface: np.record) -> tuple[float, float, float]:
    """The mean x, y and w."""
    return surface.x / surface.n, surface.y / surface.n, surface.w / surface.n


@inline
def spread(surface: np.record) -> tuple[float, float, float]:
    """The covariance of the rays: xx, xy, yy."""
    x, y, _ = centre(surface)
    ridge = 1e-12
    xx, yy = surface.xx / surface.n - x * x, surface.yy / surface.n - y * y
    return xx + ridge, surface.xy / surface.n - x * y, yy + ridge


@inline
def variance(surface: np.record) -> float:
    """What a patch's level may deviate by, on average over the surface."""
    return surface.fitted / surface.n


@inline
def solve(surface: np.record) -> None:
    """Fit the equation to the pixels, if there are any."""
    if surface.pixels == 0:
        return
    x, y, w = centre(surface)
    xx, xy, yy = spread(surface)
    xw, yw = surface.xw / surface.n - x * w, surface.yw / surface.n - y * w
    surface.a, surface.b = solve_2x2(xx, xy, xy, yy, xw, yw)
    surface.c = w - surface.a * x - surface.b * y


@inline
def height(surface: Equation, x: Real, y: Real) -> Real:
    """The plane's inverse depth on ray (x, y, 1)."""
    return surface.a * x + surface.b * y + surface.c


@inline
def nearness(surface: Equation) -> Real:
    """One over the plane's distance from the camera."""
    return math.sqrt(surface.a**2 + surface.b**2 + surface.c**2)


@inline
def cosine(surface: np.record, other: np.record) -> float:
    """Of the angle between two planes' normals."""
    dot = surface.a * other.a + surface.b * other.b + surface.c * other.c
    return dot / (nearness(surface) * nearness(other))


@inline
def misfit(patch: Row, surface: Equation) -> Real:
    """How far a patch's normal and depth are from a plane's, in variances."""
    level = patch.w - height(surface, patch.x, patch.y)
    return (
        level * level * patch.level_weight + tilt(patch, surface.a, surface.b) * patch.tilt_weight
    )


@inline
def data_cost(patch: Row, surface: Equation) -> Real:
    """To be rounded down."""
    return COST_UNIT * min(misfit(patch, surface), _MAX_VARIANCES)
