"""Follows the camera from frame to frame, and keeps each plane's id."""

import numpy as np

from rgbd_segmentation.geometry.least_squares import UNKNOWNS
from rgbd_segmentation.graphcut.problem import Labelling
from rgbd_segmentation.planar.assemble.assembler import MAX_PLANES, Layout
from rgbd_segmentation.planar.assemble.planes import PLANE
from rgbd_segmentation.planar.label.facets import Facets
from rgbd_segmentation.planar.measure.fitter import Cells
from rgbd_segmentation.planar.temporal.motion import find_motion, sample_table
from rgbd_segmentation.planar.temporal.previous_frame import (
    Memory,
    carry,
    note_history,
    remember,
    stay,
)
from rgbd_segmentation.planar.temporal.projection import Sight
from rgbd_segmentation.planar.temporal.tracks import recall_bends, update_tracks
from rgbd_segmentation.tracking.ids import id_counter


class Tracker:
    """Each frame: `follow`, then `carry` or `stay`, then `compare` and `identify`."""

    def __init__(self, cells: Cells, layout: Layout, warm_start: bool) -> None:
        self._cells, self._layout, self._warm_start = cells, layout, warm_start
        self.is_warm = False  # whether this frame starts from the previous one
        self._is_cut = True
        sight = Sight.of(cells.camera, cells.grid.stride)
        self._memory = Memory.with_room(sight, cells.count, len(layout.groups.leader))
        self._back = np.eye(4)  # takes this frame's points to the previous frame
        self._samples = sample_table(cells.count)
        self._sums = np.zeros((UNKNOWNS + 1, UNKNOWNS + 1))
        self._last_id = id_counter()
        # The previous frame's planes, in their order, and then the lost ones.
        self._table, self._old_table = np.zeros((2, 2 * MAX_PLANES), PLANE)
        self._tracks = self._table[:0]
        self._overlaps = np.zeros((0, 0), np.float32)

    def follow(self) -> np.ndarray | None:
        """The motion from the previous frame's points to this one's, or None after a scene cut."""
        grid, motion = self._cells.grid, np.empty((4, 4))
        is_followed = find_motion(grid, self._memory, self._back, motion, self._samples, self._sums)
        self._is_cut, self.is_warm = not is_followed, self._warm_start and is_followed
        return motion if is_followed else None

    def carry(self, facets: Facets, labelling: Labelling, keeps_curved: bool) -> int:
        """Move the old facets and labels into this frame, and count the flat cells left out."""
        return carry(self._cells.grid, self._back, self._memory, facets, labelling, keeps_curved)

    def stay(self, facets: Facets) -> None:
        """In place of `carry`, where the previous frame's own facets are used again."""
        stay(self._memory, self._layout.regions, self._layout.groups, facets, self._tracks)

    def compare(self, planes: np.ndarray, is_revised: bool) -> None:
        """Lay the planes over the old ones, and remember the frame."""
        layout, tracks = self._layout, self._tracks
        self._overlaps = np.zeros((len(planes), len(tracks)), np.float32)
        remember(self._cells.grid, layout.regions, layout.groups, self._memory, self._overlaps)
        if not is_revised:
            recall_bends(planes, tracks, self._overlaps)

    def identify(self, planes: np.ndarray) -> None:
        """Set each plane's `id` and `is_shown`."""
        self._table, self._old_table = self._old_table, self._table
        size = update_tracks(
            planes,
            self._tracks,
            self._overlaps,
            self._back,
            self._is_cut,
            self.is_warm,
            self._last_id,
            self._table,
        )
        self._tracks = self._table[:size]
        note_history(self._memory.facets, self._memory.size, self._tracks)
