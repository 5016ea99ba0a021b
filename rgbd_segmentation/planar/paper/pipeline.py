"""The published method on a stream, with the real-time profile's plane fits and ids."""

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.planar.assemble.assembler import PlaneAssembler, found_planes
from rgbd_segmentation.planar.measure.fitter import CellFitter
from rgbd_segmentation.planar.measure.grid import CellGrid, whole_cells
from rgbd_segmentation.planar.measure.surfaces import SURFACE
from rgbd_segmentation.planar.paper.stages import MullerBrink, Stages
from rgbd_segmentation.planar.refine.pieces import Pieces, PixelLabels, cut_into_pieces
from rgbd_segmentation.planar.temporal.identity import PlaneTracker
from rgbd_segmentation.planar.temporal.odometry import Odometry
from rgbd_segmentation.planar.temporal.previous_frame import (
    PreviousFrame,
    note_history,
    remember,
)
from rgbd_segmentation.regions.found import FoundPlanes, Movement
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.tracking.ids import id_counter


class PaperPlanes:
    """`stages` holds the latest frame's intermediate images. `disconnect` is `MullerBrink`'s."""

    def __init__(
        self,
        camera: Camera,
        parameters: Parameters,
        last_id: np.ndarray | None = None,
        disconnect: bool = True,
    ) -> None:
        self.stages: Stages | None = None
        self._parameters = parameters
        self._method = MullerBrink(parameters, disconnect)
        self._fitter = CellFitter(camera, parameters.threads)
        cell_count = self._fitter.cell_count
        self._odometry = Odometry(cell_count)
        self._pieces = Pieces.with_room(cell_count)
        self._assembler = PlaneAssembler(parameters.min_plane_pixels, merges=False)
        self._tracker = PlaneTracker(camera, id_counter() if last_id is None else last_id)
        self._previous = PreviousFrame.with_room(camera, cell_count)

    def process(self, frame: Frame) -> FoundPlanes:
        """The planes of the next frame."""
        self.begin(frame)
        return self.finish(frame)

    def begin(self, frame: Frame) -> Movement:
        """Measure the next frame."""
        grid = self._fitter.with_new_noise(self._fitter.fit(frame))
        motion = self._odometry.estimate(grid, self._previous, frame.pose)
        self._begun = grid, motion
        return Movement(motion.forward, grid.noise)

    def finish(self, frame: Frame) -> FoundPlanes:
        """The planes of the frame that was begun."""
        grid, motion = self._begun
        is_warm = self._parameters.warm_start and motion.forward is not None
        start = self.stages.labels if self.stages and is_warm else None
        self.stages = self._method.segment(frame, start)

        pixels = self._pixel_labels(frame.camera, grid, self.stages.regions)
        assembly = self._assembler.assemble(grid, pixels)
        remember(grid, assembly, self._previous, 0)
        self._tracker.identify(grid, self._previous.image, assembly.planes, motion.map_pose)
        note_history(self._previous.image.planes, self._previous.size, assembly.planes)
        return found_planes(frame.camera, grid, assembly, motion)

    def _pixel_labels(self, camera: Camera, grid: CellGrid, regions: np.ndarray) -> PixelLabels:
        is_large = np.bincount(regions.ravel()) >= self._parameters.min_plane_pixels
        labels = np.zeros(whole_cells(camera), np.float32)
        labels[: camera.height, : camera.width] = regions * is_large[regions]
        cut_into_pieces(grid, labels, self._pieces)
        return PixelLabels(self._pieces, np.zeros(len(is_large), SURFACE))
