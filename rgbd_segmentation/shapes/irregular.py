"""The points that bound an object, and the box of a thing that is no primitive."""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.geometry.vectors import as_vector, scaled
from rgbd_segmentation.scene.samples import Samples
from rgbd_segmentation.scene.supports import Support, contact_tolerance, height_range, may_stand
from rgbd_segmentation.shapes.boxes import (
    THINNEST,
    Box,
    axes,
    lined_up,
    principal_axes,
    without_strays,
)
from rgbd_segmentation.shapes.silhouettes import outline_points

_ROD, _SLAB = 2.0, 4.0  # length over width, and width over thickness; half a ball has 2
# Degrees. A box tilts fully between the middle two. Less may be a taper, and more may be the
# front of something that stands.
_SLANTS = 4, 10, 45, 55
_TALL = 0.75  # share of its points that are clear of the support
_MOST_UNSEEN = 0.008  # metres of its back that a thing may hide, and be complete
_LEAST_FREE = 0.95  # share of its silhouette
_LEAST_COVERAGE = 0.75
_NEIGHBOURS = 5  # points that are nearest in the image to an edge sample
_NEIGHBOUR = np.dtype([("remoteness", np.float64), ("z", np.float64)])


def own_points(points: np.ndarray, samples: Samples, support: Support | None) -> np.ndarray:
    """The points but for those where the mask spills onto the support, or onto what is behind."""
    if support is not None:
        is_raised = support.heights(points) > 2 * samples.deviation
        # A card is as low as the support's own points; of anything taller, those are strays.
        if np.count_nonzero(is_raised) > _TALL * len(points):
            points = points.compress(is_raised, axis=0)
    return without_strays(points, contact_tolerance(samples))


def bounding_points(samples: Samples, support: Support | None) -> np.ndarray:
    """Own points of the surface and of the silhouette, which borrows depth where it has none."""
    points, rays, depths = samples.points, samples.edges["ray"], samples.edges["depth"]
    tolerance, nearest = contact_tolerance(samples), np.empty(len(rays))
    _depths_beside(samples, np.empty((2, len(points))), np.empty(_NEIGHBOURS, _NEIGHBOUR), nearest)
    is_sound = (points[:, 2].min() - tolerance < depths) & (depths < nearest + tolerance)
    depths = np.where(is_sound, depths, nearest)
    if support is not None:
        on_support = outline_points(samples, support)[:, 2]
        depths = np.minimum(depths, on_support)
        if height_range(points, support)[1] < tolerance:
            depths = np.where(is_sound, depths, on_support)
    return own_points(np.concatenate([points, rays * depths[:, None]]), samples, support)


@stage
def _depths_beside(
    samples: Samples, spots: np.ndarray, neighbours: np.ndarray, depths: np.ndarray
) -> None:
    """For each edge sample, its neighbours' second least depth, as the outermost often fly."""
    points = samples.points
    for row in range(len(points)):
        spots[0, row], spots[1, row], _ = scaled(as_vector(points[row]), 1 / points[row, 2])
    for index, edge in enumerate(samples.edges):
        for neighbour in neighbours:
            neighbour.remoteness = math.inf
        for row in range(len(points)):
            remoteness = (spots[0, row] - edge.ray[0]) ** 2 + (spots[1, row] - edge.ray[1]) ** 2
            if remoteness < neighbours[_NEIGHBOURS - 1].remoteness:
                _insert(neighbours, remoteness, points[row, 2])
        least = second = math.inf
        for neighbour in neighbours:
            least, second = min(least, neighbour.z), min(second, max(least, neighbour.z))
        depths[index] = second


@inline
def _insert(neighbours: np.ndarray, remoteness: float, z: float) -> None:
    """They stay in the order of their remoteness, and the last drops out."""
    place = _NEIGHBOURS - 1
    while place > 0 and neighbours[place - 1].remoteness > remoteness:
        neighbours[place] = neighbours[place - 1]
        place -= 1
    neighbours[place].remoteness, neighbours[place].z = remoteness, z


def irregular_axes(points: np.ndarray, x_axis: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The rotation of a thing's box. It is upright, unless a rod or a slab lies on a slant."""
    (axis, _, normal), (long, middle, thin) = principal_axes(points)
    # In each case, the length of `leaning` is the cosine of the slant.
    if long > _ROD**2 * middle:
        leaning = up - (up @ axis) * axis
    else:
        leaning = normal * (up @ normal) if middle > _SLAB**2 * thin else up
    slant = math.degrees(math.acos(min(math.hypot(*leaning), 1.0)))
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
