"""Setting a fitted primitive level and on its support, as far as the evidence allows."""

import math
from collections.abc import Sequence

import numpy as np

from rgbd_segmentation.scene.samples import Samples
from rgbd_segmentation.scene.supports import Support, contact_tolerance, lowest_height, may_stand
from rgbd_segmentation.shapes.boxes import Box, axes
from rgbd_segmentation.shapes.names import CYLINDER, SPHERE
from rgbd_segmentation.shapes.primitives import Evidence, Primitive, fit_primitive, reach

_STEPS = 3
_NO_WORSE = 0.045  # of misfit: as if one observation in 22 had become an outlier
_IN_PROPORTION = 1.2  # Real things fit less well, and their misfit is less sure.
_THICKEST = 0.8  # of its width, for a slab whose underside is hidden
_SLENDER = 1.25  # Cans are taller for their width than most things.
_MOST_TILT = math.cos(math.radians(20))  # that noise gives a small, distant thing


def settle(
    free: Primitive,
    evidence: Evidence,
    samples: Samples,
    candidates: Sequence[Support],
    up: np.ndarray,
) -> tuple[Primitive, Support | None]:
    """The primitive, and the one of the candidate planes that it stands on."""
    primitive, level_axis = _levelled(free, evidence, up)
    shape, box, tolerance = primitive.shape, primitive.box, contact_tolerance(samples)
    if not candidates:
        return primitive, None
    # A neighbour's lid may seem to run under an object whose sides then turn out to pass it.
    below = (
        each for each in candidates if not each.is_on_object or _gap(primitive, each) > -tolerance
    )
    support = next(below, candidates[0])
    gap, lowest = _gap(primitive, support), lowest_height(samples.points, support)
    # A rough fit may stop a little short of points that do touch.
    is_touching = gap < tolerance or (lowest < tolerance and gap < 2 * tolerance)
    if not is_touching:
        # A tilted thing may as well lie on a heap, so only its own thickness is taken on trust.
        is_too_high = level_axis < 0 and gap > _THICKEST * sorted(box.size.tolist())[1]
        length = box.size.max() * (_SLENDER if shape == CYLINDER else 1)
        if is_too_high or not may_stand(samples, support, box.center, length, gap):
            return primitive, None
    plane = tuple(support.normal.tolist()), support.offset
    standing = fit_primitive(shape, box, evidence, _STEPS + 1, plane=plane, level_axis=level_axis)
    allowance = _NO_WORSE * (3 if is_touching else 1)
    if standing.misfit < primitive.misfit * _IN_PROPORTION + allowance:
        return standing, support
    return primitive, support if is_touching else None


def _gap(primitive: Primitive, support: Support) -> float:
    shape, box = primitive.shape, primitive.box
    return float(support.heights(box.center)) - reach(shape, box, support.normal)


def _levelled(free: Primitive, evidence: Evidence, up: np.ndarray) -> tuple[Primitive, int]:
    """A primitive with one of its axes along `up`, and that axis; -1 if it is seen to tilt."""
    center, rotation, size = free.box
    if free.shape == SPHERE:
        return free._replace(box=Box(center, axes(rotation[:, 0], up), size)), 2
    if free.shape == CYLINDER and abs(up @ rotation[:, 2]) < math.sqrt(0.5):
        rotation = axes(up, rotation[:, 2])  # It lies, so any radius can be the level axis.
    cosines = up @ rotation
    axis = int(abs(cosines).argmax())
    if abs(cosines[axis]) < _MOST_TILT:
        return free, -1
    level = axes(rotation[:, (axis + 1) % 3], up * np.sign(cosines[axis]))
    start = Box(center, level[:, [(2 - axis + i) % 3 for i in range(3)]], size)
    levelled = fit_primitive(free.shape, start, evidence, _STEPS, level_axis=axis)
    return (levelled, axis) if levelled.misfit < free.misfit + _NO_WORSE else (free, -1)
