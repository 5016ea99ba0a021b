"""Gives the motion estimate a sparse sample of a frame's patches."""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import stage
from rgbd_segmentation.compiler.simd.batches import BATCH
from rgbd_segmentation.compiler.simd.tables import Table, batch, new_table, one
from rgbd_segmentation.planar.measure.grid import CellGrid
from rgbd_segmentation.planar.temporal.previous_frame import PreviousFrame
from rgbd_segmentation.tracking.motion import SAMPLE, CameraMotion, MotionEstimator

_SAMPLES = 300  # at least; rounding the step between them gives up to four times as many


class Odometry:
    def __init__(self, cell_count: int) -> None:
        self._samples, self._estimator = new_table(SAMPLE, cell_count + BATCH), MotionEstimator()

    def estimate(
        self, grid: CellGrid, previous: PreviousFrame, pose: np.ndarray | None
    ) -> CameraMotion:
        """How the camera has moved since the previous frame."""
        size = _sample(grid, self._samples)
        return self._estimator.estimate(self._samples, size, previous.image, pose)


@stage
def _sample(grid: CellGrid, samples: Table) -> int:
    """Copy the flat patches of a sparse lattice, and count them."""
    size, skip = 0, max(int(math.sqrt(len(grid.valid) / _SAMPLES)), 1)
    for row in range(1, len(grid.valid) // grid.stride, skip):
        for column in range(1 + row // skip % skip, grid.stride, skip):
            patch, sample = one(grid.patches, row * grid.stride + column), one(samples, size)
            sample.x, sample.y, sample.w = patch.x, patch.y, patch.w
            size += patch.is_flat
    batch(samples, size).w = 0
    return size
