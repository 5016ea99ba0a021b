"""Connected components of the claimed pixels, found a whole mask at a time."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.planar.borders import Claims
from rgbd_segmentation.planar.grid import Grid, tile_of
from rgbd_segmentation.planar.patches import PATCH, fit_patch
from rgbd_segmentation.planar.surfaces import SURFACE, add_patch, empty, height, solve
from rgbd_segmentation.simd.masks import FULL, dilate, first_part, touching_above, touching_left
from rgbd_segmentation.simd.tiles import Mask, count

_PIECES_PER_CELL = 8
WELL_FITTED_PIXELS = 2000
# Connected pixels of one facet in one cell.
PIECE = np.dtype(
    [
        ("mask", np.int64),
        ("cell", np.int32),
        ("label", np.int32),
        ("lift", np.float32),
        ("weight", np.float32),
        ("region", np.int32),  # an earlier piece of the same region, until regions are numbered
    ],
    align=True,
)
# A stretch of border between two regions.
CONTACT = np.dtype(
    [
        ("first", np.int32),
        ("second", np.int32),
        ("length", np.int32),
        ("step", np.float32),  # sum along it of the first's inverse depth less the second's
        ("next", np.int32),
    ],
    align=True,
)


class Regions(NamedTuple):
    """Region 0 stands for none."""

    pieces: np.ndarray
    first_piece: np.ndarray  # cell c has `pieces[first_piece[c]:first_piece[c + 1]]`
    surfaces: np.ndarray  # by region
    is_large: np.ndarray  # by region
    contacts: np.ndarray
    spare_patch: np.ndarray

    @classmethod
    def with_room(cls, cells: int) -> "Regions":
        room = _PIECES_PER_CELL * cells
        return cls(
            np.zeros(room, PIECE),
            np.zeros(cells + 1, np.int32),
            np.zeros(room + 1, SURFACE),
            np.zeros(room + 1, np.bool_),
            np.zeros(room, CONTACT),
            np.zeros(1, PATCH),
        )


@kernel
def connect(
    grid: Grid, patches: np.ndarray, facets: np.ndarray, claims: Claims, regions: Regions
) -> tuple[int, int]:
    """Find and fit each facet's 4-connected regions. Returns the region and contact counts."""
    pieces, first_piece = regions.pieces, regions.first_piece
    size = contact_count = 0
    for cell in range(grid.stride, len(patches)):
        start = first_piece[cell] = size
        size = _split_claims(claims, cell, pieces, size)
        left, above = first_piece[cell - 1], first_piece[cell - grid.stride]
        if size == start or _join_interior(pieces, cell, grid.stride, start, left, above):
            continue
        for index in range(start, size):
            mask = pieces[index].mask
            for other in range(left, index):
                beside, within = (
                    touching_left(mask, pieces[other].mask),
                    dilate(mask) & pieces[other].mask,
                )
                shared = beside if other < start else within
                contact_count = _meet(grid, facets, regions, index, other, shared, contact_count)
            for other in range(above, first_piece[cell - grid.stride + 1]):
                shared = touching_above(mask, pieces[other].mask)
                contact_count = _meet(grid, facets, regions, index, other, shared, contact_count)
    first_piece[len(patches)] = size
    region_count = _number_and_fit(grid, patches, facets, regions, size)
    for index in range(contact_count):
        contact = regions.contacts[index]
        contact.first, contact.second = pieces[contact.first].region, pieces[contact.second].region
    return region_count, contact_count


@inline
def _split_claims(claims: Claims, cell: int, pieces: np.ndarray, size: int) -> int:
    limit = size + _PIECES_PER_CELL
    for index in range(claims.counts[cell]):
        claim = claims.claims[cell, index]
        left = claim.mask
        while left != 0 and size < limit:
            piece = pieces[size]
            piece.mask, piece.cell, piece.region = first_part(left), cell, size
            piece.label, piece.lift, piece.weight = claim.label, claim.lift, claim.weight
            left &= ~piece.mask
            size += 1
    return size


@inline
def _join_interior(
    pieces: np.ndarray, cell: int, stride: int, index: int, left_index: int, upper_index: int
) -> bool:
    """The common case: a whole cell whose two earlier neighbours are whole, and already one."""
    piece, left, upper = pieces[index], pieces[left_index], pieces[upper_index]
    is_interior = (
        (piece.mask & left.mask & upper.mask == FULL)
        & (left.cell == cell - 1)
        & (upper.cell == cell - stride)
        & (left.label == piece.label)
        & (left.region == upper.region)
    )
    if is_interior:
        piece.region = left.region
    return is_interior


@inline
def _meet(
    grid: Grid,
    facets: np.ndarray,
    regions: Regions,
    index: int,
    other_index: int,
    shared: Mask,
    contact_count: int,
) -> int:
    """Join two touching pieces of one facet, or note the contact between two facets."""
    if shared == 0:
        return contact_count
    pieces = regions.pieces
    piece, other = pieces[index], pieces[other_index]
    if piece.label == other.label:
        if piece.region == index:
            piece.region = other.region
        elif piece.region != other.region:
            root, other_root = _root(pieces, index), _root(pieces, other_index)
            piece.region = other.region = min(root, other_root)
            pieces[max(root, other_root)].region = piece.region
        return contact_count
    if contact_count == len(regions.contacts):
        return contact_count
    lens, other_lens = grid.lens[piece.cell], grid.lens[other.cell]
    x, y = (lens.x + other_lens.x) / 2, (lens.y + other_lens.y) / 2
    step = height(facets[piece.label], x, y) - height(facets[other.label], x, y)
    contact = regions.contacts[contact_count]
    contact.first, contact.second, contact.length = index, other_index, count(shared)
    contact.step = (step + piece.lift - other.lift) * contact.length
    return contact_count + 1


@inline
def _root(pieces: np.ndarray, index: int) -> int:
    while pieces[index].region != index:
        pieces[index].region = pieces[pieces[index].region].region
        index = pieces[index].region
    return index


@inline
def _number_and_fit(
    grid: Grid, patches: np.ndarray, facets: np.ndarray, regions: Regions, piece_count: int
) -> int:
    pieces, surfaces, region_count = regions.pieces[:piece_count], regions.surfaces, 1
    for index, piece in enumerate(pieces):
        if piece.region == index:
            piece.region = region_count
            empty(surfaces[region_count])
            surfaces[region_count].origin = facets[piece.label].origin
            surfaces[region_count].is_fickle = facets[piece.label].is_fickle
            region_count += 1
        else:
            piece.region = pieces[piece.region].region
        if piece.mask == patches[piece.cell].mask:
            add_patch(surfaces[piece.region], patches[piece.cell])
    # Only a small region needs its border pixels fitted. They would bias a large one.
    for region in range(1, region_count):
        regions.is_large[region] = surfaces[region].pixels >= WELL_FITTED_PIXELS
    for piece in pieces:
        if piece.mask == patches[piece.cell].mask:
            continue
        if regions.is_large[piece.region]:
            surfaces[piece.region].pixels += count(piece.mask)
        else:
            patch = regions.spare_patch[0]
            fit_patch(patch, tile_of(grid, piece.cell), piece.mask, grid.lens[piece.cell])
            patch.level_weight = piece.weight
            add_patch(surfaces[piece.region], patch)
    for region in range(1, region_count):
        solve(surfaces[region])
    return region_count
