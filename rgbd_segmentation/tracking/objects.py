"""Shows a frame's objects to the tracker, and paints them in their ids."""

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.geometry.vectors import as_vector, store
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes
from rgbd_segmentation.regions.runs import columns, find_runs
from rgbd_segmentation.sensor.depth import grid_step
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.tracking.ids import MAX_ID
from rgbd_segmentation.tracking.sightings import View
from rgbd_segmentation.tracking.tracker import Tracker

_CELLS = 160 * 120
_NO_PICTURE = np.zeros((0, 0, 3), np.uint8)


class ObjectTracker:
    """`last_id` is an `id_counter`, which outlives the tracker."""

    def __init__(self, camera: Camera, last_id: np.ndarray) -> None:
        self._side = grid_step(camera, _CELLS)
        self._view = View.of(camera, self._side, has_color=True)
        self._tracker = Tracker(last_id)
        self._row_of = np.full(MAX_ID + 1, NONE, np.int32)  # by the pipeline's number

    def update(self, frame: Frame, planes: FoundPlanes, objects: FoundObjects) -> FoundObjects:
        """The same objects, with lasting ids painted over the pipeline's numbers, and ages."""
        self._row_of[objects.ids] = np.arange(len(objects.ids))
        picture = _NO_PICTURE if frame.color is None else frame.color
        runs = find_runs(objects.labels)
        _fill_view(self._view, self._side, runs, self._row_of, frame.metres, picture)

        sightings = self._tracker.blank_sightings(len(objects.ids))
        sightings["pixels"] = objects.pixel_counts
        view = self._view if picture.size else self._view._replace(colors=self._view.colors[:0])
        self._tracker.identify(view, sightings, planes.map_pose, planes.noise)
        ids, ages = sightings["id"].copy(), sightings["age"].copy()
        _paint(runs, self._row_of, ids, objects.labels)
        return objects._replace(ids=ids, ages=ages)


@stage
def _fill_view(
    view: View,
    side: int,
    runs: np.ndarray,
    row_of: np.ndarray,
    depth: np.ndarray,
    picture: np.ndarray,
) -> None:
    """A cell is its middle pixel, or another of its diagonal if only that is on an object."""
    height, width = depth.shape
    for top in range(0, height, side):
        first, row = (top // side + 1) * view.stride + 1, min(top + side // 2, height - 1)
        for place in range(view.stride - 2):
            column = min(place * side + side // 2, width - 1)
            _show_pixel(view, first + place, NONE, depth, picture, row, column)
    for run in runs:
        first, step = (run.row // side + 1) * view.stride + 1, run.row % side
        for place in range(
            (run.start - step + side - 1) // side, (run.stop - step + side - 1) // side
        ):
            if step == side // 2 or view.regions[first + place] == NONE:
                region, column = row_of[run.label], place * side + step
                _show_pixel(view, first + place, region, depth, picture, run.row, column)


@inline
def _show_pixel(
    view: View,
    cell: int,
    region: int,
    depth: np.ndarray,
    picture: np.ndarray,
    row: int,
    column: int,
) -> None:
    z = depth[row, column]
    view.regions[cell], view.w[cell] = region, np.float32(1) / z if z else z
    if picture.size:
        store(view.colors[cell], as_vector(picture[row, column]))


@stage
def _paint(runs: np.ndarray, row_of: np.ndarray, ids: np.ndarray, labels: np.ndarray) -> None:
    for run in runs:
        line, label = labels[run.row], ids[row_of[run.label]]
        for column in columns(run):
            line[column] = label
