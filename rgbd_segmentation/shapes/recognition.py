"""Which primitive fits an object best, tried from a few starts."""

import math
from collections.abc import Iterator
from enum import Enum, auto
from functools import partial

import numpy as np

from rgbd_segmentation.shapes.boxes import (
    Box,
    axes,
    bounding_box,
    box_around,
    lined_up,
    mean_of,
    principal_axes,
    sorted_along,
)
from rgbd_segmentation.shapes.names import BOX, CYLINDER, SPHERE
from rgbd_segmentation.shapes.primitives import Evidence, Primitive, fit_primitive

_THINNING = 4  # Starts are compared on every fourth observation.
_STEPS, _FINAL_STEPS = 8, 4
_PARALLEL = 0.9  # the cosine within which two axes give the same start
_LEVEL = 0.97  # the cosine of 14 degrees
# The rest are misfits.
_PRICES = {SPHERE: 0.0, CYLINDER: 0.025, BOX: 0.03}
_TILT_PRICE = 0.03
_CLOSE = 0.1  # by which thinning may put the best start behind another
_PLAIN = 0.1  # No wrong shape fits a thing this well, unless it is small.
_PLAIN_SIZE = 25  # deviations
# These part the cans, fruit, cartons and pens of HOTS and UOC from their bananas, tools and mugs.
_TRUE, _TRUE_ROUND, _TRUE_EDGE, _ROUGH = 0.28, 0.37, 0.2, 0.28
_TAPER = 0.9  # share of the radius
_BOWL = 0.13  # A bowl passes for a low cup, but its floor fits worse than this.


class Likeness(Enum):
    """How like an object is to its best primitive."""

    TRUE = auto()  # It deserves the name.
    ROUGH = auto()  # It does not, but it is round enough for the fit to show its back.
    NONE = auto()


def likeness(primitive: Primitive, points: np.ndarray, up: np.ndarray) -> Likeness:
    """How well a primitive describes its object."""
    shape, (_, rotation, size) = primitive.shape, primitive.box
    is_upright = shape == CYLINDER and abs(rotation[:, 2] @ up) > _PARALLEL
    if shape == CYLINDER and size[2] < size[0] / 2 and primitive.surface_misfit > _BOWL:
        return Likeness.NONE
    if shape == CYLINDER and not is_upright and _tapers(primitive.box, points):
        return Likeness.NONE
    is_round = shape == SPHERE or is_upright
    if (
        primitive.misfit < (_TRUE_ROUND if is_round else _TRUE)
        and primitive.edge_misfit < _TRUE_EDGE
    ):
        return Likeness.TRUE
    is_close = primitive.surface_misfit < _ROUGH and primitive.edge_misfit < 2 * _ROUGH
    return Likeness.ROUGH if is_round and is_close else Likeness.NONE


def _tapers(cylinder: Box, points: np.ndarray) -> bool:
    """Whether a thing is much thinner at one end, as a carrot is."""
    local = (points - cylinder.center) @ cylinder.rotation
    radii = np.hypot(local[:, 0], local[:, 1])[local[:, 2].argsort()]
    count = len(points) // 12 + 1
    widest = min(np.sort(end)[-1 - count // 8] for end in (radii[:count], radii[-count:]))
    return widest < _TAPER * cylinder.size[0] / 2


def best_primitive(evidence: Evidence, points: np.ndarray, upright: Box) -> Primitive:
    """The box, cylinder or sphere with the least misfit.

    `points` are the evidence's without strays, and `upright` is the box around them.
    """
    thinned = evidence._replace(
        points=evidence.points.thinned(_THINNING),
        rays=evidence.rays.thinned(_THINNING),
        ray_count=evidence.ray_count // _THINNING + 1,
    )
    plain_size = _PLAIN_SIZE * max(evidence.depth_deviation, evidence.form_deviation)
    fits, up = [], upright.rotation[:, 2]
    for fit in _trial_fits(thinned, points, upright):
        fits.append((_cost(fit, up), fit))
        if fit.misfit < _PLAIN and sorted(fit.box.size.tolist())[1] > plain_size:
            break
    fits.sort(key=lambda pair: pair[0])
    least, _ = fits[0]
    close = (fit for cost, fit in fits[:2] if cost < least + _CLOSE)
    finals = [fit_primitive(fit.shape, fit.box, evidence, _FINAL_STEPS) for fit in close]
    return min(finals, key=partial(_cost, up=up))


def _trial_fits(evidence: Evidence, points: np.ndarray, upright: Box) -> Iterator[Primitive]:
    """A fit from each start, the most common first."""
    up, mean = upright.rotation[:, 2], mean_of(points)

    def cylinder(axis: np.ndarray) -> Primitive:
        # It is as deep as it looks wide, behind its nearest points. Quartiles pass over a handle.
        rotation = axes(mean, axis)
        ordered = sorted_along(points, rotation)
        center, _, size = box_around(ordered, rotation, evidence.depth_deviation)
        left, right = ordered[1, len(points) // 4], ordered[1, -1 - len(points) // 4]
        (depth, width, height), side = size.tolist(), center @ rotation[:, 1]
        width = min(width, 2 * (right - left))
        center = center + rotation @ ((width - depth) / 2, (left + right) / 2 - side, 0)
        start = Box(center, rotation, np.array([width, width, height]))
        return fit_primitive(CYLINDER, start, evidence, _STEPS)

    yield (box := fit_primitive(BOX, upright, evidence, _STEPS))
    yield cylinder(up)

    # A ball's points lie, on average, a third of its diameter before its centre.
    diameter = max(upright.size.tolist())
    center = mean * (1 + diameter / 3 / math.hypot(*mean))
    ball = Box(center, upright.rotation, np.array([diameter] * 3))
    yield fit_primitive(SPHERE, ball, evidence, _STEPS)

    (longest, _, thinnest), _ = principal_axes(points)
    start = bounding_box(points, lined_up(points, longest, thinnest), evidence.depth_deviation)
    yield (leaning := fit_primitive(BOX, start, evidence, _STEPS))
    for axis in min(box, leaning, key=partial(_cost, up=up)).box.rotation.T:
        if abs(axis @ up) < _PARALLEL:
            yield cylinder(axis)


def _cost(primitive: Primitive, up: np.ndarray) -> float:
    """A misfit, with a price on freedom that keeps a shape from winning by fitting the noise."""
    shape, cosines = primitive.shape, [*map(abs, up.dot(primitive.box.rotation).tolist())]
    is_level = shape == SPHERE or (max(cosines) if shape == BOX else cosines[2]) > _LEVEL
    # The surface counts for more, since a handle or a poor mask spoils mostly the silhouette.
    misfit = 1.5 * primitive.surface_misfit + primitive.edge_misfit
    return misfit + _PRICES[shape] + (0.0 if is_level else _TILT_PRICE)
