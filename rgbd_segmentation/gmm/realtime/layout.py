"""One frame reduced to patches: all that the boundary networks see, in use and in training."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.gmm.realtime.borders import Borders, measure_borders, merge_borders
from rgbd_segmentation.gmm.realtime.cells import Cells
from rgbd_segmentation.gmm.realtime.patches import find_patches
from rgbd_segmentation.gmm.realtime.regions import COLUMNS, measure_regions, merge_regions
from rgbd_segmentation.gmm.realtime.sheets import find_sheets
from rgbd_segmentation.gmm.realtime.structure import Structure, find_structure
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.regions.found import FoundPlanes


class Partition(NamedTuple):
    """R regions, of which the first are the supports."""

    of_patch: np.ndarray  # each patch's region
    table: np.ndarray  # R rows, as regions.py lays them out
    borders: Borders

    def merged(self, into: np.ndarray, count: int) -> "Partition":
        """The partition after each region r has become part of `into[r]`."""
        table = np.empty((count, COLUMNS))
        merge_regions(self.table, into, table)
        return Partition(into.take(self.of_patch), table, merge_borders(self.borders, into))

    def of_cell(self, patches: np.ndarray) -> np.ndarray:
        """Each cell's region, or NONE, given its patch."""
        return np.append(self.of_patch, np.int32(NONE)).take(patches)


class Layout(NamedTuple):
    """One frame's cells and patches."""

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
    patch_planes = np.empty(count + 1, np.int32)  # The last entry takes the cells of patch NONE.
    patch_planes.put(patches, cell_planes)
    patch_planes[: len(structure.planes)] = structure.planes
    return Layout(cells, structure, patches, partition, patch_planes[:count])
