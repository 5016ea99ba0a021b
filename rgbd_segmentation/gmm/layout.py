"""One frame reduced to patches: all that the boundary networks see, in use and in training."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.gmm.borders import measure_borders
from rgbd_segmentation.gmm.cells import Cells
from rgbd_segmentation.gmm.patches import find_patches
from rgbd_segmentation.gmm.regions import measure_regions
from rgbd_segmentation.gmm.seeds import Partition
from rgbd_segmentation.gmm.sheets import find_sheets
from rgbd_segmentation.gmm.structure import Structure, find_structure
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.regions.found import FoundPlanes


class Layout(NamedTuple):
    cells: Cells
    structure: Structure
    patches: np.ndarray  # each cell's patch, or NONE
    partition: Partition  # every patch a region of its own
    patch_planes: np.ndarray  # each patch's index into the planes, or NONE


def lay_out(
    cells: Cells, cell_planes: np.ndarray, planes: FoundPlanes, past: np.ndarray, past_supports: int
) -> Layout:
    """Set structure aside, and cut the rest into patches.

    `cell_planes` holds each cell's plane id. `past` holds its previous label, or NONE; the first
    `past_supports` of those labels were structure.
    """
    plane_of_id = np.full(int(planes.ids.max(initial=0)) + 1, NONE, np.int32)
    plane_of_id[planes.ids] = np.arange(len(planes.ids))
    cell_planes = plane_of_id.take(cell_planes)
    structure = find_structure(cells, cell_planes, planes, past, past_supports)
    sheets = find_sheets(cells, structure)
    structure.supports[sheets] = NONE
    patches, count = find_patches(cells, structure.supports, len(structure.planes))

    table = measure_regions(cells, structure.upright, sheets, past, patches, count)
    borders = measure_borders(cells, cell_planes, patches)
    partition = Partition(np.arange(count, dtype=np.int32), table, borders)
    patch_planes = np.empty(count + 1, np.int32)
    patch_planes.put(patches, cell_planes)
    patch_planes[: len(structure.planes)] = structure.planes
    return Layout(cells, structure, patches, partition, patch_planes[:count])
