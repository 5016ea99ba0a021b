"""Regions: the 4-connected components of the pieces, each with its own fit."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.jit import inline
from rgbd_segmentation.planar.contacts import Touches, find_touches
from rgbd_segmentation.planar.grid import Grid, batches, tile_of
from rgbd_segmentation.planar.patches import PATCH, fit_patch
from rgbd_segmentation.planar.pieces import Pieces, add_piece
from rgbd_segmentation.planar.surfaces import SURFACE, add_patch, add_patches, empty, height, solve
from rgbd_segmentation.regions.disjoint_sets import number_sets
from rgbd_segmentation.simd.batches import append
from rgbd_segmentation.simd.masks import FULL, first_part
from rgbd_segmentation.simd.tables import batch, member, one, spare_batch
from rgbd_segmentation.simd.tiles import count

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
    def of(cls, pieces: Pieces, cells: int) -> "Regions":
        room = len(pieces.table)
        (of_piece, labels), surfaces = np.zeros((2, room), np.int32), np.zeros(room, SURFACE)
        touches = Touches.with_room(cells, room)
        return cls(pieces, of_piece, labels, surfaces, touches, np.zeros(1, _COUNTS))


@inline
def connect(grid: Grid, facet_surfaces: np.ndarray, regions: Regions) -> None:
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
        surface.origin, surface.is_fickle = facet.origin, facet.is_fickle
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
def _fit(grid: Grid, regions: Regions, region_count: int, listed: np.ndarray) -> None:
    table, surfaces = regions.pieces.table, regions.surfaces
    for surface in surfaces[:region_count]:
        empty(surface)
    size = 0
    for start in batches(grid):
        piece, patch = batch(table, start), batch(grid.patches, start)
        is_used = piece.pixels > 0
        is_patch = (
            is_used & (piece.pixels == patch.pixels) & (piece.anchor == piece.cell) & patch.is_flat
        )
        add_patches(surfaces, regions.of_piece, grid.patches, start, is_patch)
        size = append(listed, size, start, is_used & ~is_patch)
    for index in range(len(grid.valid), regions.pieces.size[0]):
        listed[size], size = index, size + 1
    # Only a small region needs its border pixels fitted. They would bias a large one.
    small = 0
    for index in listed[:size]:
        surface, listed[small] = surfaces[regions.of_piece[index]], index
        is_large = (surface.fitted >= WELL_FITTED_PIXELS) | (regions.of_piece[index] == 0)
        surface.pixels += is_large * one(table, index).pixels
        small += ~is_large
    border = member(spare_batch(PATCH), 0)
    for index in listed[:small]:
        piece = one(table, index)
        fit_patch(border, tile_of(grid, piece.cell), piece.mask, one(grid.lens, piece.cell))
        border.level_weight = one(regions.pieces.anchors, piece.anchor).weight
        add_patch(surfaces[regions.of_piece[index]], border)
    for surface in surfaces[1:region_count]:
        solve(surface)


@inline
def _measure_step(grid: Grid, regions: Regions, contact: np.record) -> None:
    """Turn a contact between pieces into one between their regions."""
    table, anchors = regions.pieces.table, regions.pieces.anchors
    piece, other = one(table, contact.first), one(table, contact.second)
    lens, other_lens = one(grid.lens, piece.cell), one(grid.lens, other.cell)
    x, y = (lens.x + other_lens.x) / 2, (lens.y + other_lens.y) / 2
    anchor, other_anchor = one(anchors, piece.anchor), one(anchors, other.anchor)
    contact.step = (height(anchor, x, y) - height(other_anchor, x, y)) * contact.length
    contact.first, contact.second = (
        regions.of_piece[contact.first],
        regions.of_piece[contact.second],
    )
