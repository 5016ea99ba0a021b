"""Tells a face from a strip of a cylinder or a bowl, by its own pixels and by its neighbours."""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.tables import Row, one
from rgbd_segmentation.compiler.simd.tiles import count, total, where
from rgbd_segmentation.geometry.least_squares import UNKNOWNS, add_equations, eliminate
from rgbd_segmentation.geometry.planes import (
    inverse_distance,
    is_within,
)
from rgbd_segmentation.planar.assemble.components import WELL_FITTED_PIXELS, Regions
from rgbd_segmentation.planar.assemble.merging import Groups
from rgbd_segmentation.planar.assemble.uncertainty import chance_tilt, noise_of
from rgbd_segmentation.planar.measure.grid import CellGrid, ramp, tile_of
from rgbd_segmentation.planar.measure.surfaces import (
    NO_PLANE,
    centre,
    mean_w,
    narrow_spread,
    spread,
    variance,
)
from rgbd_segmentation.sensor.noise import Noise

# A quadric is fitted to each plane, in coordinates s and t in which its pixels have unit spread.
_SS, _ST, _TT = 3, 4, 5  # the regressors are 1, s, t, ss, st, tt
QUADRIC = np.dtype(
    [
        ("sums", np.float64, (UNKNOWNS + 1, UNKNOWNS + 1)),
        *((name, np.float64) for name in ("x", "y")),  # the centre
        *((name, np.float64) for name in ("sx", "tx", "ty")),  # s = sx x, t = tx x + ty y
        ("stray", np.float64),  # sum over the pixels of their piece's squared mean error
        ("pieces", np.int32),
        ("gentle_border", np.int32),  # pixels of border with other strips
    ],
    align=True,
)

SAMPLED_PIXELS = 1800  # a larger plane is judged from a sample of its pieces
_DICE, _GOLDEN_STEP = 1 << 16, 40503  # spread the samples evenly, and never in columns
MAIN_SHARE = 0.3  # of the largest region; what merged into a plane is not held against it
MAX_RADIUS = 1.0  # metres; gentler curves are a sensor's warp
MIN_SAG = 0.2  # variances that the curve must explain
MIN_TURN_DEGREES = 22.0  # from side to side; less may be a small face's rounded edges
CHANCE_SAG = 1.0  # what it explains of noise alone, times the number of pieces
CLEAR_SAG = 2.0  # variances that make a curve however little it turns
# A surface is lumpy if it strays from its plane by both of these, as people do and walls do not:
MAX_STRAY = 3.4  # deviations of the sensor's noise
MAX_STRAY_PRODUCT = 1.3  # of those, and of that stray over its spread the narrow way
MOVING_SUSPICION = 2.6  # on that, since what moves through a scene is nearly always a body
# It is lost in noise, as blobs on a far stereo floor are, if it is past the first two and narrow:
MAX_CHANCE_DEGREES = 2.0
MAX_NOISE = 0.025  # metres
WIDEST_BLOB = 0.25  # radians
MIN_FACING = 0.08  # cosine to the ray; smoothed depth hangs steeper sheets from every edge

# Strips of one curve are alike in size, and meet at a shallow angle without a step.
GENTLE_DEGREES = 58.0
GENTLE_STEP = 4.0  # variances
GENTLE_SIZE_RATIO = 5.0
GENTLE_GAIN = (
    0.55  # on the score, for each side of a square of the plane's area that is such border
)
GENTLE_SIDES = 4.5  # at most

# A narrow strip along a curve is part of it, as a cylinder's side is near its outline.
RIM_LENGTH = 1.2  # their border, in sides of a square of the strip's area
RIM_STEP = 36.0  # variances; across more, the curve merely stands in front of the strip
RIM_DEGREES = 70.0
RIM_CURVATURE = 3.0  # the most that the strip takes over


@stage
def measure_curvature(
    grid: CellGrid, regions: Regions, groups: Groups, planes: np.ndarray, quadrics: np.ndarray
) -> None:
    """Set the `nonplanarity` of each plane that has none recalled. Above 1, it is curved."""
    plane_of, contacts = groups.plane_of, regions.touches.contacts[: regions.counts[0].contacts]
    for index, plane in enumerate(planes):
        _start(quadrics[index], groups.surfaces[plane.region])
    _sample_pieces(grid, regions, groups, planes, quadrics)
    for contact in contacts:
        if _is_gentle(contact, groups.surfaces[contact.first], groups.surfaces[contact.second]):
            for index in (plane_of[contact.first], plane_of[contact.second]):
                if index != NO_PLANE:
                    quadrics[index].gentle_border += contact.length
    for index, plane in enumerate(planes):
        if plane.is_recalled or quadrics[index].pieces == 0:
            continue
        sides = min(quadrics[index].gentle_border / math.sqrt(plane.pixels), GENTLE_SIDES)
        quadric, surface = quadrics[index], groups.surfaces[plane.region]
        pixels = quadric.sums[0, 0]
        curve = _curvature(quadric, surface, suspicion=1 + GENTLE_GAIN * sides)
        facing = 1 / (inverse_distance(surface) * math.sqrt(plane.x**2 + plane.y**2 + plane.z**2))
        plane.stray = math.sqrt(quadric.stray / pixels)
        doubt = max(_lumpiness(grid.noise, surface, plane), _noisiness(grid.noise, surface))
        plane.nonplanarity = max(curve, doubt, MIN_FACING / facing)
    for contact in contacts:
        small, large = plane_of[contact.first], plane_of[contact.second]
        if NO_PLANE in (small, large) or _has_step(
            contact, groups.surfaces[contact.first], RIM_STEP
        ):
            continue
        if _is_rim(contact, planes[small], planes[large]):
            planes[small].nonplanarity = max(
                planes[small].nonplanarity, min(planes[large].nonplanarity, RIM_CURVATURE)
            )


@inline
def _start(quadric: np.record, surface: np.record) -> None:
    xx, xy, yy = spread(surface)
    quadric.x, quadric.y, _ = centre(surface)
    quadric.sx, quadric.ty = 1 / math.sqrt(xx), 1 / math.sqrt(max(yy - xy * xy / xx, 1e-12))
    quadric.tx = -quadric.ty * xy / xx
    quadric.stray = quadric.pieces = quadric.gentle_border = 0
    quadric.sums[:] = 0


@inline
def _sample_pieces(
    grid: CellGrid, regions: Regions, groups: Groups, planes: np.ndarray, quadrics: np.ndarray
) -> None:
    sizes, chances = regions.surfaces["pixels"], groups.spare
    for region, index in enumerate(groups.plane_of[: regions.counts[0].regions]):
        chances[region] = 0
        if index != NO_PLANE and not planes[index].is_recalled:
            is_main = sizes[region] >= MAIN_SHARE * sizes[planes[index].region]
            chances[region] = is_main * _DICE * min(SAMPLED_PIXELS / planes[index].pixels, 1)
    for piece, region in enumerate(regions.of_piece[: regions.pieces.size[0]]):
        if piece * _GOLDEN_STEP % _DICE < chances[region]:
            index, sampled = groups.plane_of[region], one(regions.pieces.table, piece)
            # Sensors round every edge off, so a face that is wide enough is judged by its inside.
            is_wide = regions.surfaces[region].fitted >= WELL_FITTED_PIXELS
            if not is_wide or sampled.mask == grid.valid[sampled.cell]:
                _add_piece(quadrics[index], grid, sampled, planes[index])


@inline
def _add_piece(quadric: np.record, grid: CellGrid, piece: Row, plane: np.record) -> None:
    lens, mask, sums = one(grid.lens, piece.cell), piece.mask, quadric.sums
    x, y, sx, tx, ty = quadric.x, quadric.y, quadric.sx, quadric.tx, quadric.ty
    s = where(mask, ramp(lens, sx, 0, -sx * x), 0)
    t = where(mask, ramp(lens, tx, ty, -tx * x - ty * y), 0)
    error = where(mask, tile_of(grid, piece.cell) - ramp(lens, plane.a, plane.b, plane.c), 0)
    quadric.stray += total(error) ** 2 / count(mask)
    quadric.pieces += 1
    add_equations(sums, (where(mask, 1, 0), s, t, s * s, s * t, t * t, error))


@inline
def _is_gentle(contact: np.record, small: np.record, large: np.record) -> bool:
    return (
        large.pixels < GENTLE_SIZE_RATIO * small.pixels
        and not _has_step(contact, small, GENTLE_STEP)
        and is_within(small, large, GENTLE_DEGREES)
    )


@inline
def _has_step(contact: np.record, surface: np.record, variances: float) -> bool:
    return (contact.step / contact.length) ** 2 >= variances * variance(surface)


@inline
def _is_rim(contact: np.record, small: np.record, large: np.record) -> bool:
    """Whether a narrow strip runs along a larger, curved region."""
    is_narrow = contact.length > RIM_LENGTH * math.sqrt(small.pixels)
    return is_narrow and large.nonplanarity > 1 and is_within(small, large, RIM_DEGREES)


@inline
def _lumpiness(noise: Noise, surface: np.record, plane: np.record) -> float:
    """Above 1 if the surface strays from its plane in a way that is no one curve, as a body."""
    of_level, of_pixel = noise_of(noise, surface)
    # A piece at a border may be a few pixels, so some of their own noise is left in its mean.
    deviations = plane.stray / math.sqrt(of_level + of_pixel / 4)
    share = plane.stray * plane.z / inverse_distance(surface) / narrow_spread(surface)
    suspicion = MOVING_SUSPICION if plane.is_moving else 1.0
    return suspicion * min(
        deviations / MAX_STRAY, math.sqrt(deviations * share / MAX_STRAY_PRODUCT)
    )


@inline
def _noisiness(noise: Noise, surface: np.record) -> float:
    """Above 1 if anything of this size would look flat, or noise alone could have made it."""
    metres = math.sqrt(noise_of(noise, surface)[0]) / mean_w(surface) ** 2
    xx, xy, yy = spread(surface)
    angle = math.sqrt(12 * math.sqrt(max(xx * yy - xy * xy, 1e-30)))  # the side of a like square
    degrees = math.degrees(chance_tilt(noise, surface))
    return min(degrees / MAX_CHANCE_DEGREES, metres / MAX_NOISE, WIDEST_BLOB / angle)


@inline
def _curvature(quadric: np.record, surface: np.record, suspicion: float) -> float:
    """The least of the ratios by which the surface passes each test for a curve."""
    sums = quadric.sums
    pixels = sums[0, 0]
    eliminate(sums, UNKNOWNS)
    explained = sums[UNKNOWNS, _SS] + sums[UNKNOWNS, _ST] + sums[UNKNOWNS, _TT]
    sag = max(explained / pixels / variance(surface) - CHANCE_SAG / quadric.pieces, 0)

    ss, st, tt = sums[_SS, UNKNOWNS], sums[_ST, UNKNOWNS], sums[_TT, UNKNOWNS]
    mean, half_range = (ss + tt) / 2, math.hypot(ss - tt, st) / 2
    nonplanarity = 0.0
    # A long strip of a body sags most along its length, but curves most across it.
    for side in (1, -1):
        rise = abs(mean + side * half_range)  # in w, one spread from the centre
        direction = (math.atan2(st, ss - tt) + (side < 0) * math.pi) / 2
        length = _metres_along(quadric, surface, math.cos(direction), math.sin(direction))
        curvature = 2 * rise / (mean_w(surface) * inverse_distance(surface) * length**2)
        turn = math.degrees(curvature * length * math.sqrt(12))
        depth = math.sqrt(sag) * rise / (abs(mean) + half_range + 1e-30)
        is_plain = max(turn / MIN_TURN_DEGREES, depth / math.sqrt(CLEAR_SAG))
        evidence = suspicion * min(depth / math.sqrt(MIN_SAG), is_plain)
        nonplanarity = max(nonplanarity, min(curvature * MAX_RADIUS, evidence))
    return nonplanarity


@inline
def _metres_along(quadric: np.record, surface: np.record, s: float, t: float) -> float:
    """The length on the plane of a step (s, t) from its centre."""
    dx = s / quadric.sx
    dy = (t - quadric.tx * dx) / quadric.ty
    x, y, w = centre(surface)
    shrink = (surface.a * dx + surface.b * dy) / w
    return math.sqrt((dx - x * shrink) ** 2 + (dy - y * shrink) ** 2 + shrink**2) / w
