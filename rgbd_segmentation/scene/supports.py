"""The plane that an object stands on.

A support faces up, and either it is seen to touch the object, or the place where it would is
hidden. `planes_under` names the planes that can be it, and `may_stand` tests that place.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes
from rgbd_segmentation.scene.samples import Samples

_STEEPEST = math.cos(math.radians(25))  # Most things slide off more; a bin's walls flare at 30.
_CONTACT = 0.008  # metres of its base that an object's mask may leave to the support
# Seen from straight above, a tall thing and a lifted one look the same. With more than this many
# of its lengths unseen below it, a thing is taken to be lifted.
_TALLEST_UNSEEN = 1.6
_GRID = 8  # pixels between those that tell whether a plane is an object's face
_LEAST_NEIGHBOURS = 3  # edge samples; fewer may be strays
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
        return points @ self.normal + self.offset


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


def main_neighbour(samples: Samples, supports: Sequence[Support]) -> Support | None:
    """The one of these planes that borders an object most, if any does."""
    neighbours = samples.edges["plane"].tolist()
    best = max(supports, key=lambda support: neighbours.count(support.id), default=None)
    return best if best and neighbours.count(best.id) >= _LEAST_NEIGHBOURS else None


def contact_tolerance(samples: Samples) -> float:
    """The widest gap, in metres, at which an object still counts as touching."""
    return _CONTACT + 2 * samples.deviation


def planes_under(samples: Samples, supports: Sequence[Support]) -> list[Support]:
    """The planes that an object may stand on, the likeliest first.

    That is the highest one that is seen to run under it. If other things hem the object in, it
    is the highest one below that is no object's face.
    """
    edges, tolerance = samples.edges, contact_tolerance(samples)
    is_close, ranked = _is_close(samples), []
    for support in supports:
        is_beside = edges["plane"] == support.id
        neighbours = np.count_nonzero(is_beside)
        is_neighbour = neighbours >= _LEAST_NEIGHBOURS
        if support.is_on_object and not is_neighbour:
            continue
        low, high = height_range(samples.points, support)
        if low < -tolerance or (support.is_on_object and high < tolerance / 2):
            continue
        is_met = low < tolerance and np.count_nonzero(is_beside & is_close) >= _LEAST_NEIGHBOURS
        runs_under = is_met or (is_neighbour and _surrounds(edges["ray"], is_beside))
        if runs_under or not support.is_on_object:
            # Of planes that it seems to touch, the one that borders it most wins.
            rank = runs_under, is_neighbour, -max(low, tolerance), neighbours
            ranked.append((rank, support))
    return [support for _, support in sorted(ranked, key=lambda row: row[0], reverse=True)]


def is_occluded(samples: Samples, support: Support | None) -> np.ndarray:
    """For each edge sample, whether the object may go on there, behind something or out of view."""
    edges = samples.edges
    depth, beyond = edges["depth"], edges["beyond"]
    if len(samples.points):
        depth = np.where(depth > 0, depth, samples.middle[2])
    # Of two objects that touch, the one that is at all nearer may well hide some of the other.
    noise = samples.deviation + samples.pixel_angle * depth
    margin = noise * np.where(edges["is_by_object"], 0.5, 3.0)
    is_nearer = (beyond[:, 2] > 0) & (beyond[:, 2] < depth - margin)
    if support is None:
        return is_nearer | edges["is_cut"]
    # A surface that runs on past the mask may be the object's too: a side, or the rest of a lid.
    reach = np.where(edges["is_by_object"], _SEAM * noise, 2 * contact_tolerance(samples))
    runs_on = _distances_beyond(edges) < reach
    is_off_support = abs(support.heights(beyond)) > contact_tolerance(samples)
    return (is_nearer | runs_on) & is_off_support | edges["is_cut"]


def may_stand(
    samples: Samples, support: Support, center: np.ndarray, length: float, gap: float
) -> bool:
    """Whether an object of this greatest length may reach, unseen, across a gap to a plane."""
    return (
        gap < _TALLEST_UNSEEN * length
        and _hides_foot(samples, support, center)
        and not _rests_on_another(samples, support, gap)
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


def _rests_on_another(samples: Samples, support: Support, bottom: float) -> bool:
    """Whether an object's sides end on something else, at this height above a plane."""
    edges, tolerance = samples.edges, contact_tolerance(samples)
    inner = edges["ray"] * edges["depth"][:, None]
    is_low = (edges["depth"] > 0) & (support.heights(inner) < bottom + tolerance)
    is_met = _is_close(samples) & (support.heights(edges["beyond"]) > tolerance)
    # From straight above, the whole silhouette is that low, and what it meets is beside it.
    return bool(0 < is_low.mean() < 0.7 and is_met[is_low].mean() > 0.6)


def _is_close(samples: Samples) -> np.ndarray:
    """By edge sample, whether the object touches what is outside, or has no depth to tell."""
    edges = samples.edges
    return (_distances_beyond(edges) < 2 * contact_tolerance(samples)) | (edges["depth"] == 0)


def _distances_beyond(edges: np.ndarray) -> np.ndarray:
    gaps = edges["beyond"] - edges["ray"] * edges["depth"][:, None]
    return np.sqrt(np.square(gaps).sum(axis=1))


def _are_on_objects(planes: FoundPlanes, objects: FoundObjects) -> np.ndarray:
    """For each plane, whether most of it lies on objects."""
    grid = np.s_[_GRID // 2 :: _GRID, _GRID // 2 :: _GRID]
    covered = np.sort(planes.labels[grid][objects.labels[grid] != 0])
    counts = covered.searchsorted(planes.ids, "right") - covered.searchsorted(planes.ids)
    return counts * _GRID**2 > planes.pixel_counts / 2


def height_range(points: np.ndarray, support: Support) -> tuple[float, float]:
    """The heights of the lowest and highest points, but for strays."""
    if not len(points):
        return 0.0, math.inf
    heights, strays = np.sort(support.heights(points)), len(points) // 30
    return heights[strays], heights[-1 - strays]


def _surrounds(rays: np.ndarray, is_beside: np.ndarray) -> bool:
    """Whether the chosen edge samples lie on more than one side of the object."""
    spokes = rays[is_beside] - rays.mean(axis=0)
    spokes /= np.linalg.norm(spokes, axis=1, keepdims=True) + 1e-12
    return bool(np.linalg.norm(spokes.mean(axis=0)) < _ONE_SIDED)
