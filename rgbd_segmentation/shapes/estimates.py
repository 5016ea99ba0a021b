"""An object's shape, box and support, from one frame's samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.scene.samples import Samples
from rgbd_segmentation.scene.supports import (
    Support,
    contact_tolerance,
    height_range,
    is_occluded,
    may_stand,
    planes_under,
)
from rgbd_segmentation.shapes.boxes import (
    THINNEST,
    Box,
    axes,
    bounding_box,
    lined_up,
    without_strays,
)
from rgbd_segmentation.shapes.names import BOX, CYLINDER, OTHER, SPHERE
from rgbd_segmentation.shapes.primitives import Evidence, Primitive
from rgbd_segmentation.shapes.recognition import best_primitive
from rgbd_segmentation.shapes.silhouettes import outline_points, upright_primitive
from rgbd_segmentation.shapes.standing import settle

_LEAST_POINTS = 15
_EDGE_PIXELS = 1.2
_FORM = 0.001, 0.008
_ROUGH = 0.28
_TRUE_MISFIT, _TRUE_EDGE = 0.37, 0.2
_LENGTH_ERROR = 0.005
_UNKNOWN = 0.02
_UNSEEN = 0.008


class Estimate(NamedTuple):
    """What is known of one object."""

    shape: int
    box: Box
    support: Support | None
    is_complete: bool


def estimate(
    samples: Samples, supports: Sequence[Support], x_axis: np.ndarray, up: np.ndarray
) -> Estimate:
    """Describe an object. Of the turns of its box that fit, x is the nearest to `x_axis`."""
    candidates = planes_under(samples, supports)
    support = candidates[0] if candidates else None
    up = up if support is None else support.normal
    is_free = ~is_occluded(samples, support)
    if not _has_depth(samples, support):
        return _without_depth(samples, support, is_free, x_axis, up)

    points = _without_background(samples.points, samples, support)
    seen = bounding_box(points, lined_up(points, x_axis, up), samples.deviation)
    evidence = _evidence(samples, samples.points, is_free, seen)
    primitive = best_primitive(evidence, points, seen)
    is_true = _is_true_to_shape(primitive, up)
    if not (is_true or _is_telling(primitive, up)):
        return _irregular(samples, support, is_free, x_axis, up)
    primitive, support = settle(primitive, evidence, samples, candidates, up)
    if not is_true:
        points = _without_background(_with_rim(samples, support), samples, support)
    errors = primitive.length_errors()
    shape, box = _reconciled(primitive, errors, points, evidence, is_true)
    box = _turned(shape, box, x_axis, up)
    is_complete = errors.max() < _LENGTH_ERROR and box.size.min() > 2 * samples.deviation
    if not is_true:
        is_complete = support is not None and _is_seen_whole(samples, box, is_free, up)
    return Estimate(shape, box, support, bool(is_complete))


def _has_depth(samples: Samples, support: Support | None) -> bool:
    """Glass gives a few points, but they are those of the support behind it."""
    points = samples.points
    if support is not None and samples.coverage < 0.5:
        points = points[support.heights(points) > contact_tolerance(samples) / 2]
    return len(points) >= _LEAST_POINTS


def _is_telling(primitive: Primitive, up: np.ndarray) -> bool:
    """Whether a rough fit still tells more than the points do: a round back, or a tilt."""
    shape, (_, rotation, size) = primitive.shape, primitive.box
    is_round = shape == SPHERE or (shape == CYLINDER and abs(rotation[:, 2] @ up) > 0.95)
    is_close = max(primitive.surface_misfit, primitive.edge_misfit / 2) < _ROUGH
    return is_close and (is_round or size.max() > 2 * size.min())


def _is_true_to_shape(primitive: Primitive, up: np.ndarray) -> bool:
    """Whether an object deserves a primitive's name, and is not only roughly like it."""
    is_lying = primitive.shape == CYLINDER and abs(primitive.box.rotation[:, 2] @ up) < 0.5
    limit = _TRUE_MISFIT * (0.75 if is_lying or primitive.shape == BOX else 1.0)
    return primitive.misfit < limit and primitive.edge_misfit < _TRUE_EDGE


def _is_seen_whole(samples: Samples, box: Box, is_free: np.ndarray, up: np.ndarray) -> bool:
    """Whether a shapeless thing is in the open, and seen from so high that it hides little."""
    sine = -up @ box.center / np.linalg.norm(box.center)
    return (
        box.size[2] / 2 * (1 - sine) < _UNSEEN and is_free.mean() > 0.95 and samples.coverage > 0.6
    )


def _with_rim(samples: Samples, support: Support | None) -> np.ndarray:
    """The points of the surface and of the silhouette, which borrows depth where it has none."""
    points, rays, depths = samples.points, samples.edges["ray"], samples.edges["depth"]
    tolerance = contact_tolerance(samples)
    spots = points[:, :2] / points[:, 2:]
    nearest = points[(np.square(spots).sum(axis=1) - 2 * rays[:, :2] @ spots.T).argmin(axis=1), 2]
    is_sound = abs(depths - nearest) < 2 * tolerance
    depths = np.where(is_sound, depths, nearest)
    if support is not None:
        on_support = outline_points(samples, support)[:, 2]
        is_flat = height_range(points, support)[1] < tolerance
        depths = np.where(is_flat & ~is_sound, on_support, np.minimum(depths, on_support))
    return np.concatenate([points, rays * depths[:, None]])


def _evidence(samples: Samples, points: np.ndarray, is_free: np.ndarray, seen: Box) -> Evidence:
    return Evidence(
        points,
        samples.edges["ray"][is_free],
        len(is_free),
        samples.deviation,
        _EDGE_PIXELS * samples.pixel_angle * float(seen.center[2]),
        _FORM[0] + _FORM[1] * float(seen.size.max()),
    )


def _without_background(
    points: np.ndarray, samples: Samples, support: Support | None
) -> np.ndarray:
    """The points but for those where the mask spills onto the support, or onto what is behind."""
    if support is not None:
        is_raised = support.heights(points) > 2 * samples.deviation
        # A card is as low as the support's own points; of anything taller, those are strays.
        if np.count_nonzero(is_raised) > len(points) / 2:
            points = points[is_raised]
    return without_strays(points, 2 * contact_tolerance(samples))


def _reconciled(
    primitive: Primitive, errors: np.ndarray, points: np.ndarray, evidence: Evidence, is_true: bool
) -> tuple[int, Box]:
    """The shape, and a box that also holds what sticks out, such as a neck or a handle.

    Along an axis whose length nothing fixes, the box covers what is seen and no more.
    """
    shape, (center, rotation, size) = primitive.shape, primitive.box
    local = np.sort((points - center) @ rotation, axis=0)
    strays = len(points) // (50 if is_true else 200) + 1
    seen = np.array([-local[strays], local[-1 - strays]])  # to the low and the high side
    sticks_out = seen - size / 2 > (evidence.depth_deviation + evidence.form_deviation) * (
        3 if is_true else 1
    )
    is_straight = np.array([shape == BOX, shape == BOX, shape != SPHERE])
    is_unknown = is_straight & (errors > _UNKNOWN) & (size > seen.sum(axis=0))
    if not (sticks_out.any() or is_unknown.any()):
        return shape if is_true else OTHER, primitive.box
    low, high = np.where(sticks_out | is_unknown, seen, size / 2)
    box = Box(center + rotation @ (high - low) / 2, rotation, np.maximum(low + high, THINNEST))
    return OTHER if (sticks_out & ~is_straight).any() or not is_true else shape, box


def _turned(shape: int, box: Box, x_axis: np.ndarray, up: np.ndarray) -> Box:
    """The same box, with z as near to `up` and x as near to `x_axis` as its shape allows."""
    center, rotation, size = box
    if shape == SPHERE and size[0] == size[1] == size[2]:
        return Box(center, axes(x_axis, up), size)
    if shape == CYLINDER and size[0] == size[1]:
        axis = rotation[:, 2]
        if abs(axis @ up) > 0.5:
            return Box(center, axes(x_axis, axis * np.sign(axis @ up)), size)
        along = max(axis @ axes(x_axis, up)[:, :2], key=abs)
        return Box(center, axes(up, axis * np.sign(along)), size)
    to_x, to_up = x_axis @ rotation, up @ rotation
    z = int(abs(to_up).argmax())
    x = max((i for i in range(3) if i != z), key=lambda i: abs(to_x[i]))
    rotation = axes(rotation[:, x] * np.sign(to_x[x]), rotation[:, z] * np.sign(to_up[z]))
    return Box(center, rotation, size[[x, 3 - x - z, z]])


def _irregular(
    samples: Samples,
    support: Support | None,
    is_free: np.ndarray,
    x_axis: np.ndarray,
    up: np.ndarray,
) -> Estimate:
    """The box around what is seen, down to the support."""
    tolerance = contact_tolerance(samples)
    points = _without_background(_with_rim(samples, support), samples, support)
    box = bounding_box(points, lined_up(points, x_axis, up), samples.deviation)
    if support is None:
        return Estimate(OTHER, box, None, False)
    gap = support.heights(box.center) - box.size[2] / 2
    if gap > tolerance and not may_stand(samples, support, box.center, box.size.max(), gap):
        return Estimate(OTHER, box, None, False)
    size = np.maximum(box.size + np.array([0, 0, gap]), THINNEST)
    box = Box(box.center - up * gap / 2, box.rotation, size)
    return Estimate(OTHER, box, support, bool(_is_seen_whole(samples, box, is_free, up)))


def _without_depth(
    samples: Samples,
    support: Support | None,
    is_free: np.ndarray,
    x_axis: np.ndarray,
    up: np.ndarray,
) -> Estimate:
    """A standing primitive if the silhouette is clearly one's, and else a flat box."""
    outline = outline_points(samples, support)
    flat = bounding_box(outline, lined_up(outline, x_axis, up), 0.0)
    if support is not None:
        evidence = _evidence(samples, samples.points[:0], is_free, flat)
        if primitive := upright_primitive(outline, evidence, support):
            box = _turned(primitive.shape, primitive.box, x_axis, up)
            return Estimate(primitive.shape, box, support, False)
    return Estimate(OTHER, flat, support, False)
