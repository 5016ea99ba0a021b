"""Follows the camera from frame to frame, and keeps each plane's id."""

import numpy as np

from rgbd_segmentation.planar.cells import Cells
from rgbd_segmentation.planar.elimination import normal_equations
from rgbd_segmentation.planar.layout import MAX_PLANES, Layout
from rgbd_segmentation.planar.motion import align
from rgbd_segmentation.planar.planes import PLANE
from rgbd_segmentation.planar.tracks import update_tracks
from rgbd_segmentation.planar.warm_start import Memory, carry, remember
from rgbd_segmentation.regions.ids import IdSource

MIN_AGREEMENT = 0.5  # below this share of matching patches, the scene has been cut


class Tracker:
    def __init__(self, cells: Cells, layout: Layout, is_warm: bool) -> None:
        self._cells, self._layout, self._is_warm = cells, layout, is_warm
        self._memory = Memory.with_room(cells.grid.cell_count, len(layout.plane_of))
        self._facet_count = 1
        self._back = np.eye(4)
        self._sums = normal_equations()
        self._ids = IdSource()
        self._tracks, self._next_tracks = np.zeros((2, 2 * MAX_PLANES), PLANE)
        self._track_count = 0

    def follow(self, facets: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray | None, int]:
        """Write the old facets and labels, moved into this frame.

        Returns the motion, or None after a scene cut, and the count of facets.
        """
        grid, patches, memory = self._cells.grid, self._cells.patches, self._memory
        motion = None
        # The first guess is that the camera goes on as before, the second that it has stopped.
        for _ in range(2):
            share = align(grid, patches, memory.labels, memory.facets, self._back, self._sums)
            if share >= MIN_AGREEMENT:
                motion = np.linalg.inv(self._back)
                break
            self._back = np.eye(4)
        carry(grid, patches, self._back, memory, facets[: self._facet_count], labels)
        return motion, self._facet_count

    def identify(self, planes: np.ndarray) -> None:
        """Set each plane's `id` and `is_shown`, and remember the frame."""
        layout, size = self._layout, len(planes)
        tracks = self._tracks[: self._track_count]
        overlaps = np.zeros((size, len(tracks)), np.float32)
        self._facet_count = remember(
            layout.regions,
            layout.region_count,
            layout.groups,
            layout.plane_of,
            self._memory,
            overlaps,
        )
        lost = self._next_tracks[size : size + MAX_PLANES]
        lost_count = update_tracks(planes, tracks, overlaps, self._back, self._is_warm, lost)
        ids = planes["id"][planes["is_shown"]]
        if not ids.all():
            self._ids.fill(ids, remembered=set(tracks["id"].tolist()))
            planes["id"][planes["is_shown"]] = ids
        self._next_tracks[:size] = planes
        self._tracks, self._next_tracks = self._next_tracks, self._tracks
        self._track_count = size + lost_count
