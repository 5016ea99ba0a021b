"""Where the border between two facets should run, if noise hides which plane is nearer."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.tables import Row
from rgbd_segmentation.compiler.simd.tiles import AREA, Tile, where
from rgbd_segmentation.geometry.planes import (
    is_within,
)
from rgbd_segmentation.planar.measure.grid import ramp
from rgbd_segmentation.planar.measure.surfaces import centre

CREASE_DEGREES = 14.0  # planes nearer to parallel have no sharp line in common
LIFT_SHARE = 0.5  # a crease follows the sensor's warp only so far, to stay straight
CREASE_PRIOR = 2.0  # variances per pixel that it takes to cross that line


@inline
def favoured_pixels(
    lens: Row, anchor: Row, other: Row, facet: np.record, other_facet: np.record
) -> Tile:
    """The variances by which each pixel of a cell leans to the first of two anchors."""
    if not is_within(anchor, other, CREASE_DEGREES):
        a, b = anchor.a - other.a, anchor.b - other.b
        lift = anchor.lift - other.lift
        c = anchor.c - other.c - lift
        own, theirs = a * anchor.x + b * anchor.y + c, a * other.x + b * other.y + c
        if own * theirs >= 0:
            # Under heavy noise, cells near the crease may be labelled on its wrong side.
            (x, y, _), (other_x, other_y, _) = centre(facet), centre(other_facet)
            own, theirs = np.float32(a * x + b * y + c), np.float32(a * other_x + b * other_y + c)
        if own * theirs < 0:
            is_own_side = ramp(lens, a * own, b * own, (c + LIFT_SHARE * lift) * own) > 0
            return where(is_own_side, CREASE_PRIOR, -CREASE_PRIOR)
    return _nearer(lens, anchor, other)


@inline
def _nearer(lens: Row, anchor: Row, other: Row) -> Tile:
    """Positive on the first anchor's side of halfway, in square cells."""
    scale = 1 / (AREA * lens.xu * lens.yv)
    dx, dy = (anchor.x - other.x) * scale, (anchor.y - other.y) * scale
    return ramp(lens, dx, dy, -(dx * (anchor.x + other.x) + dy * (anchor.y + other.y)) / 2)
