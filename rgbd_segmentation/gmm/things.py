"""Which regions are objects, and what each stands on."""

import numpy as np

import rgbd_segmentation.gmm.borders as edge
import rgbd_segmentation.gmm.regions as area
from rgbd_segmentation.gmm.groups import NONE
from rgbd_segmentation.gmm.layout import Layout
from rgbd_segmentation.gmm.regions import camera_centre, mean, span
from rgbd_segmentation.gmm.seeds import Partition
from rgbd_segmentation.gmm.structure import LEVEL, Structure
from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.regions.found import FoundPlanes
from rgbd_segmentation.regions.vectors import add_to, dot, length, vector

_FEWEST_CELLS = 8
_LARGEST = 1.0  # metres along any side
_FARTHEST = 3.0  # metres; beyond, depth is too rough to show what is one thing
_FAMILIAR = 0.75  # an object of the previous frame may miss each limit by this factor
_BACKDROP = 0.35  # metres across a flat region that leads out of view
_FLAT = 0.8  # the length of a region's mean normal
_LEG = 0.12  # metres across
_CONTACT = 0.025  # metres
_HIDDEN = 0.3  # metres of an object's base that others may hide
_OUTLINE, _DROPS, _UNDER_FURNITURE = range(3)


def find_objects(regions: Partition, layout: Layout, past_ids: np.ndarray) -> np.ndarray:
    """The regions that are objects: no supports, specks, backdrops, or parts of furniture."""
    chosen, rims = np.empty(len(regions.table), np.int64), np.zeros((len(regions.table), 3))
    count = _find(regions, len(layout.structure.planes), layout.cells.angle, past_ids, rims, chosen)
    return chosen[:count]


def support_ids(layout: Layout, regions: Partition, planes: FoundPlanes) -> np.ndarray:
    """The id of the plane that each region stands on, or 0.

    That is the level plane that it touches most at its base, even another object's lid. If its
    base is hidden, it is the nearest structure below.
    """
    is_level = planes.normals @ layout.structure.upright[2, :3] > LEVEL
    votes = np.zeros((len(regions.table), len(is_level) + 1))
    _vote(layout.partition, layout.patch_planes, regions, layout.structure, is_level, votes)
    return np.concatenate([[0], planes.ids])[votes.argmax(axis=1)]


@kernel
def _find(
    regions: Partition,
    support_count: int,
    angle: float,
    past_ids: np.ndarray,
    rims: np.ndarray,
    chosen: np.ndarray,
) -> int:
    table, (ends, sums) = regions.table, regions.borders
    for border in range(len(ends)):
        a, b = ends[border, 0], ends[border, 1]
        size, rise = sums[border, edge.LENGTH] + 0.0, sums[border, edge.SIDES]
        is_under = a < support_count and _is_under(table, b, a)
        add_to(rims, a, _OUTLINE, (size, size * (rise > size), 0.0))
        add_to(rims, b, _OUTLINE, (size, size * (-rise > size), 1.0 * is_under))
    count = 0
    for region in range(support_count, len(table)):
        was_object = table[region, area.LEAD] > 0 and past_ids[int(table[region, area.PAST])] > 0
        slack = _FAMILIAR if was_object else 1.0
        cells, size = table[region, area.COUNT], _size(table, region)
        is_backdrop = size * slack > _BACKDROP and length(mean(table, region, area.NORMAL)) > _FLAT
        is_backdrop &= table[region, area.AT_EDGE] * slack > 2 * rims[region, _DROPS]
        is_near = table[region, area.WIDTH] * slack < _FARTHEST * angle * cells
        is_fit = cells >= _FEWEST_CELLS * slack and size * slack < _LARGEST and is_near
        if is_fit and not is_backdrop and rims[region, _UNDER_FURNITURE] == 0:
            chosen[count], count = region, count + 1
    return count


@inline
def _breadth(table: np.ndarray, region: int) -> float:
    widest = 0.0
    for heading in range(area.HEADINGS):
        widest = max(widest, span(table, region, heading))
    return widest


@inline
def _size(table: np.ndarray, region: int) -> float:
    return max(_breadth(table, region), table[region, area.TOP] + table[region, area.UNDERSIDE])


@inline
def _is_under(table: np.ndarray, region: int, support: int) -> bool:
    """Whether a region is a leg or an edge of a level support that it borders on."""
    gap = mean(table, support, area.POINT)[2] - table[region, area.TOP]
    is_below = mean(table, region, area.POINT)[2] < mean(table, support, area.POINT)[2]
    if mean(table, support, area.NORMAL)[2] < _FLAT or gap < -_CONTACT / 2 or not is_below:
        return False
    for side in range(2 * area.HEADINGS):
        opposite = area.AHEAD + (side + area.HEADINGS) % (2 * area.HEADINGS)
        if -table[region, opposite] > table[support, area.AHEAD + side] + _CONTACT:
            return False
    return gap < 2 * _CONTACT or _breadth(table, region) < _LEG


@kernel
def _vote(
    patches: Partition,
    patch_planes: np.ndarray,
    regions: Partition,
    structure: Structure,
    is_level: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Column 0 is for no plane. A touch outvotes it, and it outvotes mere nearness."""
    table, (ends, sums) = regions.table, patches.borders
    for border in range(len(ends)):
        for own, other in ((ends[border, 0], ends[border, 1]), (ends[border, 1], ends[border, 0])):
            region, beside, plane = (
                regions.of_patch[own],
                regions.of_patch[other],
                patch_planes[other],
            )
            base = -table[region, area.UNDERSIDE]
            if region == beside or abs(mean(patches.table, other, area.POINT)[2] - base) > _CONTACT:
                continue
            if plane != NONE and is_level[plane]:
                votes[region, plane + 1] += 2 * sums[border, edge.LENGTH]
            elif (
                max(table[beside, area.TOP] - _CONTACT, _CONTACT - table[beside, area.UNDERSIDE])
                < base
            ):
                votes[region, 0] = 1  # It rests on another thing.
    for region in range(len(table)):
        centre = camera_centre(table, region, structure.upright)
        to_base = mean(table, region, area.POINT)[2] + table[region, area.UNDERSIDE]
        for support, plane in enumerate(structure.planes):
            gap = (
                dot(vector(structure.equations, support, 0), centre)
                + structure.equations[support, 3]
                - to_base
            )
            if is_level[plane] and -_CONTACT < gap < _HIDDEN:
                votes[region, plane + 1] += (1 - gap) / 2
