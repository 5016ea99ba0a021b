"""How much of the previous frame's labelling each frame starts from, and how much it solves."""

from rgbd_segmentation.compiler.simd.tables import column, new_table
from rgbd_segmentation.compiler.simd.tiles import AREA
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.planar.assemble.assembler import Assembly
from rgbd_segmentation.planar.label.start import CellLabels, Start, StartKind
from rgbd_segmentation.planar.measure.grid import CellGrid
from rgbd_segmentation.planar.temporal.change_detection import VIEW, hold, note_view
from rgbd_segmentation.planar.temporal.previous_frame import PreviousFrame, carry, stay
from rgbd_segmentation.tracking.motion import CameraMotion

MAX_CARRIED = 2  # frames in a row; after more, curved things start to pass for planes
MAX_HELD = 9  # frames in a row, after which a change too slight to notice shows
MAX_CHANGES = 4  # cells, in a held frame; they must also be too few for a plane
# Shares of the image's cells that are flat, and that no old facet fits:
REVISE_SHARE = 0.08
COLD_SHARE = 0.3  # only the backdrop is as it was


class WarmStart:
    """Owns the labels that each frame starts from, which the later stages then improve."""

    def __init__(self, cell_count: int, parameters: Parameters) -> None:
        self._is_allowed = parameters.warm_start
        self._max_changes = min(parameters.min_plane_pixels // 2 // AREA, MAX_CHANGES)
        self._cells = CellLabels.with_room(cell_count, parameters)
        self._view = new_table(VIEW, cell_count)
        self._solved_labels = column(self._view, "label")
        self._kind = StartKind.COLD
        self._unrevised = 0

    def prepare(
        self, grid: CellGrid, motion: CameraMotion, previous: PreviousFrame, last: Assembly | None
    ) -> Start:
        """The facets and labels that this frame starts from. `last` is the previous frame's."""
        self._unrevised += 1
        is_warm = self._is_allowed and motion.forward is not None
        if is_warm and last and self._hold(grid, previous, last):
            self._kind = StartKind.HELD
        else:
            self._kind = self._carry(grid, motion, previous, is_warm)
        return Start(self._kind, self._cells)

    def note_revision(self, grid: CellGrid) -> None:
        """Keep the view whose labels are about to be revised, to tell when it changes."""
        self._unrevised = 0
        note_view(grid, self._view)

    def _hold(self, grid: CellGrid, previous: PreviousFrame, last: Assembly) -> bool:
        labels, anchors = self._cells.labelling.labels, last.regions.pieces.anchors
        if self._kind not in (StartKind.REVISED, StartKind.HELD) or self._unrevised > MAX_HELD:
            return False
        if self._kind is StartKind.REVISED:
            self._solved_labels[:] = labels
        if not hold(grid, self._view, anchors, labels, self._max_changes):
            return False
        stay(previous, last.regions, last.groups, self._cells.facets, last.planes)
        return True

    def _carry(
        self, grid: CellGrid, motion: CameraMotion, previous: PreviousFrame, is_warm: bool
    ) -> StartKind:
        is_due = self._unrevised > MAX_CARRIED or self._kind is StartKind.COLD
        labelling, facets = self._cells
        lost = carry(grid, motion.back, previous, facets, labelling, not is_due) / len(grid.valid)
        # Before a still camera, what a crowd leaves in view is still right.
        if not is_warm or (lost > COLD_SHARE and motion.map_pose.has_moved):
            return StartKind.COLD
        return StartKind.REVISED if is_due or lost > REVISE_SHARE else StartKind.CARRIED
