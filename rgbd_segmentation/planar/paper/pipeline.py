"""The published method on a stream, with the real-time profile's plane fits and ids."""

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.graphcut.problem import Labelling
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.planar.assemble.assembler import Layout
from rgbd_segmentation.planar.label.facets import Facets
from rgbd_segmentation.planar.measure.fitter import Cells
from rgbd_segmentation.planar.measure.surfaces import SURFACE
from rgbd_segmentation.planar.paper.stages import MullerBrink, Stages
from rgbd_segmentation.planar.refine.pieces import Pieces, cut_into_pieces
from rgbd_segmentation.planar.temporal.tracker import Tracker
from rgbd_segmentation.regions.found import FoundPlanes
from rgbd_segmentation.sensor.frame import Frame


class PaperPlanes:
    """`stages` holds the latest frame's intermediate images. `disconnect` is `MullerBrink`'s."""

    def __init__(self, camera: Camera, parameters: Parameters, disconnect: bool = True) -> None:
        self.stages: Stages | None = None
        self._parameters = parameters
        self._method = MullerBrink(parameters, disconnect)
        self._cells = Cells(camera, parameters.threads)
        size = self._cells.count
        self._pieces = Pieces.with_room(size)
        self._layout = Layout(self._cells, self._pieces, parameters.min_plane_pixels)
        self._tracker = Tracker(self._cells, self._layout, parameters.warm_start)
        # The tracker also carries facets and their labels, of which this method has none.
        self._no_facets = Facets.with_room(size, 0), Labelling(*np.zeros((2, size), np.int32))

    def process(self, frame: Frame) -> FoundPlanes:
        layout, tracker = self._layout, self._tracker
        self._cells.measure(frame)
        self._cells.renew_noise()
        motion = tracker.follow()
        tracker.carry(*self._no_facets, keeps_curved=True)
        start = self.stages.labels if self.stages and tracker.is_warm else None
        self.stages = self._method.segment(frame, start)

        regions = self.stages.regions
        is_large = np.bincount(regions.ravel()) >= self._parameters.min_plane_pixels
        labels = np.zeros(self._cells.image_shape, np.float32)
        labels[: len(regions), : regions.shape[1]] = regions * is_large[regions]
        cut_into_pieces(self._cells.grid, labels, self._pieces)
        planes = layout.arrange(np.zeros(len(is_large), SURFACE), merges=False)
        tracker.compare(planes, is_revised=True)
        tracker.identify(planes)
        return layout.found(planes, motion)
