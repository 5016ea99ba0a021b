"""The groups that are large enough to be planes: their measures, and their label image."""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import allocating_stage, inline
from rgbd_segmentation.compiler.simd.tables import one
from rgbd_segmentation.compiler.simd.tiles import paint
from rgbd_segmentation.geometry.planes import (
    inverse_distance,
)
from rgbd_segmentation.geometry.vectors import scaled, store
from rgbd_segmentation.planar.assemble.components import Regions
from rgbd_segmentation.planar.assemble.merging import Groups
from rgbd_segmentation.planar.assemble.uncertainty import plane_errors
from rgbd_segmentation.planar.measure.grid import CellGrid
from rgbd_segmentation.planar.measure.surfaces import NO_PLANE, centre, spread

PLANE = np.dtype(
    [
        *((name, np.float64) for name in ("a", "b", "c")),  # a x + b y + c z = 1
        *((name, np.float64) for name in ("x", "y", "z")),  # a point in its middle
        ("radius", np.float64),  # rough, in metres
        ("nonplanarity", np.float64),  # above 1 it is curved, lumpy or lost in noise
        ("steadied", np.float64),  # the same, blended with what lay there before
        ("doubt", np.float64),  # and then leaning towards the previous frame's verdict
        ("stray", np.float64),  # of its cells from its plane, in inverse depth
        ("pixels", np.int32),
        ("cells_in_front", np.int32),  # of the background
        ("region", np.int32),  # its leader
        ("steady", np.int32),  # frames since it appeared, or came back
        ("id", np.uint16),
        ("has_returned", np.bool_),
        ("is_recalled", np.bool_),  # `nonplanarity` and `stray` are the previous frame's
        ("is_moving", np.bool_),  # it has lately come in front of what was there
        ("is_shown", np.bool_),  # curved ones are tracked, but not shown
    ],
    align=True,
)


@inline
def list_planes(regions: Regions, groups: Groups, min_pixels: int, planes: np.ndarray) -> int:
    """Fill `planes`, largest first, and each region's index into them. Returns their count."""
    region_count, plane_of = regions.counts[0].regions, groups.plane_of
    size, plane_of[0] = 0, NO_PLANE
    for region in range(1, region_count):
        plane_of[region] = NO_PLANE
        pixels = groups.surfaces[region].pixels
        if groups.leader[region] == region and pixels >= min_pixels:
            place = size
            while place > 0 and planes[place - 1].pixels < pixels:
                planes[place] = planes[place - 1]
                place -= 1
            _describe(planes[place], groups.surfaces[region], region)
            size = min(size + 1, len(planes) - 1)
    for index in range(size):
        plane_of[planes[index].region] = index
    for region in range(1, region_count):
        plane_of[region] = plane_of[groups.leader[region]]
    return size


@inline
def _paint(
    grid: CellGrid, regions: Regions, groups: Groups, planes: np.ndarray, image: np.ndarray
) -> None:
    """Write the ids of the shown planes into an image of zeros."""
    ids, table = groups.spare, regions.pieces.table
    for region, index in enumerate(groups.plane_of[: regions.counts[0].regions]):
        ids[region] = planes[index].id if index != NO_PLANE and planes[index].is_shown else 0
    for index, region in enumerate(regions.of_piece[: regions.pieces.size[0]]):
        if ids[region]:
            piece = one(table, index)
            lens = one(grid.lens, piece.cell)
            paint(image, lens.top, lens.left, piece.mask, ids[region])


@allocating_stage
def report_planes(
    grid: CellGrid, regions: Regions, groups: Groups, planes: np.ndarray, image: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Paint the shown planes. Returns their ids, normals, offsets, pixel counts and errors."""
    _paint(grid, regions, groups, planes, image)
    ids, pixel_counts = np.empty(len(planes), np.uint16), np.empty(len(planes), np.int64)
    normals, offsets = np.empty((len(planes), 3)), np.empty(len(planes))
    errors, size = np.empty((len(planes), 2)), 0
    for plane in planes:
        if plane.is_shown:
            ids[size], pixel_counts[size] = plane.id, plane.pixels
            offsets[size] = 1 / inverse_distance(plane)
            store(normals[size], scaled((plane.a, plane.b, plane.c), -offsets[size]))
            surface = groups.surfaces[plane.region]
            errors[size, 0], errors[size, 1] = plane_errors(grid.noise, surface, plane.stray)
            size += 1
    return ids[:size], normals[:size], offsets[:size], pixel_counts[:size], errors[:size]


@inline
def _describe(plane: np.record, surface: np.record, region: int) -> None:
    x, y, w = centre(surface)
    xx, xy, yy = spread(surface)
    ww = surface.a**2 * xx + 2 * surface.a * surface.b * xy + surface.b**2 * yy
    plane.a, plane.b, plane.c = surface.a, surface.b, surface.c
    plane.x, plane.y, plane.z = x / w, y / w, 1 / w
    plane.radius = math.sqrt(2 * (xx + yy + ww / w**2)) / w
    plane.pixels, plane.region = surface.pixels, region
    plane.cells_in_front = plane.steady = plane.id = 0
    plane.nonplanarity = plane.steadied = plane.doubt = plane.stray = 0.0
    plane.is_moving = plane.is_shown = plane.has_returned = plane.is_recalled = False
