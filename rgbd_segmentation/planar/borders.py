"""From cells back to pixels: the facets in and around each cell share out its pixels."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.planar.grid import Grid, ramp, tile_of
from rgbd_segmentation.planar.surfaces import centre, cosine, height
from rgbd_segmentation.simd.masks import dilate, without_specks
from rgbd_segmentation.simd.tiles import AREA, Mask, Tile, blur, count, where

MAX_CLAIMS = 5
CLAIM = np.dtype(
    [
        ("mask", np.int64),
        ("label", np.int32),
        ("lift", np.float32),  # of the measured surface above the facet's plane, near this cell
        ("weight", np.float32),  # the `level_weight` of the facet's patches there
    ],
    align=True,
)
# A facet that has cells in a 3x3 neighbourhood: their centre, and how far its pixels may stray.
_RIVAL = np.dtype([(name, np.float32) for name in ("x", "y", "variance", "reach")], align=True)

LEVEL_SHARE = 0.5  # of a patch's level variance, which adds to that of its pixels
INLIER = 7.0  # variances within which a facet claims a pixel
LOOSE = 36.0  # the same for a gap beside its pixels, and in a cell that it surrounds
SURROUNDED = 6  # cells of the nine
EXPLAINED = 6.0  # variances beyond which a pixel may belong to a face not yet found
CREASE_COSINE = 0.97  # planes nearer to parallel have no sharp line in common
LIFT_SHARE = 0.5  # a crease follows the sensor's warp only so far, to stay straight
CREASE_PRIOR = 2.0  # variances per pixel that it takes to cross that line
_BLUR_PIXELS = 9


class Claims(NamedTuple):
    claims: np.ndarray  # cells x MAX_CLAIMS; the masks of one cell do not overlap
    counts: np.ndarray
    unexplained: np.ndarray  # each cell's mask of pixels that no facet fits closely
    rivals: np.ndarray  # working memory for one cell

    @classmethod
    def with_room(cls, cells: int) -> "Claims":
        claims = np.zeros((cells, MAX_CLAIMS), CLAIM, order="F")  # most cells use only the first
        counts, unexplained = np.zeros(cells, np.int32), np.zeros(cells, np.int64)
        return cls(claims, counts, unexplained, np.zeros(MAX_CLAIMS, _RIVAL))


@kernel
def claim_pixels(
    grid: Grid,
    patches: np.ndarray,
    labels: np.ndarray,
    surfaces: np.ndarray,
    cells: np.ndarray,
    out: Claims,
) -> None:
    """Replace the claims on these cells."""
    rivals = out.rivals
    for cell in cells:
        valid, claims = grid.valid[cell], out.claims[cell]
        out.counts[cell], out.unexplained[cell] = 0, valid
        if valid == 0:
            continue
        if _is_alone(labels, cell, grid.stride) and patches[cell].mask == valid:
            if labels[cell] != 0:
                patch, claim = patches[cell], claims[0]
                claim.mask, claim.label, claim.weight = valid, labels[cell], patch.level_weight
                claim.lift = patch.w - height(surfaces[labels[cell]], patch.x, patch.y)
                out.counts[cell], out.unexplained[cell] = 1, 0
            continue
        size = _gather_rivals(patches, labels, surfaces, cell, grid.stride, claims, rivals)
        tile, lens = tile_of(grid, cell), grid.lens[cell]
        for index in range(size):
            claim = claims[index]
            error = error_from(surfaces[claim.label], claim.lift, tile, lens)
            claim.mask = valid & (error * error < rivals[index].reach * rivals[index].variance)
            out.unexplained[cell] &= error * error > EXPLAINED * rivals[index].variance
            if claim.label == labels[cell]:
                claim.mask |= patches[cell].mask
        for index in range(1, size):
            for other in range(index):
                if claims[index].mask & claims[other].mask:
                    _settle(tile, lens, surfaces, claims, rivals, index, other)
        _tidy(tile, lens, valid, surfaces, claims[:size], rivals)
        out.counts[cell] = size


@inline
def _is_alone(labels: np.ndarray, cell: int, stride: int) -> bool:
    """Whether no other facet has a cell beside this one."""
    is_alone = True
    for row in range(cell - stride, cell + stride + 1, stride):
        for other in range(row - 1, row + 2):
            is_alone &= (labels[other] == labels[cell]) | (labels[other] == 0)
    return is_alone


@inline
def _gather_rivals(
    patches: np.ndarray,
    labels: np.ndarray,
    surfaces: np.ndarray,
    cell: int,
    stride: int,
    claims: np.ndarray,
    rivals: np.ndarray,
) -> int:
    """List the facets that have cells around this one, its own first. Returns their count."""
    around = (0, -1, 1, -stride, stride, -stride - 1, -stride + 1, stride - 1, stride + 1)
    unlisted = size = 0  # a bit for each place around
    for place in range(len(around)):
        unlisted |= (labels[cell + around[place]] != 0) << place
    while unlisted and size < MAX_CLAIMS:
        nearest = cell + around[count(~unlisted & (unlisted - 1))]
        label, weight = labels[nearest], patches[nearest].level_weight
        cells = x = y = w = np.float32(0)
        for place in range(len(around)):
            is_same, patch = labels[cell + around[place]] == label, patches[cell + around[place]]
            unlisted &= ~(is_same << place)
            vote = np.float32(is_same)  # multiplied in, as a branch here is unpredictable
            cells += vote
            x, y, w = x + vote * patch.x, y + vote * patch.y, w + vote * patch.w
        claim, rival = claims[size], rivals[size]
        rival.x, rival.y = x / cells, y / cells
        rival.variance = patches[nearest].noise + LEVEL_SHARE / weight
        rival.reach = LOOSE if cells >= SURROUNDED else INLIER
        claim.label, claim.weight = label, weight
        claim.lift = w / cells - height(surfaces[label], rival.x, rival.y)
        size += 1
    return size


@inline
def error_from(surface: np.record, lift: float, tile: Tile, lens: np.record) -> Tile:
    """Each pixel's inverse depth above a facet's plane, raised by `lift`."""
    return tile - ramp(lens, surface.a, surface.b, surface.c + lift)


@inline
def _settle(
    tile: Tile,
    lens: np.record,
    surfaces: np.ndarray,
    claims: np.ndarray,
    rivals: np.ndarray,
    first: int,
    second: int,
) -> None:
    """Give each pixel that two facets both claim to one of them."""
    claim, other_claim = claims[first], claims[second]
    rival, other_rival = rivals[first], rivals[second]
    surface, other = surfaces[claim.label], surfaces[other_claim.label]
    a, b, c = surface.a - other.a, surface.b - other.b, surface.c - other.c
    error = error_from(surface, claim.lift, tile, lens)
    other_error = error_from(other, other_claim.lift, tile, lens)
    either = claim.mask | other_claim.mask
    lead = where(either, other_error * other_error - error * error, 0) * (1 / rival.variance)
    own_side = _side_of_crease(surface, other, rival, other_rival)
    if own_side != 0:
        # Near a crease noise decides which plane is nearer, so favour the line where they meet.
        side = ramp(lens, a, b, c + LIFT_SHARE * (claim.lift - other_claim.lift)) * own_side > 0
        prior = where(side, CREASE_PRIOR, -CREASE_PRIOR)
    else:
        prior = _nearer(lens, rival, other_rival)
    wins = blur(lead) + prior * _BLUR_PIXELS > 0
    contested = claim.mask & other_claim.mask
    claim.mask &= ~contested | wins
    other_claim.mask &= ~(contested & wins)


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
def _nearer(lens: np.record, rival: np.record, other: np.record) -> Tile:
    """Positive on the rival's side of halfway, in square cells. It decides where depth cannot."""
    dx, dy = rival.x - other.x, rival.y - other.y
    halfway = (dx * (rival.x + other.x) + dy * (rival.y + other.y)) / 2
    return ramp(lens, dx, dy, -halfway) * (1 / (AREA * lens.xu * lens.yv))


@inline
def _tidy(
    tile: Tile,
    lens: np.record,
    valid: Mask,
    surfaces: np.ndarray,
    claims: np.ndarray,
    rivals: np.ndarray,
) -> None:
    """Drop specks, then close pinholes and the gaps along bevels."""
    free = valid
    for index in range(len(claims)):
        claims[index].mask &= without_specks(claims[index].mask | ~valid)
        free &= ~claims[index].mask
    for index in range(len(claims) if free else 0):
        claim = claims[index]
        error = error_from(surfaces[claim.label], claim.lift, tile, lens)
        beside = dilate(claim.mask) & free & (error * error < LOOSE * rivals[index].variance)
        claim.mask, free = claim.mask | beside, free & ~beside
