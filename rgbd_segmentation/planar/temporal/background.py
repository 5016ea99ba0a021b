"""Which cells show something that has lately come in front of what was there.

Such a thing moves of itself, so it must not pass for the camera's motion.
"""

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import stage
from rgbd_segmentation.compiler.simd.batches import take, write
from rgbd_segmentation.compiler.simd.tables import batch
from rgbd_segmentation.compiler.simd.tiles import where
from rgbd_segmentation.geometry.motions import moved_ray
from rgbd_segmentation.planar.measure.grid import CellGrid, batches
from rgbd_segmentation.planar.measure.surfaces import NO_PLANE
from rgbd_segmentation.tracking.cell_lookup import CellLookup, cells_seeing
from rgbd_segmentation.tracking.motion import CameraMotion, PlaneImage

IN_FRONT = 0.06  # of the depth, which is several times any sensor's noise
SETTLING = 0.02  # of its lead, each frame; so a thing that stays is background after three seconds
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Background:
    """Keeps, for each cell, the inverse depth of the farthest surface that was lately seen."""

    def __init__(self, stride: int, cell_count: int) -> None:
        rows = -(-cell_count // stride)
        self._now, self._before = np.zeros((2, rows, stride), np.float32)
        self._is_in_front = np.zeros(cell_count, np.bool_)

    def update(self, grid: CellGrid, motion: CameraMotion, lookup: CellLookup) -> None:
        """Take in a frame's patches, before any is refitted."""
        if motion.forward is None:
            self._before[:] = 0
        elif motion.map_pose.has_moved:
            # A moved cell may land one off, and the rim of every static thing would seem to lead.
            cv2.dilate(self._now, _NEIGHBOURS, self._before)
        else:
            self._before[:] = self._now
        _carry(
            grid, motion.back, lookup, self._before.ravel(), self._now.ravel(), self._is_in_front
        )

    def mark_moving(self, image: PlaneImage, planes: np.ndarray) -> None:
        """Set `is_moving` for the planes that lie mostly in front. `image` is of this frame."""
        _mark(image, self._is_in_front, planes, np.zeros(len(planes), np.int64))


@stage
def _carry(
    grid: CellGrid,
    back: np.ndarray,
    lookup: CellLookup,
    before: np.ndarray,
    now: np.ndarray,
    is_in_front: np.ndarray,
) -> None:
    for start in batches(grid):
        patch = batch(grid.patches, start)
        ray = moved_ray(back, (patch.x, patch.y, 1.0), patch.w)
        behind = take(before, cells_seeing(lookup, ray))
        lead = where(behind > 0, max(patch.w / (ray[2] * behind) - 1, 0), 0)
        write(now, start, where(patch.pixels > 0, patch.w / (1 + (1 - SETTLING) * lead), behind))
        write(is_in_front, start, lead > IN_FRONT)


@stage
def _mark(
    image: PlaneImage, is_in_front: np.ndarray, planes: np.ndarray, votes: np.ndarray
) -> None:
    for cell, label in enumerate(image.labels):
        plane = image.planes[label].origin
        if plane != NO_PLANE:
            votes[plane] += 2 * is_in_front[cell] - 1
    for index, vote in enumerate(votes):
        planes[index].is_moving = vote > 0
