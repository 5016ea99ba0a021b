"""The real-time planar pipeline. Each stage hands a named record to the next."""

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.planar.assemble.assembler import Assembly, PlaneAssembler, found_planes
from rgbd_segmentation.planar.assemble.planes import PLANE
from rgbd_segmentation.planar.label.labeller import Labeller
from rgbd_segmentation.planar.measure.fitter import CellFitter
from rgbd_segmentation.planar.refine.refiner import Refiner
from rgbd_segmentation.planar.temporal.identity import PlaneTracker
from rgbd_segmentation.planar.temporal.odometry import Odometry
from rgbd_segmentation.planar.temporal.previous_frame import (
    PreviousFrame,
    note_history,
    remember,
)
from rgbd_segmentation.planar.temporal.verdicts import recall_curvature, weigh_doubt
from rgbd_segmentation.planar.temporal.warm_start import WarmStart
from rgbd_segmentation.regions.found import FoundPlanes, Movement
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.tracking.ids import id_counter


class RealtimePlanes:
    def __init__(
        self, camera: Camera, parameters: Parameters, last_id: np.ndarray | None = None
    ) -> None:
        self._fitter = CellFitter(camera, parameters.threads)
        cell_count = self._fitter.cell_count
        self._odometry = Odometry(cell_count)
        self._warm_start = WarmStart(cell_count, parameters)
        self._labeller = Labeller(self._fitter.stride, cell_count, parameters)
        self._refiner = Refiner(cell_count, self._labeller)
        self._assembler = PlaneAssembler(parameters.min_plane_pixels)
        self._tracker = PlaneTracker(camera, id_counter() if last_id is None else last_id)
        self._previous = PreviousFrame.with_room(camera, cell_count)
        self._assembly: Assembly | None = None
        self._is_warm, self._old_planes = parameters.warm_start, np.zeros(0, PLANE)

    def process(self, frame: Frame) -> FoundPlanes:
        """The planes of the next frame."""
        self.begin(frame)
        return self.finish(frame)

    def begin(self, frame: Frame) -> Movement:
        """Measure the next frame, and bring the previous one's labels into it."""
        grid = self._fitter.fit(frame)
        motion = self._odometry.estimate(grid, self._previous, frame.pose)
        self._previous.background.update(grid, motion, self._previous.image.lookup)
        start = self._warm_start.prepare(grid, motion, self._previous, self._assembly)
        if start.kind.is_revised:
            grid = self._fitter.with_new_noise(grid, is_new_scene=motion.forward is None)
            self._warm_start.note_revision(grid)
        self._begun = grid, motion, start
        return Movement(motion.forward, grid.noise)

    def finish(self, frame: Frame) -> FoundPlanes:
        """The planes of the frame that was begun."""
        grid, motion, start = self._begun
        cells = self._labeller.label(grid, start)
        pixels = self._refiner.refine(grid, cells, start.kind)
        assembly = self._assembly = self._assembler.assemble(grid, pixels)

        overlaps = remember(grid, assembly, self._previous, len(self._old_planes))
        if not start.kind.is_revised:
            recall_curvature(assembly.planes, self._old_planes, overlaps)
        self._assembler.measure_curvature(grid, assembly)
        weigh_doubt(assembly.planes, self._old_planes, overlaps)
        self._tracker.identify(grid, self._previous.image, assembly.planes, motion.map_pose)
        note_history(self._previous.image.planes, self._previous.size, assembly.planes)
        if self._is_warm:
            self._old_planes = assembly.planes
        return found_planes(frame.camera, grid, assembly, motion)
