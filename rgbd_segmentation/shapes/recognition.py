"""Which primitive fits an object best, tried from a few starts."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import partial

import numpy as np

from rgbd_segmentation.compiler.decorators import allocating_stage, stage
from rgbd_segmentation.geometry.ranks import project, ranked
from rgbd_segmentation.geometry.vectors import (
    Vector,
    as_vector,
    length,
    mean_of,
    rotated,
    scaled,
    store,
)
from rgbd_segmentation.shapes.boxes import (
    Box,
    bound,
    bounding_box,
    lined_up,
    principal_axes,
    set_axes,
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
    plain_size = _PLAIN_SIZE * max(evidence.depth_deviation, evidence.form_deviation)
    fits, up = [], upright.rotation[:, 2]
    for fit in _trial_fits(evidence, points, upright):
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
    up, deviation = upright.rotation[:, 2], evidence.depth_deviation

    def fit(shape: int, start: Box) -> Primitive:
        return fit_primitive(shape, start, evidence, _STEPS, thinning=_THINNING)

    def cylinder(axis: np.ndarray) -> Primitive:
        return fit(CYLINDER, Box(*_cylinder_along(points, tuple(axis.tolist()), deviation)))

    yield (box := fit(BOX, upright))
    yield cylinder(up)

    diameter = max(upright.size.tolist())
    center = np.array(_center_of_ball(points, diameter))
    yield fit(SPHERE, Box(center, upright.rotation, np.array([diameter] * 3)))

    (longest, _, thinnest), _ = principal_axes(points)
    start = bounding_box(points, lined_up(points, longest, thinnest), deviation)
    yield (leaning := fit(BOX, start))
    for axis in min(box, leaning, key=partial(_cost, up=up)).box.rotation.T:
        if abs(axis.dot(up)) < _PARALLEL:
            yield cylinder(axis)


@allocating_stage
def _cylinder_along(points: np.ndarray, axis: Vector, deviation: float) -> tuple[np.ndarray, ...]:
    """It is as deep as it looks wide, behind its nearest points. Quartiles pass over a handle."""
    center, rotation, size = np.empty(3), np.empty((3, 3)), np.empty(3)
    lengths, quarter = np.empty(len(points), np.float32), len(points) // 4
    set_axes(rotation, mean_of(points), axis)
    (middle, _, level), (depth, width, height) = bound(points, rotation, deviation, lengths)
    span = project(points, as_vector(rotation[:, 1]), lengths)
    left, right = ranked(lengths, span, quarter), ranked(lengths, span, len(points) - 1 - quarter)
    width = min(width, 2 * (right - left))
    store(center, rotated((middle + (width - depth) / 2, (left + right) / 2, level), rotation))
    store(size, (width, width, height))
    return center, rotation, size


@stage
def _center_of_ball(points: np.ndarray, diameter: float) -> Vector:
    """Its points lie, on average, a third of its diameter before it."""
    mean = mean_of(points)
    return scaled(mean, 1 + diameter / 3 / length(mean))


def _cost(primitive: Primitive, up: np.ndarray) -> float:
    """A misfit, with a price on freedom that keeps a shape from winning by fitting the noise."""
    shape, cosines = primitive.shape, [*map(abs, up.dot(primitive.box.rotation).tolist())]
    is_level = shape == SPHERE or (max(cosines) if shape == BOX else cosines[2]) > _LEVEL
    # The surface counts for more, since a handle or a poor mask spoils mostly the silhouette.
    misfit = 1.5 * primitive.surface_misfit + primitive.edge_misfit
    return misfit + _PRICES[shape] + (0.0 if is_level else _TILT_PRICE)
