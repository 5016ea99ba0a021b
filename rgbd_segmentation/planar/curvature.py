"""Tells a face from a strip of a cylinder or bowl, by fitting a quadric to its pixels."""

import math

import numpy as np

from rgbd_segmentation.jit import inline
from rgbd_segmentation.planar.elimination import UNKNOWNS, eliminate
from rgbd_segmentation.planar.grid import Grid, ramp, tile_of
from rgbd_segmentation.planar.surfaces import centre, cosine, nearness, spread
from rgbd_segmentation.regions.tiles import total, where

_SS, _ST, _TT = 3, 4, 5  # the regressors are 1, s, t, ss, st, tt
MIN_RADIUS = 1.0  # metres; gentler curves are a sensor's warp
TURN_DEGREES = 22.0  # from side to side; less may be a small face's rounded edges
SAG = 0.2  # variances that the curve must explain
GENTLE_DEGREES = 50.0
GENTLE_STEP = 4.0
GENTLE_RATIO = 5.0
CLEAR_SAG = 2.0
EVIDENCE_POWER = 0.5


@inline
def add_piece(sums: np.ndarray, grid: Grid, piece: np.record, surface: np.record) -> None:
    """Add a piece's pixels, in coordinates s and t in which the surface has unit spread."""
    lens, (x, y, _) = grid.lens[piece.cell], centre(surface)
    sx, tx, ty = _whitening(surface)
    s = where(piece.mask, ramp(lens, sx, 0, -sx * x), 0)
    t = where(piece.mask, ramp(lens, tx, ty, -tx * x - ty * y), 0)
    error = tile_of(grid, piece.cell) - ramp(lens, surface.a, surface.b, surface.c)
    terms = where(piece.mask, 1, 0), s, t, s * s, s * t, t * t, where(piece.mask, error, 0)
    for row in range(UNKNOWNS + 1):
        for column in range(row, UNKNOWNS + 1):
            sums[row, column] += total(terms[row] * terms[column])


@inline
def bend(sums: np.ndarray, surface: np.record) -> float:
    """How curved the surface is; above 1 it is no plane."""
    pixels = sums[0, 0]
    eliminate(sums)
    explained = sums[UNKNOWNS, _SS] + sums[UNKNOWNS, _ST] + sums[UNKNOWNS, _TT]
    sag = explained / pixels * surface.n / surface.fitted
    evidence = sag * (pixels / 640) ** EVIDENCE_POWER

    ss, st, tt = sums[_SS, UNKNOWNS], sums[_ST, UNKNOWNS], sums[_TT, UNKNOWNS]
    rise = abs(ss + tt) / 2 + math.hypot(ss - tt, st) / 2  # in w, one spread from the centre
    direction = math.atan2(st, ss - tt) / 2 + (math.pi / 2 if ss + tt < 0 else 0)
    length = _metres_along(surface, math.cos(direction), math.sin(direction))
    curvature = 2 * rise / (centre(surface)[2] * nearness(surface) * length**2)
    turn = math.degrees(curvature * length * math.sqrt(12))
    is_clear = max(turn / TURN_DEGREES, math.sqrt(sag / CLEAR_SAG))
    return min(curvature * MIN_RADIUS, math.sqrt(evidence / SAG), is_clear)


@inline
def is_gentle(contact: np.record, small: np.record, large: np.record) -> bool:
    """Whether two regions meet as the strips of a curve do: alike in size, at a shallow angle."""
    step = (contact.step / contact.length) ** 2 * small.n / small.fitted
    is_shallow = cosine(small, large) > math.cos(math.radians(GENTLE_DEGREES))
    return is_shallow and step < GENTLE_STEP and large.pixels < GENTLE_RATIO * small.pixels


@inline
def _whitening(surface: np.record) -> tuple[float, float, float]:
    """Coefficients for s = sx x and t = tx x + ty y, about the centre."""
    xx, xy, yy = spread(surface)
    ty = 1 / math.sqrt(max(yy - xy * xy / xx, 1e-12))
    return 1 / math.sqrt(xx), -ty * xy / xx, ty


@inline
def _metres_along(surface: np.record, s: float, t: float) -> float:
    """The length on the plane of a step (s, t) from its centre."""
    sx, tx, ty = _whitening(surface)
    dx = s / sx
    dy = (t - tx * dx) / ty
    x, y, w = centre(surface)
    shrink = (surface.a * dx + surface.b * dy) / w
    return math.sqrt((dx - x * shrink) ** 2 + (dy - y * shrink) ** 2 + shrink**2) / w
