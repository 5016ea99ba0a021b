"""What one frame leaves to the next: its facets, and which of them each cell saw."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.batches import read, take, write
from rgbd_segmentation.compiler.simd.tables import batch, one
from rgbd_segmentation.compiler.simd.tiles import SIDE, count, first, total, where
from rgbd_segmentation.geometry.motions import bring_plane_forward, moved_ray
from rgbd_segmentation.geometry.planes import (
    equations_of,
    inverse_depth_on,
)
from rgbd_segmentation.graphcut.problem import Labelling
from rgbd_segmentation.planar.assemble.assembler import Assembly
from rgbd_segmentation.planar.assemble.components import Regions
from rgbd_segmentation.planar.assemble.merging import Groups, departure
from rgbd_segmentation.planar.label.facets import Facets
from rgbd_segmentation.planar.measure.grid import CellGrid, batches
from rgbd_segmentation.planar.measure.surfaces import (
    COST_UNIT,
    NO_PLANE,
    OUTLIER_COST,
    SURFACE,
    data_cost,
)
from rgbd_segmentation.planar.refine.pieces import PIECES_PER_CELL
from rgbd_segmentation.planar.temporal.background import Background, mark_moving
from rgbd_segmentation.tracking.cell_lookup import CellLookup
from rgbd_segmentation.tracking.motion import PlaneImage, labels_along

FUSES = 1.0  # variances from its plane within which a region needs no facet of its own
STAYS = 0.06  # of the depth: how far a surface may be from where it was expected
CARRIES = 10.0  # variances within which a patch starts with its old label
DOUBTFUL_CURVATURE = 0.7  # a plane that is nearly curved is solved afresh too
YOUNG_CURVATURE = 0.45  # the same on probation, as a curve may by chance be cut into flat strips
PROBATION_FRAMES = 30
FLICKER_FRAMES = 20
MIN_FACET_PIXELS = 200  # a smaller region shares its group's facet
_WANTED = -1


class PreviousFrame(NamedTuple):
    image: PlaneImage  # each cell's facet, and the facets as SURFACEs
    background: Background
    size: np.ndarray  # one number: how many facets there are
    expected: np.ndarray  # the old facet that each of the new frame's cells seems to see, or 0
    pixels: np.ndarray  # in each cell's largest piece
    facet_of_region: np.ndarray

    @classmethod
    def with_room(cls, camera: Camera, cells: int) -> "PreviousFrame":
        labels, expected, pixels = np.zeros((3, cells), np.int32)
        facets, regions = np.zeros(cells, SURFACE), np.zeros(PIECES_PER_CELL * cells, np.int32)
        facets[0]["origin"] = NO_PLANE
        image = PlaneImage(CellLookup.of(camera, SIDE), labels, np.zeros(cells, np.float32), facets)
        return cls(image, Background.with_room(cells), np.array([1]), expected, pixels, regions)


@stage
def carry(
    grid: CellGrid,
    back: np.ndarray,
    previous: PreviousFrame,
    facets: Facets,
    labelling: Labelling,
    keeps_curved: bool,
) -> int:
    """Move the old facets and labels with the camera, keeping only what this frame bears out.

    Returns the count of flat cells that no old facet fits.
    """
    surfaces, facets.size[0], lost = facets.surfaces, previous.size[0], 0
    for label in range(1, previous.size[0]):
        surfaces[label] = previous.image.planes[label]
        bring_plane_forward(surfaces[label], back)
    for start in batches(grid):
        patch = batch(grid.patches, start)
        old = labels_along(previous.image, moved_ray(back, (patch.x, patch.y, 1.0), patch.w))
        facet = equations_of(surfaces, old)
        stays = (old != 0) & (
            abs(inverse_depth_on(facet, patch.x, patch.y) - patch.w) < STAYS * patch.w
        )
        cost = data_cost(patch, facet)
        fits = stays & patch.is_flat & (cost < CARRIES * COST_UNIT)
        lost += count(patch.is_flat & ~fits)
        # A facet that has crept round a corner looks curved, and would stay so if always kept.
        if not keeps_curved:
            fits &= ~take(surfaces["is_curved"], old)
        write(previous.expected, start, where(stays, old, 0))
        write(labelling.labels, start, where(fits, old, 0))
        write(labelling.costs, start, where(fits, cost, OUTLIER_COST))
    return lost


@stage
def stay(
    previous: PreviousFrame, regions: Regions, groups: Groups, facets: Facets, planes: np.ndarray
) -> None:
    """Expect every cell where it was, and tell the facets what became of them in that frame."""
    for cell, label in enumerate(previous.image.labels):
        previous.expected[cell] = label
    for facet in facets.surfaces[: facets.size[0]]:
        facet.origin = NO_PLANE
    for region in range(1, regions.counts[0].regions):
        facet = facets.surfaces[regions.labels[region]]
        if 2 * regions.surfaces[region].pixels > facet.pixels:
            facet.origin = groups.plane_of[region]
    note_history(facets.surfaces, facets.size, planes)


def remember(
    grid: CellGrid, assembly: Assembly, previous: PreviousFrame, old_count: int
) -> np.ndarray:
    """Replace the previous frame by this one, and mark the planes that move of themselves.

    Returns the pixels that each new plane shares with each old one.
    """
    overlaps = np.zeros((len(assembly.planes), old_count), np.float32)
    _remember(grid, *assembly, previous, overlaps)
    return overlaps


@stage
def _remember(
    grid: CellGrid,
    regions: Regions,
    groups: Groups,
    planes: np.ndarray,
    previous: PreviousFrame,
    overlaps: np.ndarray,
) -> None:
    owners = previous.image.labels  # at first, the region that has each cell's largest piece
    _find_owners(regions, owners, previous.pixels)
    for start in batches(grid):
        _add_overlaps(groups, previous, owners, start, overlaps)
    region_count, facet_of_region = regions.counts[0].regions, previous.facet_of_region
    facet_of_region[:region_count] = 0
    for owner in owners:
        facet_of_region[owner] = _WANTED
    facet_of_region[0], previous.size[0] = 0, 1
    for region in range(1, region_count):
        if facet_of_region[region] == _WANTED:
            _assign_facet(region, regions, groups, previous)
    for cell, owner in enumerate(owners):
        previous.image.labels[cell] = facet_of_region[owner]
    for start in batches(grid):
        patch = batch(grid.patches, start)
        facet = equations_of(previous.image.planes, read(previous.image.labels, start))
        lift = patch.w - inverse_depth_on(facet, patch.x, patch.y)
        write(previous.image.lifts, start, where(patch.is_flat, lift, 0))
    mark_moving(previous.background, previous.image, planes)


@stage
def note_history(facets: np.ndarray, size: np.ndarray, planes: np.ndarray) -> None:
    """Tell each facet what became of its plane."""
    for facet in facets[1 : size[0]]:
        facet.is_curved = facet.is_moving = facet.is_flickering = False
        if facet.origin != NO_PLANE:
            plane = planes[facet.origin]
            doubtful = YOUNG_CURVATURE if plane.steady < PROBATION_FRAMES else DOUBTFUL_CURVATURE
            facet.is_curved = not plane.is_shown or plane.steadied > doubtful
            facet.is_moving = plane.is_moving
            facet.is_flickering = plane.has_returned and plane.steady < FLICKER_FRAMES


@inline
def _find_owners(regions: Regions, owners: np.ndarray, most: np.ndarray) -> None:
    for cell in range(len(owners)):
        owners[cell], most[cell] = regions.of_piece[cell], one(regions.pieces.table, cell).pixels
    for index in range(len(owners), regions.pieces.size[0]):
        piece = one(regions.pieces.table, index)
        gain = piece.pixels > most[piece.cell]
        owners[piece.cell] += gain * (regions.of_piece[index] - owners[piece.cell])
        most[piece.cell] = max(most[piece.cell], piece.pixels)


@inline
def _add_overlaps(
    groups: Groups, previous: PreviousFrame, owners: np.ndarray, start: int, overlaps: np.ndarray
) -> None:
    owner, expected = read(owners, start), read(previous.expected, start)
    cells = (owner != 0) & (expected != 0)
    while cells:
        cell = start + first(cells)
        same = (owner == owners[cell]) & (expected == previous.expected[cell])
        new, old = (
            groups.plane_of[owners[cell]],
            previous.image.planes[previous.expected[cell]].origin,
        )
        if new != NO_PLANE and 0 <= old < overlaps.shape[1]:
            overlaps[new][old] += total(where(same, read(previous.pixels, start), 0))
        cells &= ~same


@inline
def _assign_facet(region: int, regions: Regions, groups: Groups, previous: PreviousFrame) -> None:
    """Give a region its group's facet, or one of its own where the group's plane fits it badly."""
    leader, surface = groups.leader[region], regions.surfaces[region]
    is_apart = departure(surface, groups.surfaces[leader]) > FUSES * surface.fitted
    source = region if is_apart and surface.pixels >= MIN_FACET_PIXELS else leader
    if previous.facet_of_region[source] <= 0:
        label = previous.facet_of_region[source] = previous.size[0]
        previous.image.planes[label], previous.size[0] = regions.surfaces[source], label + 1
        previous.image.planes[label].origin = groups.plane_of[region]
    previous.facet_of_region[region] = previous.facet_of_region[source]
