"""Follows the camera from frame to frame, and keeps each plane's id."""

import numpy as np

from rgbd_segmentation.planar.cells import Cells
from rgbd_segmentation.planar.elimination import UNKNOWNS
from rgbd_segmentation.planar.layout import MAX_PLANES, Layout
from rgbd_segmentation.planar.motion import find_motion, sample_room
from rgbd_segmentation.planar.planes import PLANE
from rgbd_segmentation.planar.sight import Sight
from rgbd_segmentation.planar.tracks import recall_bends, update_tracks
from rgbd_segmentation.planar.warm_start import Memory, carry, note_history, remember
from rgbd_segmentation.regions.ids import IdSource

REVISE_FRAMES = 3.0
LOST_SHARE = 0.08


class Tracker:
    def __init__(self, cells: Cells, layout: Layout, warm_start: bool) -> None:
        self._cells, self._layout, self._warm_start = cells, layout, warm_start
        self.is_warm = False  # whether this frame starts from the previous one
        self._is_cut = True
        self._unrevised = 0
        self._memory = Memory.with_room(
            Sight.of(cells.camera, cells.grid.stride), cells.count, len(layout.plane_of)
        )
        self._samples = sample_room(cells.count)
        self._facet_count = 1
        self._back = np.eye(4)  # takes this frame's points to the previous frame
        self._sums = np.zeros((UNKNOWNS + 1, UNKNOWNS + 1))
        self._ids = IdSource()
        # The previous frame's planes, in their order, and then the lost ones.
        self._tracks, self._next_tracks = np.zeros((2, 2 * MAX_PLANES), PLANE)
        self._track_count = 0

    def follow(self, facets: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray | None, int]:
        """Write the old facets and labels, moved into this frame.

        Returns the motion, or None after a scene cut, and the count of facets.
        """
        grid, memory = self._cells.grid, self._memory
        motion = np.empty((4, 4))
        is_followed = find_motion(grid, memory, self._back, motion, self._samples, self._sums)
        self._is_cut = not is_followed
        self.is_warm = self._warm_start and is_followed
        self._unrevised += 1
        self.is_revising = self._unrevised >= REVISE_FRAMES
        lost = carry(
            grid, self._back, memory, facets[: self._facet_count], labels, self.is_revising
        )
        self.is_revising |= lost > LOST_SHARE * self._cells.count
        if self.is_revising:
            self._unrevised = 0
        return motion if is_followed else None, self._facet_count

    def compare(self, planes: np.ndarray) -> None:
        layout, memory, tracks = self._layout, self._memory, self._tracks[: self._track_count]
        self._overlaps = overlaps = np.zeros((len(planes), len(tracks)), np.float32)
        self._facet_count = remember(
            self._cells.grid,
            layout.regions,
            layout.region_count,
            layout.groups,
            layout.plane_of,
            memory,
            overlaps,
        )
        if self.is_warm:
            recall_bends(planes, tracks, overlaps)

    def identify(self, planes: np.ndarray) -> None:
        """Set each plane's `id` and `is_shown`, and remember the frame."""
        memory, tracks, overlaps = self._memory, self._tracks[: self._track_count], self._overlaps
        self._track_count, has_new = update_tracks(
            planes, tracks, overlaps, self._back, self._is_cut, self.is_warm, self._next_tracks
        )
        note_history(memory.facets[: self._facet_count], planes)
        self._tracks, self._next_tracks = self._next_tracks, self._tracks
        if has_new:
            ids = self._tracks["id"][: self._track_count]
            self._ids.fill(ids)
            planes["id"] = ids[: len(planes)]
