"""What one frame leaves to the next: its facets, and which of them each cell saw."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.jit import kernel
from rgbd_segmentation.planar.components import Regions
from rgbd_segmentation.planar.grid import Grid
from rgbd_segmentation.planar.merging import Groups, departure
from rgbd_segmentation.planar.motion import bring_plane_forward, look_back
from rgbd_segmentation.planar.surfaces import NO_PLANE, SURFACE, height, misfit
from rgbd_segmentation.simd.tiles import count

FUSES = 1.0  # variances from its plane within which a region needs no facet of its own
STAYS = 0.06  # of the depth: how far a surface may be from where it was expected
CARRIES = 10.0  # variances within which a patch starts with its old label
DOUBTFUL_BEND = 0.7  # a plane that is nearly curved is solved afresh too
FICKLE_FRAMES = 20
MIN_FACET_PIXELS = 200  # a smaller region shares its group's facet


class Memory(NamedTuple):
    labels: np.ndarray  # each cell's facet, or 0
    facets: np.ndarray
    facet_of_region: np.ndarray
    expected: np.ndarray  # the old plane that each of the new frame's cells seems to see

    @classmethod
    def with_room(cls, cells: int, regions: int) -> "Memory":
        labels, expected = np.zeros((2, cells), np.int32)
        facets, facet_of_region = np.zeros(cells, SURFACE), np.zeros(regions, np.int32)
        return cls(labels, facets, facet_of_region, expected)


@kernel
def remember(
    regions: Regions,
    region_count: int,
    groups: Groups,
    plane_of: np.ndarray,
    memory: Memory,
    overlaps: np.ndarray,
) -> int:
    """Count the pixels that each plane shares with each old one, then store the new labels.

    Returns the count of facets.
    """
    memory.facet_of_region[:region_count] = 0
    facet_count = 1
    for cell in range(len(memory.labels)):
        owner = most = 0
        for index in range(regions.first_piece[cell], regions.first_piece[cell + 1]):
            piece = regions.pieces[index]
            if count(piece.mask) > most:
                owner, most = piece.region, count(piece.mask)
        if owner != 0 and plane_of[owner] != NO_PLANE and memory.expected[cell] != NO_PLANE:
            overlaps[plane_of[owner], memory.expected[cell]] += np.float32(most)
        if owner != 0 and memory.facet_of_region[owner] == 0:
            facet_count = _assign_facet(owner, regions, groups, plane_of, memory, facet_count)
        memory.labels[cell] = memory.facet_of_region[owner]
    return facet_count


@kernel
def _assign_facet(
    region: int,
    regions: Regions,
    groups: Groups,
    plane_of: np.ndarray,
    memory: Memory,
    facet_count: int,
) -> int:
    """Give a region its group's facet, or one of its own where the group's plane fits it badly."""
    leader, surface = groups.leader[region], regions.surfaces[region]
    is_apart = departure(surface, groups.surfaces[leader]) > FUSES * surface.fitted
    source = region if is_apart and surface.pixels >= MIN_FACET_PIXELS else leader
    if memory.facet_of_region[source] == 0:
        memory.facets[facet_count] = regions.surfaces[source]
        memory.facets[facet_count].origin = plane_of[region]
        memory.facet_of_region[source] = facet_count
        facet_count += 1
    memory.facet_of_region[region] = memory.facet_of_region[source]
    return facet_count


@kernel
def note_history(facets: np.ndarray, planes: np.ndarray) -> None:
    """Tell each remembered facet what became of its plane."""
    for facet in facets[1:]:
        facet.is_curved = facet.is_fickle = False
        if facet.origin != NO_PLANE:
            plane = planes[facet.origin]
            facet.is_curved = not plane.is_shown or plane.bend > DOUBTFUL_BEND
            facet.is_fickle = plane.has_returned and plane.age < FICKLE_FRAMES


@kernel
def carry(
    grid: Grid,
    patches: np.ndarray,
    back: np.ndarray,
    memory: Memory,
    facets: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Move the old facets and labels with the camera, keeping only what this frame bears out."""
    for label in range(1, len(facets)):
        facets[label] = memory.facets[label]
        bring_plane_forward(facets[label], back)
    for row in range(grid.row_count):
        for column in range(grid.stride):
            cell = row * grid.stride + column
            patch = patches[cell]
            labels[cell], memory.expected[cell] = 0, NO_PLANE
            if patch.mask == 0:
                continue
            label = memory.labels[look_back(grid, patch, row, column, back)[0]]
            facet = facets[label]
            if label != 0 and abs(height(facet, patch.x, patch.y) - patch.w) < STAYS * patch.w:
                memory.expected[cell] = facet.origin
                # A facet that has crept round a corner looks curved, and would stay so if kept.
                if patch.is_flat and not facet.is_curved and misfit(patch, facet) < CARRIES:
                    labels[cell] = label
