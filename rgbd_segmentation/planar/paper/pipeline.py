"""The published method on a stream, with the real-time profile's plane fits and ids."""

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.frame import Frame
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.planar.borders import MAX_CLAIMS, Claims
from rgbd_segmentation.planar.cells import Cells
from rgbd_segmentation.planar.layout import Layout
from rgbd_segmentation.planar.paper.stages import MullerBrink, Stages
from rgbd_segmentation.planar.surfaces import SURFACE
from rgbd_segmentation.planar.tracker import Tracker
from rgbd_segmentation.regions.found import FoundPlanes
from rgbd_segmentation.simd.tiles import AREA, SIDE


class PaperPlanes:
    """`stages` holds the latest frame's intermediate images. `disconnect` is `MullerBrink`'s."""

    def __init__(self, camera: Camera, parameters: Parameters, disconnect: bool = True) -> None:
        self.stages: Stages | None = None
        self._parameters = parameters
        self._method = MullerBrink(parameters, disconnect)
        self._cells = Cells(camera, parameters.threads)
        self._layout = Layout(self._cells, parameters.min_plane_pixels)
        self._tracker = Tracker(self._cells, self._layout, parameters.warm_start)

    def process(self, frame: Frame) -> FoundPlanes:
        layout, cell_count = self._layout, self._cells.grid.cell_count
        self._cells.measure(frame)
        unused_facets, unused_labels = np.zeros(cell_count, SURFACE), np.zeros(cell_count, np.int32)
        motion, _ = self._tracker.follow(unused_facets, unused_labels)
        start = self.stages.labels if self.stages and self._tracker.is_warm else None
        self.stages = self._method.segment(frame, start)

        regions = self.stages.regions
        is_large = np.bincount(regions.ravel()) >= self._parameters.min_plane_pixels
        layout.connect(np.zeros(len(is_large), SURFACE), self._claims(regions * is_large[regions]))
        layout.keep_apart()
        planes = layout.list_planes()
        self._tracker.identify(planes)
        return layout.found(planes, motion)

    def _claims(self, regions: np.ndarray) -> Claims:
        """A label image in the form that `Layout` reads: a bit mask per region and cell."""
        grid, (height, width) = self._cells.grid, regions.shape
        padded = np.zeros(np.add(grid.image_shape, 2 * SIDE), np.int32)
        padded[SIDE : SIDE + height, SIDE : SIDE + width] = regions
        left = padded.reshape(-1, SIDE, grid.stride, SIDE).swapaxes(1, 2).reshape(-1, AREA)
        claims = Claims.with_room(grid.cell_count)
        for index in range(MAX_CLAIMS):
            claim = claims.claims[:, index]
            claim["label"], claim["weight"] = left.max(axis=1), self._cells.patches["level_weight"]
            is_taken = left == claim["label"][:, None]
            claim["mask"] = np.packbits(is_taken, bitorder="little").view(np.int64)
            claims.counts[claim["label"] > 0] += 1
            left[is_taken] = 0
        return claims
