"""How far a fitted plane may be from the true one.

Pixels are not independent: noise comes in blobs, and a sensor bends the whole image a little. So
the error does not fall with the root of the pixel count.
"""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.tiles import AREA, SIDE
from rgbd_segmentation.geometry.planes import inverse_distance
from rgbd_segmentation.geometry.vectors import dot, scaled
from rgbd_segmentation.planar.measure.surfaces import centre, mean_w, spread
from rgbd_segmentation.sensor.noise import LEVEL, PIXEL, TILT, Noise, bin_of

# These were set so that two deviations hold 95 % of the errors on the simulated sensors.
_BLOB_SHARE = 0.92
_BORDER_PIXELS = 25.0
_BROAD_BLOB = 0.0035  # 1/m; a sensor whose blobs are this high has broader ones than we can measure
_WARP = 0.0003  # 1/m
_WARP_SLOPE, _OUTER_WARP_SLOPE = 0.0012, 0.007  # 1/m per unit of ray: in the middle, and at ray 1
_CELL_SPREAD = AREA * (SIDE**2 - 1) / 12  # the sum of its pixels' squared columns


@inline
def noise_of(noise: Noise, surface: np.record) -> tuple[float, float]:
    """The variance of a cell's mean inverse depth on a surface, and of one pixel's."""
    index = int(bin_of(np.float32(mean_w(surface))))
    return noise[LEVEL, index], noise[PIXEL, index]


@inline
def chance_tilt(noise: Noise, surface: np.record) -> float:
    """One standard deviation of the normal that noise alone gives, in radians."""
    return _fit_errors(surface, _variance_of_mean(noise, surface, 0.0), 0.0, 0.0)[0]


@inline
def plane_errors(noise: Noise, surface: np.record, stray: float) -> tuple[float, float]:
    """One standard deviation of the normal in radians, and of the offset in metres.

    `stray` is how far the surface's cells lie from its plane, in inverse depth.
    """
    x, y, _ = centre(surface)
    warp_slope = _WARP_SLOPE + _OUTER_WARP_SLOPE * (x * x + y * y)
    roughness = max(noise_of(noise, surface)[0] / _BROAD_BLOB**2, 1.0)
    scatter = _BLOB_SHARE * roughness * _variance_of_mean(noise, surface, stray)
    # Along its border, a surface takes in pixels of its neighbours that lie within their noise.
    scatter += noise_of(noise, surface)[1] * _BORDER_PIXELS / surface.pixels
    return _fit_errors(surface, scatter, _WARP**2, warp_slope**2)


@inline
def _variance_of_mean(noise: Noise, surface: np.record, stray: float) -> float:
    """Each blob of noise counts as one sample. Its area follows from its height and its slope."""
    index = int(bin_of(np.float32(mean_w(surface))))
    blob = max(2 * math.pi * _CELL_SPREAD * noise[LEVEL, index] / noise[TILT, index], AREA)
    return max(noise[LEVEL, index], stray**2) * blob / (surface.pixels + blob)


@inline
def _fit_errors(
    surface: np.record, scatter: float, warp: float, warp_slope: float
) -> tuple[float, float]:
    """Carry variances of inverse depth through the fit.

    `scatter` differs from place to place, `warp` is common to the whole surface, and `warp_slope`
    is that of the warp's slope.
    """
    (x, y, _), (xx, xy, yy) = centre(surface), spread(surface)
    share = scatter / max(xx * yy - xy * xy, 1e-30)
    aa, ab, bb = share * yy + warp_slope, -share * xy, share * xx + warp_slope
    # A change of slope turns the equation's (a, b, c) along these, about the surface's centre.
    along_a, along_b = (1.0, 0.0, -x), (0.0, 1.0, -y)
    offset = 1 / inverse_distance(surface)
    normal = scaled((surface.a, surface.b, surface.c), offset)
    a, b, c = dot(normal, along_a), dot(normal, along_b), normal[2]
    lengthwise = aa * a * a + 2 * ab * a * b + bb * b * b + (scatter + warp) * c * c
    whole = (
        aa * dot(along_a, along_a) + 2 * ab * x * y + bb * dot(along_b, along_b) + scatter + warp
    )
    return offset * math.sqrt(max(whole - lengthwise, 0.0)), offset**2 * math.sqrt(lengthwise)
