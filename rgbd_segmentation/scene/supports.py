"""The plane that an object stands on.

A support faces up, and either it is seen to touch the object, or the place where it would is
hidden. `planes_under` names the planes that can be it, and `may_stand` tests that place.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import allocating_stage, inline, stage
from rgbd_segmentation.geometry.ranks import project, ranked
from rgbd_segmentation.geometry.vectors import (
    Vector,
    as_vector,
    dot,
    length,
    minus,
    plus,
    scaled,
    unit,
)
from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes
from rgbd_segmentation.scene.samples import Samples

_STEEPEST = math.cos(math.radians(25))  # Most things slide off more; a bin's walls flare at 30.
_CONTACT = 0.008  # metres of its base that an object's mask may leave to the support
# Seen from straight above, a tall thing and a lifted one look the same. With more than this many
# of its lengths unseen below it, a thing is taken to be lifted.
_TALLEST_UNSEEN = 1.6
_GRID = 8  # pixels between those that tell whether a plane is an object's face
LEAST_NEIGHBOURS = 3  # edge samples; fewer may be strays
_POINTS_PER_STRAY = 30
_SEAM = 2.0  # pixels and deviations; a narrower gap between two objects is not seen
_ONE_SIDED = 0.6  # the length of the mean of unit vectors; over half a circle it is 0.64
_TOUCH_VOTES = 4  # An edge that touches a plane says more than one that is seen against it.


class Support(NamedTuple):
    """A plane that faces up, with normal . p + offset = 0."""

    id: int
    normal: np.ndarray
    offset: float
    is_on_object: bool  # as a carton's lid is

    def heights(self, points: np.ndarray) -> np.ndarray:
        """The metres by which points lie above it."""
        return points.dot(self.normal) + self.offset


NO_SUPPORT = Support(0, np.zeros(3), 0.0, False)  # in place of None, for kernels
SUPPORT = np.dtype([("id", "i8"), ("normal", "f8", 3), ("offset", "f8"), ("is_on_object", "?")])


def possible_supports(
    planes: FoundPlanes, objects: FoundObjects, up: np.ndarray
) -> tuple[Support, ...]:
    """The planes that face up, largest first."""
    rows = np.flatnonzero(planes.normals @ up > _STEEPEST)
    ids, normals, offsets = planes.ids[rows].tolist(), planes.normals[rows], planes.offsets[rows]
    are_faces = _are_on_objects(planes, objects)[rows].tolist()
    return (*map(Support, ids, normals, offsets.tolist(), are_faces),)


def up_from_objects(
    planes: FoundPlanes, objects: FoundObjects, samples: Sequence[Samples]
) -> np.ndarray:
    """The normal of the plane that objects lie against most, or else the way to the camera.

    It stands in for an unknown up. Planes that face the camera count for more, since up is
    unknown mostly to cameras that look down.
    """
    neighbours = np.concatenate([each.edges["plane"] for each in samples])
    jumps = np.concatenate([each.edges["beyond"][:, 2] - each.edges["depth"] for each in samples])
    weights = np.where(abs(jumps) < 2 * _CONTACT, _TOUCH_VOTES, 1.0)
    votes = np.bincount(neighbours, weights, int(planes.ids.max(initial=0)) + 1)[planes.ids]
    votes *= planes.normals[:, 2] ** 2 * ~_are_on_objects(planes, objects)
    return planes.normals[votes.argmax()] if votes.any() else np.array([0.0, 0.0, -1.0])


def contact_tolerance(samples: Samples) -> float:
    """The widest gap, in metres, at which an object still counts as touching."""
    return _CONTACT + 2 * samples.deviation


tolerance_of = inline(contact_tolerance)  # the same in kernels


@inline
def height_of(point: Vector, support: Support) -> float:
    """`Support.heights` of one point, in kernels."""
    return dot(point, as_vector(support.normal)) + support.offset


def planes_under(samples: Samples, supports: Sequence[Support]) -> list[Support]:
    """The planes that an object may stand on, the likeliest first.

    That is the highest one that is seen to run under it. If other things hem the object in, it
    is the highest one below that is no object's face.
    """
    tolerance, rows = contact_tolerance(samples), []
    for support in supports:
        is_possible, runs_under, neighbours = _judge_support(samples, support)
        if is_possible:
            low = lowest_height(samples.points, support)
            # Of planes that it seems to touch, the one that borders it most wins.
            rank = runs_under, neighbours >= LEAST_NEIGHBOURS, -max(low, tolerance), neighbours
            rows.append((rank, support))
    return [support for _, support in sorted(rows, key=lambda row: row[0], reverse=True)]


@stage
def _judge_support(samples: Samples, support: Support) -> tuple[bool, bool, int]:
    """Whether an object may stand on a plane, whether that runs under it, and their border."""
    tolerance, strays = tolerance_of(samples), len(samples.points) // _POINTS_PER_STRAY
    neighbours = touches = 0
    for edge in samples.edges:
        if edge.plane == support.id:
            neighbours, touches = neighbours + 1, touches + _is_close(edge, tolerance)
    under = low = 0
    for row in range(len(samples.points)):
        height = height_of(as_vector(samples.points[row]), support)
        under, low = under + (height < -tolerance), low + (height < tolerance)
    is_met = (low > strays or len(samples.points) == 0) and touches >= LEAST_NEIGHBOURS
    runs_under = is_met or (neighbours >= LEAST_NEIGHBOURS and _surrounds(samples.edges, support))
    could_be_a_lid = runs_under and not is_flat(samples, support, tolerance / 2)
    return under <= strays and (could_be_a_lid or not support.is_on_object), runs_under, neighbours


def is_occluded(samples: Samples, support: Support | None) -> np.ndarray:
    """For each edge sample, whether the object may go on there, behind something or out of view."""
    is_hidden = np.empty(len(samples.edges), bool)
    _mark_occluded(samples, support or NO_SUPPORT, is_hidden)
    return is_hidden


@stage
def _mark_occluded(samples: Samples, support: Support, is_hidden: np.ndarray) -> None:
    tolerance = tolerance_of(samples)
    for index, edge in enumerate(samples.edges):
        depth = edge.depth or (samples.middle[2] if len(samples.points) else 0.0)
        # Of two objects that touch, the one that is at all nearer may well hide some of the other.
        noise = samples.deviation + samples.pixel_angle * depth
        may_go_on = 0 < edge.beyond[2] < depth - noise * (0.5 if edge.is_by_object else 3.0)
        if support.id:
            # A surface that runs on past the mask may be the object's too: a side, or a lid.
            reach = _SEAM * noise if edge.is_by_object else 2 * tolerance
            may_go_on |= _distance_beyond(edge) < reach
            may_go_on &= abs(height_of(as_vector(edge.beyond), support)) > tolerance
        is_hidden[index] = may_go_on or edge.is_cut


def is_at_foot(samples: Samples, support: Support | None) -> np.ndarray:
    """The edge samples on the support of a tall object, where no jump corrects the mask."""
    is_on = np.zeros(len(samples.edges), bool)
    _mark_foot(samples, support or NO_SUPPORT, is_on)
    return is_on


@stage
def _mark_foot(samples: Samples, support: Support, is_on: np.ndarray) -> None:
    if height_of(as_vector(samples.middle), support) >= tolerance_of(samples):
        for index, edge in enumerate(samples.edges):
            is_on[index] = abs(height_of(_inner_point(edge), support)) < 2 * samples.deviation


def may_stand(
    samples: Samples, support: Support, center: np.ndarray, length: float, gap: float
) -> bool:
    """Whether an object of this greatest length may reach, unseen, across a gap to a plane."""
    return (
        gap < _TALLEST_UNSEEN * length
        and _hides_foot(samples, support, center)
        and not _rests_on_another(samples, support, float(gap))
    )


def _hides_foot(samples: Samples, support: Support, center: np.ndarray) -> bool:
    """Whether the place under an object's centre is hidden, by itself or by something nearer."""
    foot = center - support.heights(center) * support.normal
    if foot[2] <= 0:
        return False
    rays, ray = samples.edges["ray"][:, :2], foot[:2] / foot[2]
    hull = cv2.convexHull(rays.astype(np.float32))
    if cv2.pointPolygonTest(hull, tuple(ray.tolist()), True) > -samples.pixel_angle:
        return True
    nearest = np.square(rays - ray).sum(axis=1).argsort()[:5]
    is_behind = is_occluded(samples, support) & ~samples.edges["is_cut"]
    return bool(is_behind[nearest].mean() > 0.5)


@stage
def _rests_on_another(samples: Samples, support: Support, bottom: float) -> bool:
    """Whether an object's sides end on something else, at this height above a plane."""
    tolerance, low, met = tolerance_of(samples), 0, 0
    for edge in samples.edges:
        if edge.depth > 0 and height_of(_inner_point(edge), support) < bottom + tolerance:
            is_raised = height_of(as_vector(edge.beyond), support) > tolerance
            low, met = low + 1, met + (is_raised and _is_close(edge, tolerance))
    # From straight above, the whole silhouette is that low, and what it meets is beside it.
    return low < 0.7 * len(samples.edges) and met > 0.6 * low


@inline
def _is_close(edge: np.record, tolerance: float) -> bool:
    """Whether the object touches what is outside an edge sample, or has no depth to tell."""
    return _distance_beyond(edge) < 2 * tolerance or edge.depth == 0


@inline
def _distance_beyond(edge: np.record) -> float:
    return length(minus(as_vector(edge.beyond), _inner_point(edge)))


@inline
def _inner_point(edge: np.record) -> Vector:
    return scaled(as_vector(edge.ray), edge.depth)


def _are_on_objects(planes: FoundPlanes, objects: FoundObjects) -> np.ndarray:
    """For each plane, whether most of it lies on objects."""
    grid = np.s_[_GRID // 2 :: _GRID, _GRID // 2 :: _GRID]
    covered = np.sort(planes.labels[grid][objects.labels[grid] != 0])
    counts = covered.searchsorted(planes.ids, "right") - covered.searchsorted(planes.ids)
    return counts * _GRID**2 > planes.pixel_counts / 2


@allocating_stage
def lowest_height(points: np.ndarray, support: Support) -> float:
    """The height of the lowest point, but for strays. 0 if there are none."""
    if not len(points):
        return 0.0
    lengths = np.empty(len(points), np.float32)
    span = project(points, as_vector(support.normal), lengths)
    return ranked(lengths, span, len(points) // _POINTS_PER_STRAY) + support.offset


@inline
def is_flat(samples: Samples, support: Support, height: float) -> bool:
    """Whether an object has points, and all but strays lie under a height."""
    above = 0
    for row in range(len(samples.points)):
        above += height_of(as_vector(samples.points[row]), support) >= height
    return above <= len(samples.points) // _POINTS_PER_STRAY and len(samples.points) > 0


@inline
def _surrounds(edges: np.ndarray, support: Support) -> bool:
    """Whether the edge samples beside a plane lie on more than one side of the object."""
    middle, spokes, count = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), 0
    for edge in edges:
        middle = plus(middle, scaled(as_vector(edge.ray), 1 / len(edges)))
    for edge in edges:
        if edge.plane == support.id:
            spokes, count = plus(spokes, unit(minus(as_vector(edge.ray), middle))), count + 1
    return length(spokes) < _ONE_SIDED * count
