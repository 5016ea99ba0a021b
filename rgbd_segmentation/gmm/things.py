"""Which regions are objects, and what each stands on."""

import numpy as np

import rgbd_segmentation.gmm.borders as edge
import rgbd_segmentation.gmm.regions as area
from rgbd_segmentation.gmm.groups import NONE
from rgbd_segmentation.gmm.seeds import Partition
from rgbd_segmentation.gmm.structure import Structure
from rgbd_segmentation.regions.found import FoundPlanes

_FEWEST_CELLS = 14
_LARGEST = 1.0  # metres along any side
_COARSEST = 0.025  # metres across a cell; at 3.3 m from a Kinect, depth is too rough for objects
_FAMILIAR = 0.7  # an object of the previous frame may fall this far short of each limit
_LEVEL = 0.9  # cosine between up and the normal of a plane that things can stand on
_CONTACT = 0.025  # metres
_HIDDEN = 0.3  # metres of an object's base that others may hide


def is_object(regions: Partition, support_count: int, was_object: np.ndarray) -> np.ndarray:
    """Leave out supports, specks, the distance, and the edges and legs of furniture."""
    table = regions.table
    count, slack = table[:, area.COUNT], np.where(was_object, _FAMILIAR, 1)
    spans = table[:, area.AHEAD : area.BEHIND] + table[:, area.BEHIND :]
    size = np.maximum(spans.max(axis=1), table[:, area.TOP] + table[:, area.UNDERSIDE])
    chosen = (count >= _FEWEST_CELLS * slack) & (size * slack < _LARGEST)
    chosen &= table[:, area.WIDTH] * slack < _COARSEST * count
    chosen[:support_count] = False
    return chosen


def support_ids(
    patches: Partition,
    patch_planes: np.ndarray,
    regions: Partition,
    structure: Structure,
    planes: FoundPlanes,
) -> np.ndarray:
    """The id of the plane that each region stands on, or 0.

    That is the level plane that it touches most at its base, even another object's lid, or else
    the nearest structure below.
    """
    count, up = len(regions.table), structure.upright[2, :3]
    base = -regions.table[:, area.UNDERSIDE]
    is_level = np.append(planes.normals @ up > _LEVEL, False)
    heights = patches.table[:, area.POINT + 2] / np.maximum(patches.table[:, area.COUNT], 1)
    ends, lengths = patches.borders.ends, patches.borders.sums[:, edge.LENGTH]
    is_outline = regions.of_patch.take(ends[:, 0]) != regions.of_patch.take(ends[:, 1])
    ends, lengths = ends[is_outline], np.repeat(lengths[is_outline], 2)
    region, other = regions.of_patch[ends.ravel()], ends[:, ::-1].ravel()
    touches = is_level[patch_planes[other]] & (np.abs(heights[other] - base[region]) < _CONTACT)
    votes = np.zeros((count, len(is_level)))
    np.add.at(votes, (region[touches], patch_planes[other[touches]]), lengths[touches])

    centres = camera_centres(regions.table, structure.upright)
    feet = centres - np.outer(centres @ up + structure.upright[2, 3] - base, up)
    gaps = feet @ structure.equations[:, :3].T + structure.equations[:, 3]
    is_below = is_level[structure.planes] & (gaps > -_CONTACT) & (gaps < _HIDDEN)
    votes[:, structure.planes] += is_below * (1 - gaps) / 2
    chosen = np.where(votes.any(axis=1), votes.argmax(axis=1), NONE)
    return np.append(planes.ids, 0)[chosen]


def camera_centres(table: np.ndarray, upright: np.ndarray) -> np.ndarray:
    """The centroids of regions in the optical frame."""
    centres = table[:, area.POINT : area.POINT + 3] / np.maximum(table[:, area.COUNT, None], 1)
    return (centres - upright[:, 3]) @ upright[:, :3]
