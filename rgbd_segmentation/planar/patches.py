"""Each cell's measured plane. A plane is linear in inverse depth: w = a x + b y + c.

(a, b, c) is the plane's normal divided by its distance, so these are the measured normals.
"""

from typing import Any

import numpy as np

from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.planar.grid import Grid, depth_at, ramp, tile_of
from rgbd_segmentation.simd.masks import FULL
from rgbd_segmentation.simd.tiles import (
    AREA,
    SIDE,
    Mask,
    Tile,
    columns,
    count,
    rows,
    total,
    where,
)

Real = Any  # float32 or float64; a kernel is compiled for whichever it is given

# Some or all of one cell's pixels.
PATCH = np.dtype(
    [
        ("mask", np.int64),
        *((mean, np.float32) for mean in ("x", "y", "w")),
        *((spread, np.float32) for spread in ("xx", "xy", "yy")),  # sums about the mean
        *((slope, np.float32) for slope in ("a", "b")),
        ("scatter", np.float32),  # variance of w about the patch's own plane
        ("noise", np.float32),  # variance expected of one pixel
        ("level_weight", np.float32),  # 1 / variance allowed to `w`
        ("tilt_weight", np.float32),  # 1 / variance allowed to the tilt
        ("step_limit", np.float32),  # a squared gap in `w` that is clearly a step
        ("is_flat", np.bool_),  # only flat patches take part in the graph cut
    ],
    align=True,
)

_FULL_SPREAD = np.float32(AREA * (SIDE**2 - 1) / 12)
_RIDGE = np.float32(0.01)  # keeps a single row of pixels solvable
_MAX_REFITS = 2
_SUSPECT_SHARE = 0.004  # of the depth; a cell that scatters more may hold stray pixels
_STRAY = 10.0  # times the scatter
_STRAYS_SHARE = 0.65  # of the scatter, that strays must explain to be left out


@kernel
def measure(
    grid: Grid, nearest: Real, farthest: Real, patches: np.ndarray, first_row: int, stop_row: int
) -> None:
    """Find the valid pixels and the patches of rows of cells. Limits are in the image's units."""
    for row in range(first_row, stop_row):
        for column in range(1, grid.stride - 1):
            cell, depth = row * grid.stride + column, depth_at(grid, row, column)
            valid = grid.valid[cell] = (depth >= nearest) & (depth <= farthest)
            tile = where(valid, grid.units_per_metre / depth, 0)
            fit_patch(patches[cell], tile, valid, grid.lens[cell])
        # Apart from the loop above, which runs faster for having no branch that waits on a fit.
        for cell in range(row * grid.stride, (row + 1) * grid.stride):
            _drop_strays(grid, cell, patches[cell])


@inline
def _drop_strays(grid: Grid, cell: int, patch: np.record) -> None:
    """Leave out lone pixels that are far off, or a few of them would spoil most cells."""
    for _ in range(_MAX_REFITS):
        if (patch.mask == 0) | (patch.scatter < (_SUSPECT_SHARE * patch.w) ** 2):
            return
        tile = tile_of(grid, cell)
        squares = squared_errors(patch, tile, grid.lens[cell])
        strays = patch.mask & (squares > _STRAY * patch.scatter)
        if total(where(strays, squares, 0)) < _STRAYS_SHARE * count(patch.mask) * patch.scatter:
            return
        fit_patch(patch, tile, patch.mask & ~strays, grid.lens[cell])


@inline
def squared_errors(patch: np.record, tile: Tile, lens: np.record) -> Tile:
    """Of each pixel of the cell, from the patch's own plane."""
    error = tile - ramp(lens, patch.a, patch.b, patch.w - patch.a * patch.x - patch.b * patch.y)
    return error * error


@inline
def fit_patch(patch: np.record, tile: Tile, mask: Mask, lens: np.record) -> None:
    """Fit a plane to the masked pixels in pixel units, then express it in rays."""
    patch.mask = mask
    if mask == 0:
        return
    share = np.float32(1) / np.float32(count(mask))
    mean_u = mean_v = uv = np.float32(0)
    uu = vv = _FULL_SPREAD
    if mask != FULL:
        mean_u = total(where(mask, columns(), 0)) * share
        mean_v = total(where(mask, rows(), 0)) * share
        u, v = where(mask, columns() - mean_u, 0), where(mask, rows() - mean_v, 0)
        uu, uv, vv = total(u * u) + _RIDGE, total(u * v), total(v * v) + _RIDGE
    patch.w = total(where(mask, tile, 0)) * share
    w = where(mask, tile - patch.w, 0)
    uw, vw = total(w * columns()), total(w * rows())
    per_u, per_v = solve_2x2(uu, uv, uv, vv, uw, vw)
    patch.scatter = max(total(w * w) - per_u * uw - per_v * vw, np.float32(0)) * share

    xu, xv, yu, yv = lens.xu, lens.xv, lens.yu, lens.yv
    patch.x = lens.x + xu * mean_u + xv * mean_v
    patch.y = lens.y + yu * mean_u + yv * mean_v
    patch.xx = xu * (xu * uu + xv * uv) + xv * (xu * uv + xv * vv)
    patch.xy = yu * (xu * uu + xv * uv) + yv * (xu * uv + xv * vv)
    patch.yy = yu * (yu * uu + yv * uv) + yv * (yu * uv + yv * vv)
    patch.a, patch.b = solve_2x2(xu, yu, xv, yv, per_u, per_v)


@inline
def solve_2x2(a: Real, b: Real, c: Real, d: Real, e: Real, f: Real) -> tuple[Real, Real]:
    """Solve [[a, b], [c, d]] @ answer = [e, f]."""
    scale = np.float32(1) / (a * d - b * c)
    return (d * e - b * f) * scale, (a * f - c * e) * scale


@inline
def tilt(patch: np.record, a: float, b: float) -> float:
    """The squared error that slopes (a, b) add over the patch, beyond its own scatter."""
    da, db = patch.a - a, patch.b - b
    return da * (da * patch.xx + db * patch.xy) + db * (da * patch.xy + db * patch.yy)


@inline
def step_between(patch: np.record, other: np.record) -> float:
    """The gap in w where two patches' planes meet, halfway between them."""
    rise = (patch.a + other.a) * (other.x - patch.x) + (patch.b + other.b) * (other.y - patch.y)
    return other.w - patch.w - np.float32(0.5) * rise
