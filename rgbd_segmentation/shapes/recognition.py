"""Which primitive fits an object best, tried from a few starts."""

from collections.abc import Iterator

import numpy as np

from rgbd_segmentation.shapes.boxes import Box, axes, bounding_box, lined_up
from rgbd_segmentation.shapes.names import BOX, CYLINDER, SPHERE
from rgbd_segmentation.shapes.primitives import Evidence, Primitive, fit_primitive

_THINNING = 4  # Starts are compared on every fourth observation.
_STEPS, _FINAL_STEPS = 8, 4
_PARALLEL = 0.9  # the cosine within which two axes give the same start
# The rest are misfits. A price on freedom keeps a shape from winning by fitting the noise.
_PRICES = {SPHERE: 0.0, CYLINDER: 0.015, BOX: 0.02}
_CLOSE = 0.06  # by which thinning may put the best start behind another
_PLAIN = 0.1  # No wrong shape fits this well, if it is larger than
_PLAIN_SIZE = 15  # so many deviations of depth and silhouette.


def best_primitive(evidence: Evidence, points: np.ndarray, upright: Box) -> Primitive:
    """The box, cylinder or sphere with the least misfit.

    `points` are the evidence's without strays, and `upright` is the box around them.
    """
    thinned = evidence._replace(
        points=evidence.points[::_THINNING].copy(),
        rays=evidence.rays[::_THINNING].copy(),
        ray_count=evidence.ray_count // _THINNING + 1,
    )
    plain_size = _PLAIN_SIZE * max(evidence.depth_deviation, evidence.edge_deviation)
    fits = []
    for fit in _trial_fits(thinned, points, upright):
        fits.append(fit)
        if fit.misfit < _PLAIN and np.median(fit.box.size) > plain_size:
            break
    best, *others = sorted(fits, key=_cost)
    rivals = [fit for fit in others[:1] if _cost(fit) < _cost(best) + _CLOSE]
    finals = [fit_primitive(fit.shape, fit.box, evidence, _FINAL_STEPS) for fit in (best, *rivals)]
    return min(finals, key=_cost)


def _trial_fits(evidence: Evidence, points: np.ndarray, upright: Box) -> Iterator[Primitive]:
    """A fit from each start, the most common first."""
    up, mean = upright.rotation[:, 2], points.mean(axis=0)

    def cylinder(axis: np.ndarray) -> Primitive:
        # It is as deep as it looks wide, behind its nearest points.
        rotation = axes(mean, axis)
        center, _, (depth, width, height) = bounding_box(points, rotation, evidence.depth_deviation)
        center = center + rotation[:, 0] * (width - depth) / 2
        start = Box(center, rotation, np.array([width, width, height]))
        return fit_primitive(CYLINDER, start, evidence, _STEPS)

    yield (box := fit_primitive(BOX, upright, evidence, _STEPS))
    yield cylinder(up)

    # A ball's points lie, on average, a third of its diameter before its centre.
    diameter = upright.size.max()
    center = mean * (1 + diameter / 3 / np.linalg.norm(mean))
    ball = Box(center, upright.rotation, np.full(3, diameter))
    yield fit_primitive(SPHERE, ball, evidence, _STEPS)

    thinnest, _, longest = np.linalg.eigh((points - mean).T @ (points - mean))[1].T
    start = bounding_box(points, lined_up(points, longest, thinnest), evidence.depth_deviation)
    yield (leaning := fit_primitive(BOX, start, evidence, _STEPS))
    for axis in min(box, leaning, key=_cost).box.rotation.T:
        if abs(axis @ up) < _PARALLEL:
            yield cylinder(axis)


def _cost(primitive: Primitive) -> float:
    return primitive.misfit + _PRICES[primitive.shape]
