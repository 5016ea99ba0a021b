"""Regions: the 4-connected components of the pieces, each with its own fit."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.batches import append
from rgbd_segmentation.compiler.simd.masks import FULL, first_part
from rgbd_segmentation.compiler.simd.tables import batch, member, one, spare_batch
from rgbd_segmentation.compiler.simd.tiles import count
from rgbd_segmentation.geometry.planes import (
    inverse_depth_on,
)
from rgbd_segmentation.planar.assemble.contacts import Touches, find_touches
from rgbd_segmentation.planar.measure.grid import CellGrid, batches, tile_of
from rgbd_segmentation.planar.measure.patches import PATCH, fit_patch
from rgbd_segmentation.planar.measure.surfaces import SURFACE, add_patch, add_patches, empty, solve
from rgbd_segmentation.planar.refine.pieces import Pieces, add_piece
from rgbd_segmentation.regions.disjoint_sets import number_sets

WELL_FITTED_PIXELS = 2000
_COUNTS = np.dtype([("regions", np.int64), ("contacts", np.int64)])


class Regions(NamedTuple):
    """Region 0 stands for none."""

    pieces: Pieces
    of_piece: np.ndarray
    labels: np.ndarray  # by region
    surfaces: np.ndarray  # by region
    touches: Touches
    counts: np.ndarray  # one record

    @classmethod
    def of(cls, pieces: Pieces) -> "Regions":
        room, cells = len(pieces.table), len(pieces.anchors)
        (of_piece, labels), surfaces = np.zeros((2, room), np.int32), np.zeros(room, SURFACE)
        touches = Touches.with_room(cells, room)
        return cls(pieces, of_piece, labels, surfaces, touches, np.zeros(1, _COUNTS))


@inline
def connect(grid: CellGrid, facet_surfaces: np.ndarray, regions: Regions) -> None:
    """Find and fit each facet's regions, and list their contacts."""
    pieces, touches, counts = regions.pieces, regions.touches, regions.counts[0]
    _split(pieces, touches.listed)
    counts.contacts = find_touches(grid, pieces, regions.of_piece, touches)
    counts.regions = number_sets(regions.of_piece[: pieces.size[0]])
    _fit(grid, regions, counts.regions, touches.listed)
    for index in range(pieces.size[0]):
        regions.labels[regions.of_piece[index]] = one(pieces.table, index).label
    for region in range(1, counts.regions):
        surface, facet = regions.surfaces[region], facet_surfaces[regions.labels[region]]
        surface.origin, surface.is_flickering = facet.origin, facet.is_flickering
    for contact in touches.contacts[: counts.contacts]:
        _measure_step(grid, regions, contact)


@inline
def _split(pieces: Pieces, listed: np.ndarray) -> None:
    """Leave each piece connected."""
    size = 0
    for index in range(pieces.size[0]):
        listed[size], mask = index, one(pieces.table, index).mask
        size += (mask != 0) & (mask != FULL)
    for index in listed[:size]:
        piece = one(pieces.table, index)
        part = first_part(piece.mask)
        rest, piece.mask, piece.pixels = piece.mask & ~part, part, count(part)
        while rest:
            part = first_part(rest)
            add_piece(pieces, piece.cell, part, piece.label, piece.anchor)
            rest &= ~part


@inline
def _fit(grid: CellGrid, regions: Regions, region_count: int, listed: np.ndarray) -> None:
    """Only a small region has its border pieces fitted. They would bias a large one."""
    for surface in regions.surfaces[:region_count]:
        empty(surface)
    size = _add_whole_patches(grid, regions, listed)
    size = _count_into_large_regions(regions, listed[:size])
    patch = member(spare_batch(PATCH), 0)
    for index in listed[:size]:
        piece = one(regions.pieces.table, index)
        fit_patch(patch, tile_of(grid, piece.cell), piece.mask, one(grid.lens, piece.cell))
        patch.level_weight = one(regions.pieces.anchors, piece.anchor).weight
        add_patch(regions.surfaces[regions.of_piece[index]], patch)
    for surface in regions.surfaces[1:region_count]:
        solve(surface)


@inline
def _add_whole_patches(grid: CellGrid, regions: Regions, others: np.ndarray) -> int:
    """Fit the pieces that are their cell's own patch. Lists the others, and counts them."""
    size = 0
    for start in batches(grid):
        piece, patch = batch(regions.pieces.table, start), batch(grid.patches, start)
        is_patch = (piece.anchor == piece.cell) & patch.is_flat & (piece.pixels == patch.pixels)
        add_patches(regions.surfaces, regions.of_piece, grid.patches, start, is_patch)
        size = append(others, size, start, (piece.pixels > 0) & ~is_patch)
    for index in range(len(grid.valid), regions.pieces.size[0]):
        others[size], size = index, size + 1
    return size


@inline
def _count_into_large_regions(regions: Regions, pieces: np.ndarray) -> int:
    """Add these pieces' pixels to the large regions. Keeps the others listed, and counts them."""
    size = 0
    for index in pieces:
        region, pieces[size] = regions.of_piece[index], index
        is_large = (regions.surfaces[region].fitted >= WELL_FITTED_PIXELS) | (region == 0)
        regions.surfaces[region].pixels += is_large * one(regions.pieces.table, index).pixels
        size += ~is_large
    return size


@inline
def _measure_step(grid: CellGrid, regions: Regions, contact: np.record) -> None:
    """Turn a contact between pieces into one between their regions."""
    table, anchors = regions.pieces.table, regions.pieces.anchors
    piece, other = one(table, contact.first), one(table, contact.second)
    lens, other_lens = one(grid.lens, piece.cell), one(grid.lens, other.cell)
    x, y = (lens.x + other_lens.x) / 2, (lens.y + other_lens.y) / 2
    anchor, other_anchor = one(anchors, piece.anchor), one(anchors, other.anchor)
    contact.step = (
        inverse_depth_on(anchor, x, y) - inverse_depth_on(other_anchor, x, y)
    ) * contact.length
    contact.first = regions.of_piece[contact.first]
    contact.second = regions.of_piece[contact.second]
