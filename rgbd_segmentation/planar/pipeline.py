"""The real-time planar pipeline."""

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.planar.assemble.assembler import Layout
from rgbd_segmentation.planar.label.labeller import Labeller
from rgbd_segmentation.planar.measure.fitter import Cells
from rgbd_segmentation.planar.temporal.tracker import Tracker
from rgbd_segmentation.planar.temporal.warm_start import WarmStart
from rgbd_segmentation.regions.found import FoundPlanes
from rgbd_segmentation.sensor.frame import Frame


class RealtimePlanes:
    def __init__(self, camera: Camera, parameters: Parameters) -> None:
        self._cells = Cells(camera, parameters.threads)
        self._labeller = Labeller(self._cells, parameters)
        self._layout = Layout(
            self._cells, self._labeller.claims.pieces, parameters.min_plane_pixels
        )
        self._tracker = Tracker(self._cells, self._layout, parameters.warm_start)
        self._warm_start = WarmStart(self._cells, self._tracker, self._labeller.facets, parameters)

    def process(self, frame: Frame) -> FoundPlanes:
        labeller, layout, tracker = self._labeller, self._layout, self._tracker
        self._cells.measure(frame)
        motion = tracker.follow()
        start = self._warm_start.prepare(labeller.labelling, layout)
        labeller.label_cells(start)
        labeller.claim_pixels(start)
        planes = layout.arrange(labeller.facets.surfaces)
        tracker.compare(planes, start.is_revised)
        layout.measure_bends(planes)
        tracker.identify(planes)
        return layout.found(planes, motion)
