"""What one frame leaves to the next: its facets, and which of them each cell saw."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.batches import read, take, write
from rgbd_segmentation.compiler.simd.tables import batch, one
from rgbd_segmentation.compiler.simd.tiles import Tile, count, first, total, where
from rgbd_segmentation.geometry.motions import bring_plane_forward, moved_ray
from rgbd_segmentation.geometry.vectors import Vector
from rgbd_segmentation.graphcut.problem import Labelling
from rgbd_segmentation.planar.assemble.components import Regions
from rgbd_segmentation.planar.assemble.merging import Groups, departure
from rgbd_segmentation.planar.label.facets import Facets
from rgbd_segmentation.planar.measure.grid import Grid, batches
from rgbd_segmentation.planar.measure.surfaces import (
    COST_UNIT,
    NO_PLANE,
    OUTLIER_COST,
    SURFACE,
    data_cost,
    equations_of,
    height,
)
from rgbd_segmentation.planar.temporal.projection import Sight, cells_seeing

FUSES = 1.0  # variances from its plane within which a region needs no facet of its own
STAYS = 0.06  # of the depth: how far a surface may be from where it was expected
CARRIES = 10.0  # variances within which a patch starts with its old label
DOUBTFUL_BEND = 0.7  # a plane that is nearly curved is solved afresh too
YOUNG_BEND = 0.45  # the same on probation, as a curve may by chance be cut into flat strips
PROBATION_FRAMES = 30
FICKLE_FRAMES = 20
MIN_FACET_PIXELS = 200  # a smaller region shares its group's facet
_WANTED = -1


class Memory(NamedTuple):
    sight: Sight
    labels: np.ndarray  # each cell's facet, or 0
    facets: np.ndarray
    size: np.ndarray  # one number: how many facets there are
    expected: np.ndarray  # the old facet that each of the new frame's cells seems to see, or 0
    pixels: np.ndarray  # in each cell's largest piece
    facet_of_region: np.ndarray

    @classmethod
    def with_room(cls, sight: Sight, cells: int, regions: int) -> "Memory":
        labels, expected, pixels = np.zeros((3, cells), np.int32)
        facets, facet_of_region = np.zeros(cells, SURFACE), np.zeros(regions, np.int32)
        facets[0]["origin"] = NO_PLANE
        return cls(sight, labels, facets, np.array([1]), expected, pixels, facet_of_region)


@inline
def old_labels(memory: Memory, ray: Vector) -> Tile:
    """The facets that the previous frame saw along a batch of its rays."""
    return take(memory.labels, cells_seeing(memory.sight, ray))


@stage
def carry(
    grid: Grid,
    back: np.ndarray,
    memory: Memory,
    facets: Facets,
    labelling: Labelling,
    keeps_curved: bool,
) -> int:
    """Move the old facets and labels with the camera, keeping only what this frame bears out.

    Returns the count of flat cells that no old facet fits.
    """
    surfaces, facets.size[0], lost = facets.surfaces, memory.size[0], 0
    for label in range(1, memory.size[0]):
        surfaces[label] = memory.facets[label]
        bring_plane_forward(surfaces[label], back)
    for start in batches(grid):
        patch = batch(grid.patches, start)
        old = old_labels(memory, moved_ray(back, (patch.x, patch.y, 1.0), patch.w))
        facet = equations_of(surfaces, old)
        stays = (old != 0) & (abs(height(facet, patch.x, patch.y) - patch.w) < STAYS * patch.w)
        cost = data_cost(patch, facet)
        fits = stays & patch.is_flat & (cost < CARRIES * COST_UNIT)
        lost += count(patch.is_flat & ~fits)
        # A facet that has crept round a corner looks curved, and would stay so if always kept.
        if not keeps_curved:
            fits &= ~take(surfaces["is_curved"], old)
        write(memory.expected, start, where(stays, old, 0))
        write(labelling.labels, start, where(fits, old, 0))
        write(labelling.costs, start, where(fits, cost, OUTLIER_COST))
    return lost


@stage
def stay(
    memory: Memory, regions: Regions, groups: Groups, facets: Facets, planes: np.ndarray
) -> None:
    """Expect every cell where it was, and tell the facets what became of them in that frame."""
    for cell, label in enumerate(memory.labels):
        memory.expected[cell] = label
    for facet in facets.surfaces[: facets.size[0]]:
        facet.origin = NO_PLANE
    for region in range(1, regions.counts[0].regions):
        facet = facets.surfaces[regions.labels[region]]
        if 2 * regions.surfaces[region].pixels > facet.pixels:
            facet.origin = groups.plane_of[region]
    note_history(facets.surfaces, facets.size, planes)


@stage
def remember(
    grid: Grid, regions: Regions, groups: Groups, memory: Memory, overlaps: np.ndarray
) -> None:
    """Count the pixels that each plane shares with each old one, then store the new labels."""
    owners = memory.labels  # at first, the region that has each cell's largest piece
    _find_owners(regions, owners, memory.pixels)
    for start in batches(grid):
        _add_overlaps(groups, memory, owners, start, overlaps)
    region_count, facet_of_region = regions.counts[0].regions, memory.facet_of_region
    facet_of_region[:region_count] = 0
    for owner in owners:
        facet_of_region[owner] = _WANTED
    facet_of_region[0], memory.size[0] = 0, 1
    for region in range(1, region_count):
        if facet_of_region[region] == _WANTED:
            _assign_facet(region, regions, groups, memory)
    for cell, owner in enumerate(owners):
        memory.labels[cell] = facet_of_region[owner]


@stage
def note_history(facets: np.ndarray, size: np.ndarray, planes: np.ndarray) -> None:
    """Tell each facet what became of its plane."""
    for facet in facets[1 : size[0]]:
        facet.is_curved = facet.is_fickle = False
        if facet.origin != NO_PLANE:
            plane = planes[facet.origin]
            doubtful = YOUNG_BEND if plane.age < PROBATION_FRAMES else DOUBTFUL_BEND
            facet.is_curved = not plane.is_shown or plane.bend > doubtful
            facet.is_fickle = plane.has_returned and plane.age < FICKLE_FRAMES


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
    groups: Groups, memory: Memory, owners: np.ndarray, start: int, overlaps: np.ndarray
) -> None:
    owner, expected = read(owners, start), read(memory.expected, start)
    cells = (owner != 0) & (expected != 0)
    while cells:
        cell = start + first(cells)
        same = (owner == owners[cell]) & (expected == memory.expected[cell])
        new, old = groups.plane_of[owners[cell]], memory.facets[memory.expected[cell]].origin
        if new != NO_PLANE and old != NO_PLANE:
            overlaps[new][old] += total(where(same, read(memory.pixels, start), 0))
        cells &= ~same


@inline
def _assign_facet(region: int, regions: Regions, groups: Groups, memory: Memory) -> None:
    """Give a region its group's facet, or one of its own where the group's plane fits it badly."""
    leader, surface = groups.leader[region], regions.surfaces[region]
    is_apart = departure(surface, groups.surfaces[leader]) > FUSES * surface.fitted
    source = region if is_apart and surface.pixels >= MIN_FACET_PIXELS else leader
    if memory.facet_of_region[source] <= 0:
        label = memory.facet_of_region[source] = memory.size[0]
        memory.facets[label], memory.size[0] = regions.surfaces[source], label + 1
        memory.facets[label].origin = groups.plane_of[region]
    memory.facet_of_region[region] = memory.facet_of_region[source]
