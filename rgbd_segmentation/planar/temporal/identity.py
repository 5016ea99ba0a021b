"""Shows a frame's planes to the tracker, and hands them their ids."""

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import stage
from rgbd_segmentation.compiler.simd.batches import read, take, write
from rgbd_segmentation.compiler.simd.tables import batch
from rgbd_segmentation.compiler.simd.tiles import SIDE, where
from rgbd_segmentation.geometry.planes import equations_of, inverse_depth_on
from rgbd_segmentation.geometry.vectors import store, unit
from rgbd_segmentation.planar.measure.grid import CellGrid, batches
from rgbd_segmentation.planar.measure.surfaces import NO_PLANE
from rgbd_segmentation.tracking.map_pose import MapPose
from rgbd_segmentation.tracking.motion import PlaneImage
from rgbd_segmentation.tracking.sightings import View
from rgbd_segmentation.tracking.tracker import Tracker


class PlaneTracker:
    """`last_id` is an `id_counter`, which outlives the tracker."""

    def __init__(self, camera: Camera, last_id: np.ndarray) -> None:
        self._view, self._tracker = View.of(camera, SIDE, has_color=False), Tracker(last_id)

    def identify(
        self, grid: CellGrid, image: PlaneImage, planes: np.ndarray, pose: MapPose
    ) -> None:
        """Set each plane's `is_shown`, `id` and history. `image` is of this frame."""
        sightings = self._tracker.blank_sightings(len(planes))
        _show(grid, image, planes, self._view, sightings)
        self._tracker.identify(self._view, sightings, pose, grid.noise)
        _read(sightings, planes)


@stage
def _show(
    grid: CellGrid, image: PlaneImage, planes: np.ndarray, view: View, sightings: np.ndarray
) -> None:
    for row, plane in enumerate(planes):
        sighting = sightings[row]
        store(sighting.normal, unit((plane.a, plane.b, plane.c)))
        sighting.pixels, sighting.doubt = plane.pixels, plane.doubt
    for start in batches(grid):
        labels, lens = read(image.labels, start), batch(grid.lens, start)
        plane = take(image.planes["origin"], labels)
        on_facet = inverse_depth_on(equations_of(image.planes, labels), lens.x, lens.y)
        # A cell on a jump edge has a mean depth that is of neither side.
        is_on_plane = (plane != NO_PLANE) & (on_facet > 0)
        write(view.regions, start, plane)
        write(view.w, start, where(is_on_plane, on_facet, batch(grid.patches, start).w))


@stage
def _read(sightings: np.ndarray, planes: np.ndarray) -> None:
    for row, plane in enumerate(planes):
        sighting = sightings[row]
        plane.is_shown, plane.id, plane.steady = sighting.is_shown, sighting.id, sighting.steady
        plane.has_returned = sighting.steady < sighting.age
