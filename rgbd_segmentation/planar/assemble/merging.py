"""Joins touching regions into planes: the facets of a warped surface, and slivers."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.geometry.planes import (
    is_within,
)
from rgbd_segmentation.planar.assemble.components import Regions
from rgbd_segmentation.planar.measure.surfaces import (
    NO_PLANE,
    SURFACE,
    add_surface,
    centre,
    empty,
    mean_w,
    solve,
    spread,
    variance,
)
from rgbd_segmentation.regions.disjoint_sets import root

_END = -1
# Strain is the variances that one plane for two regions adds, for each pixel of the smaller.
SLIVER = 6.0  # strain within which a region too small to be a plane joins its neighbour
SAME = 1.8  # the same for any region, unless there is a clear step
WARP = 25.0  # the same for regions that are nearly parallel and meet smoothly
WARP_DEGREES = 17.0
SMOOTH_STEP = 3.0  # variances
CLEAR_STEP_SHARE = 0.009  # A step is clear above this share of the depth,
CLEAR_STEP = 0.7  # and these variances,
STEP_PIXELS = 120.0  # and one more for each time that its border fits in this length.
# Last frame's verdict stands unless this frame is well against it.
TOGETHER_LENIENCY = 3.0
APART_LENIENCY = 0.5
APART_DEGREES = 40.0  # two narrow faces of a post can fit one plane by chance
NECK = 1.0  # a flickering plane stays apart while the border is under this share of its width


class Groups(NamedTuple):
    leader: np.ndarray  # the region that stands for each region's group
    surfaces: np.ndarray  # each leader's fit to its whole group
    plane_of: np.ndarray  # each region's index into the planes, or NO_PLANE
    first_contact: np.ndarray
    spare: np.ndarray  # an integer for each region, for any stage to work in

    @classmethod
    def with_room(cls, regions: int) -> "Groups":
        leader, plane_of, first_contact, spare = np.zeros((4, regions), np.int32)
        return cls(leader, np.zeros(regions, SURFACE), plane_of, first_contact, spare)


@inline
def merge(regions: Regions, groups: Groups, min_pixels: int) -> None:
    """Group the regions. Leaves one contact for each touching pair of groups."""
    contacts, counts = regions.touches.contacts, regions.counts[0]
    region_count = counts.regions
    for region in range(1, region_count):
        groups.leader[region] = region
        groups.surfaces[region] = regions.surfaces[region]
    is_merging = True
    while is_merging:
        counts.contacts = _pool_contacts(contacts, counts.contacts, region_count, groups)
        is_merging = False
        for region in range(1, region_count):
            partner = _best_partner(region, contacts, min_pixels, groups)
            if partner != 0:
                add_surface(groups.surfaces[partner], groups.surfaces[region])
                solve(groups.surfaces[partner])
                groups.leader[region], is_merging = partner, True
    for region in range(1, region_count):
        groups.leader[region] = root(groups.leader, region)


@inline
def _pool_contacts(contacts: np.ndarray, size: int, region_count: int, groups: Groups) -> int:
    """Leave one contact for each pair of groups, listed under the smaller, which comes first."""
    groups.first_contact[:region_count] = _END
    kept = 0
    for index in range(size):
        small, large = (
            root(groups.leader, contacts[index].first),
            root(groups.leader, contacts[index].second),
        )
        length, step = contacts[index].length, contacts[index].step
        if small == large:
            continue
        if (groups.surfaces[small].pixels, small) > (groups.surfaces[large].pixels, large):
            small, large, step = large, small, -step
        place = groups.first_contact[small]
        while place != _END and contacts[place].second != large:
            place = contacts[place].next
        if place == _END:
            place, kept = kept, kept + 1
            contact = contacts[place]
            contact.first, contact.second, contact.length, contact.step = small, large, 0, 0
            contact.next, groups.first_contact[small] = groups.first_contact[small], place
        contacts[place].length += length
        contacts[place].step += step
    return kept


@inline
def _best_partner(region: int, contacts: np.ndarray, min_pixels: int, groups: Groups) -> int:
    """Of the larger neighbours that a group belongs with, the one with the longest border."""
    partner, longest = 0, 0
    place = groups.first_contact[region]
    while place != _END:
        contact = contacts[place]
        is_open = groups.leader[contact.second] == contact.second
        if is_open and contact.length > longest and _belong(contact, min_pixels, groups.surfaces):
            partner, longest = contact.second, contact.length
        place = contact.next
    return partner


@inline
def _belong(contact: np.record, min_pixels: int, surfaces: np.ndarray) -> bool:
    small, large = surfaces[contact.first], surfaces[contact.second]
    is_sliver, leniency = small.pixels < min_pixels, 1.0
    if small.origin == large.origin != NO_PLANE:
        leniency = TOGETHER_LENIENCY
    elif small.origin != NO_PLANE and large.origin != NO_PLANE and not is_sliver:
        # A narrow passage may open and close with the noise, and the ids would flicker with it.
        if small.is_flickering and contact.length < NECK * math.sqrt(small.pixels):
            return False
        if not is_within(small, large, APART_DEGREES):
            return False
        leniency = APART_LENIENCY
    strain = _strain(small, large, surfaces[0])  # region 0 is none, so its record is spare
    if is_sliver and strain < SLIVER:
        return True
    strain /= leniency
    step = (contact.step / contact.length) ** 2
    unsure = CLEAR_STEP + STEP_PIXELS / contact.length
    if step > max((CLEAR_STEP_SHARE * mean_w(small)) ** 2, unsure * variance(small)):
        return False
    is_parallel = is_within(small, large, WARP_DEGREES)
    is_warped = is_parallel and strain < WARP and step < leniency * SMOOTH_STEP * variance(small)
    return strain < SAME or is_warped


@inline
def _strain(small: np.record, large: np.record, joint: np.record) -> float:
    """The variances that one plane for both would add, for each pixel of the smaller."""
    empty(joint)
    add_surface(joint, small)
    add_surface(joint, large)
    solve(joint)
    return (departure(small, joint) + departure(large, joint)) / small.fitted


@inline
def departure(surface: np.record, plane: np.record) -> float:
    """The variances, summed over its pixels, between a surface's own plane and another."""
    a, b, c = surface.a - plane.a, surface.b - plane.b, surface.c - plane.c
    x, y, _ = centre(surface)
    xx, xy, yy = spread(surface)
    return surface.n * ((a * x + b * y + c) ** 2 + a * a * xx + 2 * a * b * xy + b * b * yy)
