"""From cells back to pixels: the facets in and around each cell share out its pixels."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.planar.grid import Grid, around, batches, ramp
from rgbd_segmentation.planar.pieces import END, Pieces, add_piece, clear_cell
from rgbd_segmentation.planar.rivals import MAX_RIVALS, RIVAL, list_rivals
from rgbd_segmentation.planar.surfaces import centre, cosine, height, planes_of
from rgbd_segmentation.simd.batches import append, read
from rgbd_segmentation.simd.masks import FULL, dilate, without_specks
from rgbd_segmentation.simd.tables import Row, batch, one
from rgbd_segmentation.simd.tiles import AREA, Mask, Tile, blur, where

CREASE_COSINE = 0.97  # planes nearer to parallel have no sharp line in common
LIFT_SHARE = 0.5  # a crease follows the sensor's warp only so far, to stay straight
CREASE_PRIOR = 2.0  # variances per pixel that it takes to cross that line
_BLUR_PIXELS = 9
_CHUNK = 32  # cells whose rivals stay in the fastest cache


class Claims(NamedTuple):
    pieces: Pieces
    unexplained: np.ndarray  # each cell's mask of pixels that no facet fits closely
    free: np.ndarray  # the same for pixels that none has claimed, while it is being claimed
    cells: np.ndarray  # room for a list
    rivals: np.ndarray

    @classmethod
    def with_room(cls, cells: int) -> "Claims":
        unexplained, free = np.zeros((2, cells), np.int64)
        rivals = np.zeros(_CHUNK * MAX_RIVALS, RIVAL)
        return cls(Pieces.with_room(cells), unexplained, free, np.zeros(cells, np.int32), rivals)


@kernel
def find_unexplained(grid: Grid, labels: np.ndarray, surfaces: np.ndarray, claims: Claims) -> int:
    """Set `unexplained` for the cells with depth and no label. Lists them, and counts them."""
    size = 0
    for start in batches(grid):
        has_depth = batch(grid.patches, start).valid_pixels > 0
        size = append(claims.cells, size, start, has_depth & (read(labels, start) == 0))
    for start in range(0, size, _CHUNK):
        cells = claims.cells[start : min(start + _CHUNK, size)]
        list_rivals(grid, labels, surfaces, cells, claims.rivals, claims.unexplained)
    return size


@kernel
def claim_pixels(grid: Grid, labels: np.ndarray, surfaces: np.ndarray, claims: Claims) -> None:
    """A facet takes all of a cell that no other is near. The other cells are shared out."""
    pieces, size = claims.pieces, 0
    pieces.size[0] = len(labels)
    for cell in range(len(labels)):
        is_labelled = -(labels[cell] != 0)
        one(pieces.table, cell).mask = grid.valid[cell] & is_labelled
        claims.unexplained[cell] = grid.valid[cell] & ~is_labelled
    for start in batches(grid):
        patch, piece = batch(grid.patches, start), batch(pieces.table, start)
        label = read(labels, start)
        piece.label, piece.pixels, piece.next = label, where(label != 0, patch.valid_pixels, 0), END
        piece.lift = patch.w - height(planes_of(surfaces, label), patch.x, patch.y)
        is_plain = _is_alone(grid, labels, start) & (patch.pixels == patch.valid_pixels)
        size = append(claims.cells, size, start, ~is_plain & (patch.valid_pixels > 0))
    share_out(grid, labels, surfaces, claims.cells[:size], claims)


@kernel
def share_out(
    grid: Grid, labels: np.ndarray, surfaces: np.ndarray, cells: np.ndarray, claims: Claims
) -> None:
    """Replace the pieces of these cells."""
    for start in range(0, len(cells), _CHUNK):
        chunk = cells[start : start + _CHUNK]
        for cell in chunk:
            clear_cell(claims.pieces, cell)
            claims.free[cell] = grid.valid[cell]
        size = list_rivals(grid, labels, surfaces, chunk, claims.rivals, claims.unexplained)
        rivals = claims.rivals[:size]
        for index, rival in enumerate(rivals):
            for other in range(index - rival.rank, index):
                if rival.mask & rivals[other].mask:
                    _settle(one(grid.lens, rival.cell), surfaces, rival, rivals[other])
        _tidy(grid, rivals, claims.free)
        for rival in rivals:
            add_piece(claims.pieces, rival.cell, rival.mask, rival.label, rival.lift, rival.weight)


@inline
def _is_alone(grid: Grid, labels: np.ndarray, start: int) -> Mask:
    """The cells of a batch that have no other facet's cell beside them."""
    own, is_alone, steps = read(labels, start), FULL, around(grid)
    for place in range(1, len(steps)):
        other = read(labels, start + steps[place])
        is_alone &= (other == own) | (other == 0)
    return is_alone


@inline
def _settle(lens: Row, surfaces: np.ndarray, rival: np.record, other: np.record) -> None:
    """Give each pixel that two facets both claim to one of them."""
    plane, other_plane = surfaces[rival.label], surfaces[other.label]
    lead = where(rival.mask | other.mask, read(other.squares, 0) - read(rival.squares, 0), 0)
    own_side = _side_of_crease(plane, other_plane, rival, other)
    if own_side != 0:
        # Near a crease noise decides which plane is nearer, so favour the line where they meet.
        a, b, c = plane.a - other_plane.a, plane.b - other_plane.b, plane.c - other_plane.c
        side = ramp(lens, a, b, c + LIFT_SHARE * (rival.lift - other.lift)) * own_side > 0
        prior = where(side, CREASE_PRIOR, -CREASE_PRIOR)
    else:
        prior = _nearer(lens, rival, other)
    wins = blur(lead) + prior * (_BLUR_PIXELS * rival.variance) > 0
    contested = rival.mask & other.mask
    rival.mask &= ~contested | wins
    other.mask &= ~(contested & wins)


@inline
def _side_of_crease(
    surface: np.record, other: np.record, rival: np.record, other_rival: np.record
) -> float:
    """The sign of the first plane's height over the second on its side of their crease, or 0."""
    if cosine(surface, other) > CREASE_COSINE:
        return 0.0
    own, theirs = (
        _gap(surface, other, rival.x, rival.y),
        _gap(surface, other, other_rival.x, other_rival.y),
    )
    if own * theirs >= 0:
        # Under heavy noise, cells near the crease may be labelled on its wrong side.
        own, theirs = (
            _gap(surface, other, *centre(surface)[:2]),
            _gap(surface, other, *centre(other)[:2]),
        )
    return own if own * theirs < 0 else 0.0


@inline
def _gap(surface: np.record, other: np.record, x: float, y: float) -> float:
    return height(surface, x, y) - height(other, x, y)


@inline
def _nearer(lens: Row, rival: np.record, other: np.record) -> Tile:
    """Positive on the rival's side of halfway, in square cells. It decides where depth cannot."""
    dx, dy = rival.x - other.x, rival.y - other.y
    halfway = (dx * (rival.x + other.x) + dy * (rival.y + other.y)) / 2
    return ramp(lens, dx, dy, -halfway) * (1 / (AREA * lens.xu * lens.yv))


@inline
def _tidy(grid: Grid, rivals: np.ndarray, free: np.ndarray) -> None:
    """Drop specks, then close pinholes and the gaps along bevels."""
    for rival in rivals:
        rival.mask &= without_specks(rival.mask | ~grid.valid[rival.cell])
        free[rival.cell] &= ~rival.mask
    for rival in rivals:
        beside = dilate(rival.mask) & free[rival.cell] & rival.loose
        rival.mask |= beside
        free[rival.cell] &= ~beside
