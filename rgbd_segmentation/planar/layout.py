"""From claimed pixels to planes: connected regions, merged, fitted and painted."""

import numpy as np

from rgbd_segmentation.planar.borders import Claims
from rgbd_segmentation.planar.cells import Cells
from rgbd_segmentation.planar.components import Regions, connect
from rgbd_segmentation.planar.elimination import normal_equations
from rgbd_segmentation.planar.merging import Groups, merge
from rgbd_segmentation.planar.planes import PLANE, list_planes, measure_bends, paint_planes
from rgbd_segmentation.regions.found import FoundPlanes

MAX_PLANES = 2000  # the largest are kept


class Layout:
    def __init__(self, cells: Cells, min_pixels: int) -> None:
        self.regions = Regions.with_room(cells.grid.cell_count)
        self.region_count = 1
        self.groups = Groups.with_room(len(self.regions.surfaces))
        self.plane_of = np.zeros(len(self.regions.surfaces), np.int32)
        self._cells = cells
        self._min_pixels = min_pixels
        self._contact_count = 0
        self._planes = np.zeros(MAX_PLANES + 1, PLANE)

    def connect(self, facets: np.ndarray, claims: Claims) -> None:
        grid, patches = self._cells.grid, self._cells.patches
        self.region_count, self._contact_count = connect(
            grid, patches, facets, claims, self.regions
        )

    def merge(self) -> None:
        self._contact_count = merge(
            self.regions, self.region_count, self._contact_count, self._min_pixels, self.groups
        )

    def keep_apart(self) -> None:
        """In place of `merge`: each region is a plane of its own."""
        merge(self.regions, self.region_count, 0, self._min_pixels, self.groups)

    def list_planes(self) -> np.ndarray:
        count = list_planes(
            self.groups, self.region_count, self._min_pixels, self._planes, self.plane_of
        )
        return self._planes[:count]

    def measure_bends(self, planes: np.ndarray) -> None:
        sums = normal_equations(len(planes))
        measure_bends(
            self._cells.grid,
            self.regions,
            self._contact_count,
            self.groups,
            self.plane_of,
            planes,
            sums,
        )

    def found(self, planes: np.ndarray, motion: np.ndarray | None) -> FoundPlanes:
        grid, (height, width) = self._cells.grid, self._cells.shape
        image = np.empty(grid.image_shape, np.uint16)
        self._cells.in_bands(paint_planes, grid.stride, self.regions, self.plane_of, planes, image)
        shown = planes[planes["is_shown"]]
        equations = np.column_stack([shown["a"], shown["b"], shown["c"]])
        offsets = 1 / np.linalg.norm(equations, axis=1)
        labels = np.ascontiguousarray(image[:height, :width])
        normals = equations * -offsets[:, None]
        return FoundPlanes(labels, shown["id"], normals, offsets, shown["pixels"], motion)
