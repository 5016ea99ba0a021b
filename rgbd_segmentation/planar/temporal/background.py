"""Which cells show something that has lately come in front of what was there.

Such a thing moves of itself, so it must not pass for the camera's motion.
"""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.batches import BATCH, read, take, write
from rgbd_segmentation.compiler.simd.each import each
from rgbd_segmentation.compiler.simd.tables import batch
from rgbd_segmentation.compiler.simd.tiles import AREA, where
from rgbd_segmentation.geometry.motions import moved_ray
from rgbd_segmentation.planar.measure.grid import CellGrid, batches
from rgbd_segmentation.planar.measure.surfaces import NO_PLANE
from rgbd_segmentation.regions.morphology import dilate
from rgbd_segmentation.tracking.cell_lookup import CellLookup, cells_seeing
from rgbd_segmentation.tracking.motion import CameraMotion, PlaneImage

IN_FRONT = 0.06  # of the depth, which is several times any sensor's noise
SETTLING = 0.02  # of its lead, each frame; so a thing that stays is background after three seconds


class Background(NamedTuple):
    """By cell: the inverse depth of the farthest surface that was lately seen there."""

    now: np.ndarray
    before: np.ndarray
    is_in_front: np.ndarray  # whether this frame shows something well in front of it

    @classmethod
    def with_room(cls, cell_count: int) -> "Background":
        now, before = np.zeros((2, cell_count), np.float32)
        return cls(now, before, np.zeros(cell_count, np.bool_))

    def update(self, grid: CellGrid, motion: CameraMotion, lookup: CellLookup) -> None:
        """Take in a frame's patches, before any is refitted."""
        if motion.forward is None:
            self.now[:] = 0
        _carry(self, grid, motion.back, motion.map_pose.has_moved, lookup)


@stage
def _carry(
    background: Background, grid: CellGrid, back: np.ndarray, has_moved: bool, lookup: CellLookup
) -> None:
    now, before, is_in_front = background
    if has_moved:
        # A moved cell may land one off, and the rim of every static thing would seem to lead.
        dilate(now, grid.stride, before)
    else:
        for cell in range(len(now)):
            before[cell] = now[cell]
    for start in batches(grid):
        patch = batch(grid.patches, start)
        ray = moved_ray(back, (patch.x, patch.y, 1.0), patch.w)
        behind = take(before, cells_seeing(lookup, ray))
        lead = where(behind > 0, max(patch.w / (ray[2] * behind) - 1, 0), 0)
        write(now, start, where(patch.pixels > 0, patch.w / (1 + (1 - SETTLING) * lead), behind))
        write(is_in_front, start, lead > IN_FRONT)


@inline
def mark_moving(background: Background, image: PlaneImage, planes: np.ndarray) -> None:
    """Set `is_moving` for the planes that lie mostly in front. `image` is of this frame."""
    for start in range(0, len(image.labels) - BATCH + 1, BATCH):
        for lane in each(read(background.is_in_front, start)):
            plane = image.planes[image.labels[start + lane]].origin
            if plane != NO_PLANE:
                planes[plane].cells_in_front += 1
    for plane in planes:
        plane.is_moving = 2 * AREA * plane.cells_in_front > plane.pixels
