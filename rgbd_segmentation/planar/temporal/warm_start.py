"""How much of the previous frame's labelling each frame starts from, and how much it solves."""

from enum import Enum, auto

from rgbd_segmentation.compiler.simd.tables import column, new_table
from rgbd_segmentation.compiler.simd.tiles import AREA
from rgbd_segmentation.graphcut.problem import Labelling
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.planar.assemble.assembler import Layout
from rgbd_segmentation.planar.label.facets import Facets
from rgbd_segmentation.planar.measure.fitter import Cells
from rgbd_segmentation.planar.temporal.change_detection import VIEW, hold, note_view
from rgbd_segmentation.planar.temporal.tracker import Tracker

MAX_CARRIED = 2  # frames in a row; after more, curved things start to pass for planes
MAX_HELD = 9  # frames in a row, after which a change too slight to notice shows
MAX_CHANGES = 4  # cells, in a held frame; they must also be too few for a plane
# Shares of the image's cells that are flat, and that no old facet fits:
REVISE_SHARE = 0.08
COLD_SHARE = 0.3  # only the backdrop is as it was


class Start(Enum):
    COLD = auto()  # no labels
    REVISED = auto()  # labels are moved with the camera, and all their borders are cut again
    CARRIED = auto()  # labels are moved with the camera, and only what they leave out is cut
    HELD = auto()  # nothing has moved, so cells keep their labels, and only pixels are handed out

    @property
    def is_revised(self) -> bool:
        return self is Start.COLD or self is Start.REVISED


class WarmStart:
    def __init__(
        self, cells: Cells, tracker: Tracker, facets: Facets, parameters: Parameters
    ) -> None:
        self._cells, self._tracker, self._facets = cells, tracker, facets
        self._allowed = min(parameters.min_plane_pixels // 2 // AREA, MAX_CHANGES)
        self._view = new_table(VIEW, cells.count)
        self._solved_labels = column(self._view, "label")
        self._start = Start.COLD
        self._unrevised = 0

    def prepare(self, labelling: Labelling, layout: Layout) -> Start:
        """Leave the facets and labels that this frame starts from. `layout` is the last frame's."""
        self._unrevised += 1
        self._start = Start.HELD if self._hold(labelling, layout) else self._carry(labelling)
        if self._start.is_revised:
            self._unrevised = 0
            self._cells.renew_noise()
            note_view(self._cells.grid, self._view)
        return self._start

    def _hold(self, labelling: Labelling, layout: Layout) -> bool:
        is_settled = self._start in (Start.REVISED, Start.HELD) and self._unrevised <= MAX_HELD
        if not (self._tracker.is_warm and is_settled):
            return False
        if self._start is Start.REVISED:
            self._solved_labels[:] = labelling.labels
        anchors = layout.regions.pieces.anchors
        if not hold(self._cells.grid, self._view, anchors, labelling.labels, self._allowed):
            return False
        self._tracker.stay(self._facets)
        return True

    def _carry(self, labelling: Labelling) -> Start:
        is_due = self._unrevised > MAX_CARRIED or self._start is Start.COLD
        lost = self._tracker.carry(self._facets, labelling, keeps_curved=not is_due)
        if not self._tracker.is_warm or lost > COLD_SHARE * self._cells.count:
            return Start.COLD
        return Start.REVISED if is_due or lost > REVISE_SHARE * self._cells.count else Start.CARRIED
