"""The points that bound an object, and the box of a thing that is no primitive."""

import math

import numpy as np

from rgbd_segmentation.scene.samples import Samples
from rgbd_segmentation.scene.supports import Support, contact_tolerance, height_range, may_stand
from rgbd_segmentation.shapes.boxes import THINNEST, Box, axes, lined_up, without_strays
from rgbd_segmentation.shapes.silhouettes import outline_points

_ROD, _SLAB = 2.0, 4.0  # length over width, and width over thickness; half a ball has 2
# Degrees. A box tilts fully between the middle two. Less may be a taper, and more may be the
# front of something that stands.
_SLANTS = 4, 10, 45, 55
_TALL = 0.75  # share of its points that are clear of the support
_MOST_UNSEEN = 0.008  # metres of its back that a thing may hide, and be complete
_LEAST_FREE = 0.95  # share of its silhouette
_LEAST_COVERAGE = 0.75


def own_points(points: np.ndarray, samples: Samples, support: Support | None) -> np.ndarray:
    """The points but for those where the mask spills onto the support, or onto what is behind."""
    if support is not None:
        is_raised = support.heights(points) > 2 * samples.deviation
        # A card is as low as the support's own points; of anything taller, those are strays.
        if np.count_nonzero(is_raised) > _TALL * len(points):
            points = points[is_raised]
    return without_strays(points, contact_tolerance(samples))


def bounding_points(samples: Samples, support: Support | None) -> np.ndarray:
    """Own points of the surface and of the silhouette, which borrows depth where it has none."""
    points, rays, depths = samples.points, samples.edges["ray"], samples.edges["depth"]
    tolerance = contact_tolerance(samples)
    spots = points[:, :2] / points[:, 2:]
    remoteness = np.square(spots).sum(axis=1) - 2 * rays[:, :2] @ spots.T
    # The second nearest in depth of its five neighbours, since the outermost often fly.
    nearest = np.sort(points[remoteness.argpartition(4, axis=1)[:, :5], 2], axis=1)[:, 1]
    is_sound = (points[:, 2].min() - tolerance < depths) & (depths < nearest + tolerance)
    depths = np.where(is_sound, depths, nearest)
    if support is not None:
        on_support = outline_points(samples, support)[:, 2]
        is_flat = height_range(points, support)[1] < tolerance
        depths = np.where(is_flat & ~is_sound, on_support, np.minimum(depths, on_support))
    return own_points(np.concatenate([points, rays * depths[:, None]]), samples, support)


def irregular_axes(points: np.ndarray, x_axis: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The rotation of a thing's box. It is upright, unless a rod or a slab lies on a slant."""
    spokes = points - points.mean(axis=0)
    (thin, middle, long), directions = np.linalg.eigh(spokes.T @ spokes)
    normal, _, axis = directions.T
    # In each case, the length of `leaning` is the cosine of the slant.
    if long > _ROD**2 * middle:
        leaning = up - (up @ axis) * axis
    else:
        leaning = normal * (up @ normal) if middle > _SLAB**2 * thin else up
    slant = math.degrees(math.acos(min(float(np.linalg.norm(leaning)), 1.0)))
    z_axis = up + np.interp(slant, _SLANTS, (0, 1, 1, 0)) * (leaning - up)
    z_axis /= np.linalg.norm(z_axis)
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
    is_in_view = not samples.edges["is_cut"].any()
    if not (is_touching or (is_in_view and may_stand(samples, support, center, size.max(), gap))):
        return None
    # A corner of a slanted box may pass through the plane, though its object does not.
    growth = max(gap / cosines[2], THINNEST - size[2] if cosines[2] > 0.999 else 0.0)
    return Box(center - rotation[:, 2] * growth / 2, rotation, size + np.array([0, 0, growth]))


def is_seen_whole(box: Box, samples: Samples, is_free: np.ndarray, up: np.ndarray) -> bool:
    """Whether a standing thing is in the open, and seen from so high that it hides little.

    It is taken to hide as much of its back as a ball of its height would.
    """
    sine = -up @ box.center / np.linalg.norm(box.center)
    coverage = min(samples.coverage, float(np.mean(samples.edges["depth"] > 0)))
    is_open = is_free.mean() > _LEAST_FREE and coverage > _LEAST_COVERAGE
    is_raised = box.size[2] > 2 * samples.deviation
    return bool(is_open and is_raised and box.size[2] / 2 * (1 - sine) < _MOST_UNSEEN)
