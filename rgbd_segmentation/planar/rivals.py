"""The facets that may claim a cell's pixels: those with a cell in its 3x3 neighbourhood."""

import numpy as np

from rgbd_segmentation.jit import inline
from rgbd_segmentation.planar.grid import Grid, around, ramp, tile_of
from rgbd_segmentation.planar.surfaces import height
from rgbd_segmentation.simd.batches import write
from rgbd_segmentation.simd.tables import Row, one
from rgbd_segmentation.simd.tiles import AREA, Tile, first

MAX_RIVALS = 5  # for one cell
RIVAL = np.dtype(
    [
        ("squares", np.float32, AREA),  # each pixel's squared error
        ("mask", np.int64),  # the pixels that it claims
        ("loose", np.int64),  # those that it would take to close a gap
        ("cell", np.int32),
        ("label", np.int32),
        ("rank", np.int32),  # how many rivals for the cell come before it
        *((name, np.float32) for name in ("x", "y")),  # the centre of its cells here
        *((name, np.float32) for name in ("lift", "weight")),  # as in a PIECE
        ("variance", np.float32),  # of a pixel
        ("reach", np.float32),  # variances within which it claims one
    ],
    align=True,
)

LEVEL_SHARE = 0.5  # of a patch's level variance, which adds to that of its pixels
INLIER = 7.0  # variances within which a facet claims a pixel
LOOSE = 36.0  # the same for a gap beside its pixels, and in a cell that it surrounds
SURROUNDED = 6  # cells of the nine
EXPLAINED = 6.0  # variances beyond which a pixel may belong to a face not yet found


@inline
def list_rivals(
    grid: Grid,
    labels: np.ndarray,
    surfaces: np.ndarray,
    cells: np.ndarray,
    rivals: np.ndarray,
    unexplained: np.ndarray,
) -> int:
    """List and count the rivals for a few cells, and mask the pixels that none of them fits."""
    size = 0
    for cell in cells:
        unexplained[cell] = grid.valid[cell]
        size = _name_rivals(grid, labels, cell, rivals, size)
    # Flat loops without branches let the CPU work on several rivals at once.
    for rival in rivals[:size]:
        _locate(grid, labels, surfaces[rival.label], rival)
    for rival in rivals[:size]:
        cell, valid = rival.cell, grid.valid[rival.cell]
        tile, lens = tile_of(grid, cell), one(grid.lens, cell)
        squares = error_from(surfaces[rival.label], rival.lift, tile, lens) ** 2
        write(rival.squares, 0, squares)
        own = one(grid.patches, cell).mask & -(rival.label == labels[cell])
        rival.mask = own | valid & (squares < rival.reach * rival.variance)
        rival.loose = squares < LOOSE * rival.variance
        unexplained[cell] &= squares > EXPLAINED * rival.variance
    return size


@inline
def error_from(surface: np.record, lift: float, tile: Tile, lens: Row) -> Tile:
    """Each pixel's inverse depth above a facet's plane, raised by `lift`."""
    return tile - ramp(lens, surface.a, surface.b, surface.c + lift)


@inline
def places_with(grid: Grid, labels: np.ndarray, cell: int, label: int) -> int:
    """A bit for each place `around` the cell that has this label."""
    places, steps = 0, around(grid)
    for place in range(len(steps)):
        places |= (labels[cell + steps[place]] == label) << place
    return places


@inline
def _name_rivals(grid: Grid, labels: np.ndarray, cell: int, rivals: np.ndarray, size: int) -> int:
    steps, rank = around(grid), 0
    unlisted = ((1 << len(steps)) - 1) & ~places_with(grid, labels, cell, 0)
    while unlisted and rank < MAX_RIVALS:
        rival, nearest = rivals[size + rank], cell + steps[first(unlisted)]
        patch = one(grid.patches, nearest)
        rival.cell, rival.label, rival.rank = cell, labels[nearest], rank
        rival.weight, rival.variance = patch.level_weight, patch.noise
        unlisted &= ~places_with(grid, labels, cell, rival.label)
        rank += 1
    return size + rank


@inline
def _locate(grid: Grid, labels: np.ndarray, surface: np.record, rival: np.record) -> None:
    cells = x = y = w = np.float32(0)
    steps = around(grid)
    for place in range(len(steps)):
        other = rival.cell + steps[place]
        patch, vote = one(grid.patches, other), np.float32(labels[other] == rival.label)
        cells += vote
        x, y, w = x + vote * patch.x, y + vote * patch.y, w + vote * patch.w
    rival.x, rival.y = x / cells, y / cells
    rival.lift = w / cells - height(surface, rival.x, rival.y)
    rival.variance += LEVEL_SHARE / rival.weight
    rival.reach = LOOSE if cells >= SURROUNDED else INLIER
