"""The box of a thing that is no primitive."""

import math

import numpy as np

from rgbd_segmentation.scene.samples import Samples
from rgbd_segmentation.scene.supports import Support, contact_tolerance, may_stand
from rgbd_segmentation.shapes.boxes import THINNEST, Box, axes, lined_up, principal_axes

_ROD, _SLAB = 2.0, 4.0  # length over width, and width over thickness; half a ball has 2
# Degrees. A box tilts fully between the middle two. Less may be a taper, and more may be the
# front of something that stands.
_SLANTS = 4, 10, 45, 55
_MOST_UNSEEN = 0.008  # metres of its back that a thing may hide, and be complete
_LEAST_FREE = 0.95  # share of its silhouette
_LEAST_COVERAGE = 0.75


def irregular_axes(points: np.ndarray, x_axis: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The rotation of a thing's box. It is upright, unless a rod or a slab lies on a slant."""
    (axis, _, normal), (long, middle, thin) = principal_axes(points)
    # In each case, the length of `leaning` is the cosine of the slant.
    if long > _ROD**2 * middle:
        leaning = up - (up @ axis) * axis
    else:
        leaning = normal * (up @ normal) if middle > _SLAB**2 * thin else up
    slant = math.degrees(math.acos(min(math.hypot(*leaning), 1.0)))
    z_axis = up
    if _SLANTS[0] < slant < _SLANTS[-1]:
        z_axis = up + np.interp(slant, _SLANTS, (0, 1, 1, 0)) * (leaning - up)
        z_axis /= math.hypot(*z_axis)
    if long > _ROD**2 * middle and slant < _SLANTS[-1]:
        # A rod with pointed ends has no sides to line up with.
        return axes(axis * math.copysign(1, axis @ x_axis), z_axis)
    return lined_up(points, x_axis, z_axis)


def reaching_down(box: Box, samples: Samples, support: Support) -> Box | None:
    """A box, extended along its z to its support. None if the object does not stand on that."""
    center, rotation, size = box
    cosines = abs(support.normal @ rotation)
    gap = support.heights(center) - cosines @ size / 2
    is_touching = gap < contact_tolerance(samples)
    # Without a fit to check it by, a thing that comes in from outside may be a finger.
    is_in_view = not np.count_nonzero(samples.edges["is_cut"])
    if not (is_touching or (is_in_view and may_stand(samples, support, center, size.max(), gap))):
        return None
    # A corner of a slanted box may pass through the plane, though its object does not.
    growth = max(gap / cosines[2], THINNEST - size[2] if cosines[2] > 0.999 else 0.0)
    return Box(center - rotation[:, 2] * growth / 2, rotation, size + np.array([0, 0, growth]))


def is_seen_whole(box: Box, samples: Samples, is_free: np.ndarray, up: np.ndarray) -> bool:
    """Whether a standing thing is in the open, and seen from so high that it hides little.

    It is taken to hide as much of its back as a ball of its height would.
    """
    sine = -up @ box.center / math.hypot(*box.center)
    coverage = min(samples.coverage, np.count_nonzero(samples.edges["depth"]) / len(is_free))
    is_open = np.count_nonzero(is_free) > _LEAST_FREE * len(is_free) and coverage > _LEAST_COVERAGE
    is_raised = box.size[2] > 2 * samples.deviation
    return bool(is_open and is_raised and box.size[2] / 2 * (1 - sine) < _MOST_UNSEEN)
