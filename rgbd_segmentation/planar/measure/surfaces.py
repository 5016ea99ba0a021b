"""Planes fitted to sets of patches, by least squares in inverse depth."""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.batches import read
from rgbd_segmentation.compiler.simd.tables import Row, Table, batch, one
from rgbd_segmentation.compiler.simd.tiles import Mask, first, totals, where
from rgbd_segmentation.geometry.planes import (
    Equation,
    Real,
    inverse_depth_on,
)
from rgbd_segmentation.geometry.vectors import dot, minus, scaled
from rgbd_segmentation.planar.measure.patches import solve_2x2, tilt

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
        ("is_moving", np.bool_),
        ("is_flickering", np.bool_),  # whether it had lately gone and come back
    ],
    align=True,
)

COST_UNIT = 18  # the cost of one variance; at `smoothness` 45 a cell's side costs 2.5
OUTLIER_COST = 9 * COST_UNIT  # what a patch pays for having no plane
_MAX_VARIANCES = 1000.0


@inline
def empty(surface: np.record) -> None:
    """Forget the pixels, and keep the equation."""
    surface.n = surface.x = surface.y = surface.w = 0.0
    surface.xx = surface.xy = surface.yy = surface.xw = surface.yw = 0.0
    surface.fitted = surface.pixels = 0


@inline
def add_patch(surface: np.record, patch: Row) -> None:
    n, xx, xy, yy, xw, yw = _weighted(patch)
    _add_sums(surface, patch, patch.pixels, n, 0.0, 0.0, 0.0, xx, xy, yy, xw, yw)


@inline
def add_patches(
    surfaces: np.ndarray, owners: np.ndarray, patches: Table, start: int, cells: Mask
) -> None:
    """Add the patches of some cells of a batch, each to the surface that `owners` names."""
    patch, owner = batch(patches, start), read(owners, start)
    weight, xx, xy, yy, xw, yw = _weighted(patch)
    while cells:
        # Measured from one of the patches, the sums are small enough for float32.
        cell = start + first(cells)
        base, same = one(patches, cell), cells & (owner == owners[cell])
        n, x, y, w = where(same, weight, 0), patch.x - base.x, patch.y - base.y, patch.w - base.w
        nx, ny = n * x, n * y
        sums = totals(
            where(same, patch.pixels, 0),
            *(n, nx, ny, n * w),
            *(
                where(same, nx * x + xx, 0),
                where(same, nx * y + xy, 0),
                where(same, ny * y + yy, 0),
            ),
            *(where(same, nx * w + xw, 0), where(same, ny * w + yw, 0)),
        )
        _add_sums(surfaces[owners[cell]], base, *sums)
        cells &= ~same


@inline
def _weighted(patch: Row) -> tuple[Real, ...]:
    """A patch's n, and its xx, xy, yy, xw and yw about its own centre."""
    weight = patch.level_weight
    xx, xy, yy = weight * patch.xx, weight * patch.xy, weight * patch.yy
    xw, yw = patch.a * xx + patch.b * xy, patch.a * xy + patch.b * yy
    return weight * patch.pixels, xx, xy, yy, xw, yw


@inline
def _add_sums(surface: np.record, base: Row, pixels: Real, *sums: Real) -> None:
    """Add sums that were taken about the centre of the patch `base`."""
    n, x, y, w, xx, xy, yy, xw, yw = sums
    x0, y0, w0 = np.float64(base.x), np.float64(base.y), np.float64(base.w)
    all_x, all_y, all_w = x + n * x0, y + n * y0, w + n * w0
    surface.fitted += int(pixels)
    surface.pixels += int(pixels)
    surface.n += n
    surface.x += all_x
    surface.y += all_y
    surface.w += all_w
    surface.xx += xx + x * x0 + x0 * all_x
    surface.xy += xy + x * y0 + x0 * all_y
    surface.yy += yy + y * y0 + y0 * all_y
    surface.xw += xw + x * w0 + x0 * all_w
    surface.yw += yw + y * w0 + y0 * all_w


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
def mean_w(surface: np.record) -> float:
    return surface.w / surface.n


@inline
def spread(surface: np.record) -> tuple[float, float, float]:
    """The covariance of the rays: xx, xy, yy."""
    x, y, _ = centre(surface)
    ridge = 1e-12
    xx, yy = surface.xx / surface.n - x * x, surface.yy / surface.n - y * y
    return xx + ridge, surface.xy / surface.n - x * y, yy + ridge


@inline
def narrow_spread(surface: np.record) -> float:
    """The standard deviation of its points in the plane, the narrow way, in metres."""
    (x, y, w), (xx, xy, yy) = centre(surface), spread(surface)
    # How the point on the plane moves with the ray's x, and with its y.
    across = minus((1.0, 0.0, 0.0), scaled((x, y, 1.0), surface.a / w))
    down = minus((0.0, 1.0, 0.0), scaled((x, y, 1.0), surface.b / w))
    aa, ad, dd = dot(across, across), dot(across, down), dot(down, down)
    half_trace = (aa * xx + 2 * ad * xy + dd * yy) / 2
    determinant = max((aa * dd - ad * ad) * (xx * yy - xy * xy), 1e-30)
    widest = half_trace + math.sqrt(max(half_trace**2 - determinant, 0.0))
    return math.sqrt(determinant / widest) / w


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
def misfit(patch: Row, surface: Equation) -> Real:
    """How far a patch's normal and depth are from a plane's, in variances."""
    level = patch.w - inverse_depth_on(surface, patch.x, patch.y)
    return (
        level * level * patch.level_weight + tilt(patch, surface.a, surface.b) * patch.tilt_weight
    )


@inline
def data_cost(patch: Row, surface: Equation) -> Real:
    """To be rounded down."""
    return COST_UNIT * min(misfit(patch, surface), _MAX_VARIANCES)
