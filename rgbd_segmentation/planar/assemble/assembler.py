"""From claimed pixels to planes: connected regions, merged, fitted and painted."""

import numpy as np

from rgbd_segmentation.compiler.decorators import stage
from rgbd_segmentation.planar.assemble.components import Regions, connect
from rgbd_segmentation.planar.assemble.curvature import QUADRIC, measure_bends
from rgbd_segmentation.planar.assemble.merging import Groups, merge
from rgbd_segmentation.planar.assemble.planes import PLANE, list_planes, paint_planes, shown_planes
from rgbd_segmentation.planar.measure.fitter import Cells
from rgbd_segmentation.planar.measure.grid import Grid
from rgbd_segmentation.planar.refine.pieces import Pieces
from rgbd_segmentation.regions.found import FoundPlanes

MAX_PLANES = 2000  # the largest are kept


class Layout:
    def __init__(self, cells: Cells, pieces: Pieces, min_pixels: int) -> None:
        self.regions = Regions.of(pieces, cells.count)
        self.groups = Groups.with_room(len(self.regions.surfaces))
        self._cells = cells
        self._min_pixels = min_pixels
        self._planes = np.zeros(MAX_PLANES + 1, PLANE)
        self._quadrics = np.zeros(MAX_PLANES, QUADRIC)

    def arrange(self, facet_surfaces: np.ndarray, merges: bool = True) -> np.ndarray:
        """The planes, largest first. Unless it `merges`, each region is a plane of its own."""
        grid, planes = self._cells.grid, self._planes
        size = _arrange(
            grid, facet_surfaces, self.regions, self.groups, self._min_pixels, merges, planes
        )
        return planes[:size]

    def measure_bends(self, planes: np.ndarray) -> None:
        measure_bends(self._cells.grid, self.regions, self.groups, planes, self._quadrics)

    def found(self, planes: np.ndarray, motion: np.ndarray | None) -> FoundPlanes:
        labels, camera = np.zeros(self._cells.image_shape, np.uint16), self._cells.camera
        paint_planes(self._cells.grid, self.regions, self.groups, planes, labels)
        if labels.shape != camera.shape:
            labels = labels[: camera.height, : camera.width].copy()
        return FoundPlanes(labels, *shown_planes(planes), motion, self._cells.grid.noise)


@stage
def _arrange(
    grid: Grid,
    facet_surfaces: np.ndarray,
    regions: Regions,
    groups: Groups,
    min_pixels: int,
    merges: bool,
    planes: np.ndarray,
) -> int:
    connect(grid, facet_surfaces, regions)
    if not merges:
        regions.counts[0].contacts = 0
    merge(regions, groups, min_pixels)
    return list_planes(regions, groups, min_pixels, planes)
