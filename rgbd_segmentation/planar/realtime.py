"""The real-time planar pipeline."""

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.frame import Frame
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.planar.cells import Cells
from rgbd_segmentation.planar.labeller import Labeller
from rgbd_segmentation.planar.layout import Layout
from rgbd_segmentation.planar.tracker import Tracker
from rgbd_segmentation.regions.found import FoundPlanes


class RealtimePlanes:
    def __init__(self, camera: Camera, parameters: Parameters) -> None:
        self._cells = Cells(camera, parameters.threads)
        self._labeller = Labeller(self._cells, parameters)
        self._layout = Layout(
            self._cells, self._labeller.claims.pieces, parameters.min_plane_pixels
        )
        self._tracker = Tracker(self._cells, self._layout, parameters.warm_start)

    def process(self, frame: Frame) -> FoundPlanes:
        labeller, layout, tracker = self._labeller, self._layout, self._tracker
        self._cells.measure(frame)
        motion, carried_facets = tracker.follow(labeller.facets.surfaces, labeller.labelling.labels)
        labeller.label_cells(carried_facets if tracker.is_warm else None, tracker.is_revising)
        labeller.label_thin_faces()
        labeller.claim_pixels()
        layout.connect(labeller.facets.surfaces)
        layout.merge()
        planes = layout.list_planes()
        tracker.compare(planes)
        layout.measure_bends(planes)
        tracker.identify(planes)
        return layout.found(planes, motion)
