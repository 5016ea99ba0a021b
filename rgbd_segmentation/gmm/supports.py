"""The plane that each object stands on."""

import numpy as np

import rgbd_segmentation.gmm.borders as edge
import rgbd_segmentation.gmm.regions as area
from rgbd_segmentation.gmm.layout import Layout
from rgbd_segmentation.gmm.regions import camera_centre, mean
from rgbd_segmentation.gmm.seeds import Partition
from rgbd_segmentation.gmm.structure import LEVEL, Structure
from rgbd_segmentation.jit import kernel
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.regions.found import FoundPlanes
from rgbd_segmentation.regions.vectors import dot, vector

_CONTACT = 0.025  # metres
_HIDDEN = 0.3  # metres of an object's base that others may hide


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
