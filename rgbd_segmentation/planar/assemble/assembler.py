"""From claimed pixels to planes: connected regions, merged, fitted and painted."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import stage
from rgbd_segmentation.planar.assemble.components import Regions, connect
from rgbd_segmentation.planar.assemble.curvature import QUADRIC, measure_curvature
from rgbd_segmentation.planar.assemble.merging import Groups, merge
from rgbd_segmentation.planar.assemble.planes import PLANE, list_planes, report_planes
from rgbd_segmentation.planar.measure.grid import CellGrid, whole_cells
from rgbd_segmentation.planar.refine.pieces import PixelLabels
from rgbd_segmentation.regions.found import FoundPlanes
from rgbd_segmentation.tracking.motion import CameraMotion

MAX_PLANES = 2000  # the largest are kept


class Assembly(NamedTuple):
    """A frame's planes, and the regions and pieces that each is made of."""

    regions: Regions
    groups: Groups
    planes: np.ndarray  # a PLANE for each, largest first


class PlaneAssembler:
    """Owns the regions, their groups and the planes. Unless it `merges`, a region is a plane."""

    def __init__(self, min_pixels: int, merges: bool = True) -> None:
        self._min_pixels, self._merges = min_pixels, merges
        self._room: tuple[Regions, Groups] | None = None
        self._planes, self._old_planes = np.zeros((2, MAX_PLANES + 1), PLANE)
        self._quadrics = np.zeros(MAX_PLANES, QUADRIC)

    def assemble(self, grid: CellGrid, pixels: PixelLabels) -> Assembly:
        """The planes that these pixels form, with no ids yet. The last call's planes stay valid."""
        if self._room is None:
            regions = Regions.of(pixels.pieces)
            self._room = regions, Groups.with_room(len(regions.surfaces))
        self._planes, self._old_planes = self._old_planes, self._planes
        (regions, groups), planes = self._room, self._planes
        size = _assemble(
            grid, pixels.facets, regions, groups, self._min_pixels, self._merges, planes
        )
        return Assembly(regions, groups, planes[:size])

    def measure_curvature(self, grid: CellGrid, assembly: Assembly) -> None:
        """Set the `nonplanarity` of each plane that has none from the previous frame."""
        measure_curvature(grid, *assembly, self._quadrics)


def found_planes(
    camera: Camera, grid: CellGrid, assembly: Assembly, motion: CameraMotion
) -> FoundPlanes:
    """The planes that are shown, in new arrays, once they have ids."""
    labels = np.zeros(whole_cells(camera), np.uint16)
    ids, normals, offsets, counts, errors = report_planes(grid, *assembly, labels)
    if labels.shape != camera.shape:
        labels = labels[: camera.height, : camera.width].copy()
    return FoundPlanes(
        labels, ids, normals, offsets, counts, motion.forward, grid.noise, motion.map_pose, errors
    )


@stage
def _assemble(
    grid: CellGrid,
    facet_surfaces: np.ndarray,
    regions: Regions,
    groups: Groups,
    min_pixels: int,
    merges: bool,
    planes: np.ndarray,
) -> int:
    connect(grid, facet_surfaces, regions)
    if not merges:
        regions.counts[0].contacts = 0
    merge(regions, groups, min_pixels)
    return list_planes(regions, groups, min_pixels, planes)
