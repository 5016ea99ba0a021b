"""An object's shape, box and support, from one frame's samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.scene.samples import Samples
from rgbd_segmentation.scene.supports import (
    Support,
    contact_tolerance,
    is_at_foot,
    is_occluded,
    planes_under,
)
from rgbd_segmentation.shapes.boxes import THINNEST, Box, axes, bounding_box, lined_up
from rgbd_segmentation.shapes.irregular import (
    irregular_axes,
    is_seen_whole,
    reaching_down,
)
from rgbd_segmentation.shapes.names import BOX, CYLINDER, OTHER, SPHERE
from rgbd_segmentation.shapes.own_points import bounding_points, own_points
from rgbd_segmentation.shapes.primitives import Evidence, Primitive
from rgbd_segmentation.shapes.recognition import Likeness, best_primitive, likeness
from rgbd_segmentation.shapes.silhouettes import outline_points, upright_primitive
from rgbd_segmentation.shapes.standing import settle

_LEAST_POINTS = 15
_EDGE_PIXELS = 1.2  # the deviation of a silhouette
# The deviation of a real can or carton from its primitive: metres, plus a share of its length.
_FORM_METRES, _FORM_SHARE = 0.001, 0.008
# Standard deviations of a length, in metres: under the first it is seen, over the second unknown.
_SEEN, _UNKNOWN = 0.005, 0.02
_LEAST_COVERAGE = 0.35  # With depth on less of it, a carton may pass for a can.
_MOST_CUT = 0.1  # share of the silhouette; with more out of view, so may be another part


class Estimate(NamedTuple):
    """What is known of one object."""

    shape: int
    box: Box
    support: Support | None
    is_complete: bool


class _View(NamedTuple):
    samples: Samples
    support: Support | None  # the likeliest; whether the object reaches it is not yet known
    is_free: np.ndarray  # for each edge sample, whether the object ends there
    x_axis: np.ndarray
    up: np.ndarray


def estimate(
    samples: Samples, supports: Sequence[Support], x_axis: np.ndarray, up: np.ndarray
) -> Estimate:
    """Describe an object. Of the turns of its box that fit, x is the nearest to `x_axis`."""
    candidates = planes_under(samples, supports)
    support = candidates[0] if candidates else None
    up = up if support is None else support.normal
    view = _View(samples, support, ~is_occluded(samples, support), x_axis, up)
    if not _has_depth(samples, support):
        return _without_depth(view)

    points = own_points(samples.points, samples, support)
    seen = _upright_box(points, view)
    evidence = _evidence(view, seen, samples.points, view.is_free & ~is_at_foot(samples, support))
    primitive = best_primitive(evidence, points, seen)
    how_like = likeness(primitive, points, up)
    if how_like is Likeness.NONE:
        return _irregular(view)

    primitive, support = settle(primitive, evidence, samples, candidates, up)
    errors, noise = primitive.length_errors(), evidence.depth_deviation + evidence.form_deviation
    if primitive.shape != BOX and errors[0] > _UNKNOWN:  # A diameter that nothing fixes.
        return _irregular(view)
    if how_like is Likeness.ROUGH:
        _, box = _holding(primitive, errors, bounding_points(samples, support), noise)
        box = _turned(OTHER, box, view)
        is_complete = support is not None and is_seen_whole(box, samples, view.is_free, up)
        return Estimate(OTHER, box, support, is_complete)
    shape, box = _holding(primitive, errors, points, 3 * noise)
    is_complete = (
        errors.max() < _SEEN
        and box.size.min() > 2 * samples.deviation
        and samples.edges["is_cut"].mean() < _MOST_CUT
        and samples.coverage > _LEAST_COVERAGE
    )
    return Estimate(shape, _turned(shape, box, view), support, bool(is_complete))


def _has_depth(samples: Samples, support: Support | None) -> bool:
    """Glass gives a few points, but they are those of the support behind it."""
    points = samples.points
    if support is not None and samples.coverage < 0.5:
        points = points[support.heights(points) > contact_tolerance(samples) / 2]
    return len(points) >= _LEAST_POINTS


def _without_depth(view: _View) -> Estimate:
    """A standing primitive if the silhouette is clearly one's, and else a flat box."""
    outline = outline_points(view.samples, view.support)
    flat = _upright_box(outline, view)
    if view.support is not None:
        evidence = _evidence(view, flat, view.samples.points[:0], view.is_free)
        if found := upright_primitive(outline, flat, evidence, view.support):
            return Estimate(found.shape, _turned(found.shape, found.box, view), view.support, False)
    return Estimate(OTHER, flat, view.support, False)


def _irregular(view: _View) -> Estimate:
    """The box around what is seen, down to the support."""
    samples, support = view.samples, view.support
    points = bounding_points(samples, support)
    box = bounding_box(points, irregular_axes(points, view.x_axis, view.up), samples.deviation)
    standing = support and reaching_down(box, samples, support)
    if standing is None:
        return Estimate(OTHER, box, None, False)
    return Estimate(
        OTHER, standing, support, is_seen_whole(standing, samples, view.is_free, view.up)
    )


def _upright_box(points: np.ndarray, view: _View) -> Box:
    return bounding_box(points, lined_up(points, view.x_axis, view.up), view.samples.deviation)


def _evidence(view: _View, seen: Box, points: np.ndarray, is_used: np.ndarray) -> Evidence:
    samples = view.samples
    return Evidence(
        points,
        samples.edges["ray"].compress(is_used, axis=0),
        len(is_used),
        samples.deviation,
        _EDGE_PIXELS * samples.pixel_angle * float(seen.center[2]),
        _FORM_METRES + _FORM_SHARE * max(seen.size.tolist()),
    )


def _holding(
    primitive: Primitive, errors: np.ndarray, points: np.ndarray, margin: float
) -> tuple[int, Box]:
    """The shape, and a box that also holds what sticks out past a margin, as a neck or handle does.

    Along an axis whose length nothing fixes, the box covers what is seen and no more.
    """
    shape, (center, rotation, size) = primitive.shape, primitive.box
    local, strays = np.sort((points - center) @ rotation, axis=0), len(points) // 100 + 1
    seen = np.array([-local[strays], local[-1 - strays]])  # to the low and the high side
    sticks_out = seen - size / 2 > margin
    is_straight = np.array([shape == BOX, shape == BOX, shape != SPHERE])
    is_unknown = is_straight & (errors > _UNKNOWN) & (size > seen.sum(axis=0))
    if not (sticks_out.any() or is_unknown.any()):
        return shape, primitive.box
    low, high = np.where(sticks_out | is_unknown, seen, size / 2)
    box = Box(center + rotation @ (high - low) / 2, rotation, np.maximum(low + high, THINNEST))
    return OTHER if (sticks_out & ~is_straight).any() else shape, box


def _turned(shape: int, box: Box, view: _View) -> Box:
    """The same box, with z as near to up and x as near to the view's as its shape allows."""
    (center, rotation, size), x_axis, up = box, view.x_axis, view.up
    if shape == SPHERE:
        return Box(center, axes(x_axis, up), size)
    if shape == CYLINDER:
        axis = rotation[:, 2]
        if abs(axis @ up) > 0.5:
            return Box(center, axes(x_axis, axis * np.sign(axis @ up)), size)
        # It lies, so x points up, and the axis keeps to one side of the x that is followed.
        along = max(axis @ axes(x_axis, up)[:, :2], key=abs)
        return Box(center, axes(up, axis * np.sign(along)), size)
    to_x, to_up = x_axis @ rotation, up @ rotation
    z = int(abs(to_up).argmax())
    x = max((i for i in range(3) if i != z), key=lambda i: abs(to_x[i]))
    rotation = axes(rotation[:, x] * np.sign(to_x[x]), rotation[:, z] * np.sign(to_up[z]))
    return Box(center, rotation, size[[x, 3 - x - z, z]])
