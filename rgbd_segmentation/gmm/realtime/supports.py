"""The plane that each object stands on."""

import numpy as np

import rgbd_segmentation.gmm.realtime.borders as edge
from rgbd_segmentation.compiler.decorators import stage
from rgbd_segmentation.geometry.vectors import dot, unit, vector
from rgbd_segmentation.gmm.realtime.layout import Layout, Partition
from rgbd_segmentation.gmm.realtime.regions import (
    COUNT,
    LEAD,
    PAST,
    POINT,
    UNDERSIDE,
    camera_centre,
    mean,
)
from rgbd_segmentation.gmm.realtime.structure import Structure, height_over
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.regions.found import FoundPlanes

_LEVEL = 0.96  # the least cosine between up and the normal of a plane that things stand on
_CONTACT = 0.025  # metres
_UNDERCUT = 0.05  # metres of a base that its own object may hide, as a bowl does
_HIDDEN = 0.3  # metres of a base that other things may hide
_OVERHEAD = 0.9  # the least cosine between a plane's normal and the way to the camera
_SOLID = 3  # cells; a smaller patch may be a stray piece of the background
_OCCLUDING = 2.0  # cell widths by which something is nearer
_LOYALTY = 20.0  # votes for the previous frame's support; a cell of contact is one


def support_ids(
    layout: Layout, regions: Partition, planes: FoundPlanes, previous: np.ndarray
) -> np.ndarray:
    """The id of the plane that each region stands on, or 0, given that of each previous label.

    That is the level plane that it touches most at its base, even another object's lid, or else
    the nearest structure below. It stays while it fits.
    """
    count = len(regions.table)
    bases, is_hidden = np.full(count, np.inf), np.zeros(count, bool)
    touches, chosen = np.zeros((count, len(planes.ids))), np.zeros(count, np.int64)
    _find_contacts(
        layout.partition, layout.patch_planes, regions.of_patch, bases, is_hidden, touches
    )
    ids = planes.ids.astype(np.int64)
    _elect(regions.table, layout.structure, ids, previous, bases, is_hidden, touches, chosen)
    return chosen


@stage
def _find_contacts(
    patches: Partition,
    patch_planes: np.ndarray,
    regions: np.ndarray,
    bases: np.ndarray,
    is_hidden: np.ndarray,
    touches: np.ndarray,
) -> None:
    """Each region's lowest height, whether something covers it there, and the planes it meets."""
    table, (ends, sums) = patches.table, patches.borders
    for patch in range(len(table)):
        if table[patch, COUNT] >= _SOLID:
            bases[regions[patch]] = min(bases[regions[patch]], -table[patch, UNDERSIDE])
    for border in range(len(ends)):
        a, b = ends[border, 0], ends[border, 1]
        size, rise = sums[border, edge.LENGTH], sums[border, edge.RISE]
        for own, other, farther in ((a, b, rise), (b, a, -rise)):
            region, plane = regions[own], patch_planes[other]
            if region == regions[other] or -table[own, UNDERSIDE] > bases[region] + _CONTACT:
                continue
            if farther < -_OCCLUDING * size:
                is_hidden[region] = True
            elif plane != NONE:
                touches[region, plane] += size


@stage
def _elect(
    table: np.ndarray,
    structure: Structure,
    ids: np.ndarray,
    previous: np.ndarray,
    bases: np.ndarray,
    is_hidden: np.ndarray,
    touches: np.ndarray,
    chosen: np.ndarray,
) -> None:
    equations, up = structure.all_equations, vector(structure.upright, 2, 0)
    for region in range(len(structure.planes), len(table)):
        centre = camera_centre(table, region, structure.upright)
        to_base = mean(table, region, POINT)[2] - bases[region]
        before = previous[int(table[region, PAST])] if table[region, LEAD] > 0 else 0
        most = 0.0
        for plane in range(len(ids)):
            normal, is_kept = vector(equations, plane, 0), ids[plane] == before
            height = height_over(equations, plane, centre)
            gap = height - to_base
            is_structure = structure.support_of_plane[plane] != NONE
            reach = _HIDDEN if is_structure and (is_hidden[region] or is_kept) else _UNDERCUT
            is_level, touch = dot(normal, up) > _LEVEL, touches[region, plane]
            # From straight above, an object's top hides its sides and its base.
            is_overhead = dot(normal, unit(centre)) < -_OVERHEAD and not is_hidden[region]
            is_overhead &= 0 < height < _HIDDEN
            votes = 0.0
            if is_level and -_CONTACT * (1 + is_kept) < gap < reach:
                votes = touch + is_structure * (1 - gap) + _LOYALTY * (is_kept and gap < _UNDERCUT)
            elif is_overhead and (is_structure or (is_level and touch > 0)):
                votes = 1 + (touch + is_kept * _LOYALTY) / (touch + 2 * _LOYALTY)
            if votes > most:
                chosen[region], most = ids[plane], votes
