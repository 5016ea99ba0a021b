"""From claimed pixels to planes: connected regions, merged, fitted and painted."""

import numpy as np

from rgbd_segmentation.planar.cells import Cells
from rgbd_segmentation.planar.components import Regions, connect
from rgbd_segmentation.planar.contacts import Touches
from rgbd_segmentation.planar.curvature import QUADRIC, measure_bends
from rgbd_segmentation.planar.merging import Groups, merge
from rgbd_segmentation.planar.pieces import Pieces
from rgbd_segmentation.planar.planes import PLANE, list_planes, paint_planes, shown_planes
from rgbd_segmentation.regions.found import FoundPlanes

MAX_PLANES = 2000  # the largest are kept


class Layout:
    def __init__(self, cells: Cells, pieces: Pieces, min_pixels: int) -> None:
        self._touches = Touches.with_room(cells.count, len(pieces.table))
        self.regions = Regions.of(pieces, self._touches)
        self.region_count = 1
        self.groups = Groups.with_room(len(self.regions.surfaces))
        self.plane_of = np.zeros(len(self.regions.surfaces), np.int32)
        self._cells = cells
        self._min_pixels = min_pixels
        self._contact_count = 0
        self._planes = np.zeros(MAX_PLANES + 1, PLANE)
        self._quadrics = np.zeros(MAX_PLANES, QUADRIC)

    def connect(self, facets: np.ndarray) -> None:
        counts = connect(self._cells.grid, facets, self.regions, self._touches)
        self.region_count, self._contact_count = counts

    def merge(self) -> None:
        self._contact_count = merge(
            self.regions, self.region_count, self._contact_count, self._min_pixels, self.groups
        )

    def keep_apart(self) -> None:
        """In place of `merge`: each region is a plane of its own."""
        self._contact_count = 0
        self.merge()

    def list_planes(self) -> np.ndarray:
        count = list_planes(
            self.groups, self.region_count, self._min_pixels, self._planes, self.plane_of
        )
        return self._planes[:count]

    def measure_bends(self, planes: np.ndarray) -> None:
        grid, regions, contacts = self._cells.grid, self.regions, self._contact_count
        measure_bends(
            grid,
            regions,
            contacts,
            self.groups,
            self.plane_of[: self.region_count],
            planes,
            self._quadrics,
        )

    def found(self, planes: np.ndarray, motion: np.ndarray | None) -> FoundPlanes:
        grid, (height, width) = self._cells.grid, self._cells.camera.shape
        image = np.empty(self._cells.image_shape, np.uint16)
        paint_planes(grid, self.regions, self.region_count, self.plane_of, planes, image)
        labels = np.ascontiguousarray(image[:height, :width])
        return FoundPlanes(labels, *shown_planes(planes), motion)
