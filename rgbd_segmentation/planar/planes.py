"""The groups that are large enough to be planes: their measures, and their label image."""

import math

import numpy as np

from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.planar.components import Regions
from rgbd_segmentation.planar.curvature import add_piece, bend, is_gentle
from rgbd_segmentation.planar.grid import Grid
from rgbd_segmentation.planar.merging import Groups
from rgbd_segmentation.planar.surfaces import centre, spread
from rgbd_segmentation.regions.tiles import SIDE, paint

MAIN_SHARE = 0.2
GENTLE = 0.4
GENTLE_CAP = 4.5
NO_PLANE = -1
PLANE = np.dtype(
    [
        *((name, np.float64) for name in ("a", "b", "c")),  # a x + b y + c z = 1
        *((name, np.float64) for name in ("x", "y", "z")),  # a point in its middle
        ("radius", np.float64),  # rough, in metres
        ("bend", np.float64),  # above 1 it is curved
        ("pixels", np.int64),
        ("region", np.int32),  # its leader
        ("pieces_seen", np.int32),
        ("gentle", np.int32),
        ("missed", np.int32),  # frames since it was last seen
        ("id", np.uint16),  # 0 until it is first shown
        ("is_shown", np.bool_),
    ],
    align=True,
)
PIXELS_PER_STRIDE = 900.0


@kernel
def list_planes(
    groups: Groups, region_count: int, min_pixels: int, planes: np.ndarray, plane_of: np.ndarray
) -> int:
    """Fill `planes`, largest first, and each region's index into them. Returns their count."""
    size = 0
    for region in range(1, region_count):
        plane_of[region] = NO_PLANE
        pixels = groups.surfaces[region].pixels
        if groups.leader[region] == region and pixels >= min_pixels:
            place = min(size, len(planes) - 1)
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


@kernel
def measure_bends(
    grid: Grid,
    regions: Regions,
    contact_count: int,
    groups: Groups,
    plane_of: np.ndarray,
    planes: np.ndarray,
    sums: np.ndarray,
) -> None:
    for piece in regions.pieces[: regions.first_piece[-1]]:
        index = plane_of[piece.region]
        if index == NO_PLANE:
            continue
        plane = planes[index]
        if (
            regions.surfaces[piece.region].pixels
            < MAIN_SHARE * regions.surfaces[plane.region].pixels
        ):
            continue
        if plane.pieces_seen <= 0:
            add_piece(sums[index], grid, piece, groups.surfaces[plane.region])
            plane.pieces_seen = _stride(plane.pixels)
        plane.pieces_seen -= 1
    for index in range(len(planes)):
        planes[index].bend = bend(sums[index], groups.surfaces[planes[index].region])
    for contact in regions.contacts[:contact_count]:
        small, large = groups.surfaces[contact.first], groups.surfaces[contact.second]
        if plane_of[contact.second] != NO_PLANE and is_gentle(contact, small, large):
            planes[plane_of[contact.second]].gentle += contact.length
            if plane_of[contact.first] != NO_PLANE:
                planes[plane_of[contact.first]].gentle += contact.length
    for plane in planes:
        plane.bend *= 1 + GENTLE * min(plane.gentle / math.sqrt(plane.pixels), GENTLE_CAP)


@kernel
def paint_planes(
    stride: int,
    regions: Regions,
    plane_of: np.ndarray,
    planes: np.ndarray,
    image: np.ndarray,
    first_row: int,
    stop_row: int,
) -> None:
    """Write the ids of the shown planes over rows of cells."""
    for row in range(first_row, stop_row):
        top = (row - 1) * SIDE
        image[top : top + SIDE] = 0
        start, stop = regions.first_piece[row * stride], regions.first_piece[(row + 1) * stride]
        for piece in regions.pieces[start:stop]:
            index = plane_of[piece.region]
            if index != NO_PLANE and planes[index].is_shown:
                left = (piece.cell - row * stride - 1) * SIDE
                paint(image, top, left, piece.mask, planes[index].id)


@inline
def _stride(pixels: int) -> int:
    """A curve is judged from every piece of a small plane, and from few of a large one."""
    return pixels // int(PIXELS_PER_STRIDE) | 1


@inline
def _describe(plane: np.record, surface: np.record, region: int) -> None:
    x, y, w = centre(surface)
    xx, _, yy = spread(surface)
    plane.a, plane.b, plane.c = surface.a, surface.b, surface.c
    plane.x, plane.y, plane.z = x / w, y / w, 1 / w
    plane.radius = math.sqrt(2 * (xx + yy)) / w
    plane.gentle = 0
    plane.pixels, plane.region = surface.pixels, region
    plane.bend, plane.pieces_seen, plane.missed, plane.id, plane.is_shown = 0.0, 0, 0, 0, False
