"""Each cell's measured plane. A plane is linear in inverse depth: w = a x + b y + c.

(a, b, c) is the plane's normal divided by its distance, so these are the measured normals.
"""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.batches import BATCH, read, write
from rgbd_segmentation.compiler.simd.each import each
from rgbd_segmentation.compiler.simd.masks import FULL
from rgbd_segmentation.compiler.simd.tables import Row, batch, member, one, spare_batch
from rgbd_segmentation.compiler.simd.tiles import (
    AREA,
    SIDE,
    Mask,
    Tile,
    columns,
    count,
    first,
    pixel,
    rows,
    total,
    totals,
    where,
)
from rgbd_segmentation.geometry.planes import (
    Real,
)
from rgbd_segmentation.planar.measure.grid import CellGrid, depth_of, ramp, tile_of
from rgbd_segmentation.sensor.depth import Units, measured

# Some or all of one cell's pixels.
PATCH = np.dtype(
    [
        ("mask", np.int64),
        ("pixels", np.float32),
        ("valid_pixels", np.float32),  # in the whole cell
        *((mean, np.float32) for mean in ("x", "y", "w")),
        *((spread, np.float32) for spread in ("xx", "xy", "yy")),  # sums about the mean
        *((slope, np.float32) for slope in ("a", "b")),
        ("scatter", np.float32),  # variance of w about the patch's own plane
        ("noise", np.float32),  # variance expected of one pixel
        ("level_weight", np.float32),  # 1 / variance allowed to `w`
        ("tilt_weight", np.float32),  # 1 / variance allowed to the tilt
        ("step_limit", np.float32),  # a squared gap in `w` that is clearly a step
        ("is_flat", np.bool_),  # only flat patches take part in the graph cut
        *((name, np.bool_) for name in ("joins_left", "joins_up")),  # see edges.py
    ],
    align=True,
)
# Sums over a patch, with u and v in pixels from the cell's centre, and w less `base`.
_SUMS = np.dtype(
    [
        (name, np.float32)
        for name in ("n", "u", "v", "uu", "uv", "vv", "base", "w", "uw", "vw", "ww")
    ]
)

_FULL_SPREAD = np.float32(AREA * (SIDE**2 - 1) / 12)
_RIDGE = np.float32(0.01)  # keeps a single row of pixels solvable
_ONE = np.float32(1)  # a plain 1 would widen float32 arithmetic
_MAX_REFITS = 2
_SUSPECT_SHARE = 0.004  # of the depth; a cell that scatters more may hold stray pixels
_STRAY = 10.0  # times the scatter
_STRAYS_SHARE = 0.65  # of the scatter, that strays must explain to be left out


@stage
def measure(
    grid: CellGrid,
    units: Units,
    first_cell: int,
    stop_cell: int,
    tiles: np.ndarray,
) -> None:
    """Find the valid pixels and the patches of some batches. `tiles` is room for one batch's."""
    sums = spare_batch(_SUMS)
    for start in range(first_cell, stop_cell, BATCH):
        used, partial = _read_tiles(grid, units, start, tiles)
        _add_up_batch(sums, tiles, grid.valid[start:], used, partial)
        patches = batch(grid.patches, start)
        _fit(patches, sums, batch(grid.lens, start))
        patches.valid_pixels = patches.pixels
        for index in each(_is_suspect(patches)):
            _drop_strays(grid, start + index)


@inline
def fit_patch(patch: Row, tile: Tile, mask: Mask, lens: Row) -> None:
    """Fit a plane to a cell's masked pixels."""
    sums = member(spare_batch(_SUMS), 0)
    _add_up_depth(sums, tile, mask, pixel(tile, first(mask)))
    _add_up_shape(sums, mask)
    _fit(patch, sums, lens)
    patch.mask = mask


@inline
def squared_errors(patch: Row, tile: Tile, lens: Row) -> Tile:
    """Of each pixel of the cell, from the patch's own plane."""
    offset = patch.w - patch.a * patch.x - patch.b * patch.y
    return (tile - ramp(lens, patch.a, patch.b, offset)) ** 2


@inline
def solve_2x2(a: Real, b: Real, c: Real, d: Real, e: Real, f: Real) -> tuple[Real, Real]:
    """Solve [[a, b], [c, d]] @ answer = [e, f]."""
    scale = _ONE / (a * d - b * c)
    return (d * e - b * f) * scale, (a * f - c * e) * scale


@inline
def tilt(patch: Row, a: Real, b: Real) -> Real:
    """The squared error that slopes (a, b) add over the patch, beyond its own scatter."""
    da, db = patch.a - a, patch.b - b
    return da * (da * patch.xx + db * patch.xy) + db * (da * patch.xy + db * patch.yy)


@inline
def _read_tiles(grid: CellGrid, units: Units, start: int, tiles: np.ndarray) -> tuple[Mask, Mask]:
    """Find a batch's valid pixels and inverse depth. Returns the cells with any, and with gaps."""
    used = partial = 0
    for index in range(BATCH):
        cell = start + index
        depth = depth_of(grid, cell)
        valid = measured(depth, units) & -one(grid.lens, cell).is_inside
        grid.valid[cell] = one(grid.patches, cell).mask = valid
        write(tiles[index], 0, grid.units_per_metre / depth)
        used, partial = used | (valid != 0) << index, partial | (valid != FULL) << index
    return used, partial


@inline
def _add_up_batch(
    sums: Row, tiles: np.ndarray, valid: np.ndarray, used: Mask, partial: Mask
) -> None:
    """The loops are short and have no branch, so that the CPU overlaps their rounds."""
    sums.n = where(used, AREA, 0)
    sums.u = sums.v = sums.uv = sums.base = sums.w = sums.uw = sums.vw = sums.ww = 0
    sums.uu = sums.vv = _FULL_SPREAD
    for index in each(used):
        tile, mask = tiles[index], valid[index]
        _add_up_depth(member(sums, index), read(tile, 0), mask, tile[first(mask)])
    for index in each(used & partial):
        _add_up_shape(member(sums, index), valid[index])


@inline
def _add_up_depth(sums: Row, tile: Tile, mask: Mask, base: float) -> None:
    """`base` is one of the pixels. Measured from it, the sums are small enough for float32."""
    sums.base, w = base, where(mask, tile - base, 0)
    sums.w, sums.uw, sums.vw, sums.ww = totals(w, w * columns(), w * rows(), w * w)


@inline
def _add_up_shape(sums: Row, mask: Mask) -> None:
    sums.n, u, v = count(mask), where(mask, columns(), 0), where(mask, rows(), 0)
    sums.u, sums.v, sums.uu, sums.uv, sums.vv = totals(u, v, u * u, u * v, v * v)


@inline
def _fit(patch: Row, sums: Row, lens: Row) -> None:
    """Solve for the plane in pixel units, then express it in rays."""
    share = _ONE / max(sums.n, _ONE)
    u, v, w = sums.u * share, sums.v * share, sums.w * share
    uu, uv, vv = sums.uu - u * sums.u + _RIDGE, sums.uv - u * sums.v, sums.vv - v * sums.v + _RIDGE
    uw, vw, ww = sums.uw - u * sums.w, sums.vw - v * sums.w, sums.ww - w * sums.w
    per_u, per_v = solve_2x2(uu, uv, uv, vv, uw, vw)
    patch.pixels, patch.w = sums.n, sums.base + w
    patch.scatter = max(ww - per_u * uw - per_v * vw, np.float32(0)) * share

    xu, xv, yu, yv = lens.xu, lens.xv, lens.yu, lens.yv
    patch.x = lens.x + xu * u + xv * v
    patch.y = lens.y + yu * u + yv * v
    patch.xx = xu * (xu * uu + xv * uv) + xv * (xu * uv + xv * vv)
    patch.xy = yu * (xu * uu + xv * uv) + yv * (xu * uv + xv * vv)
    patch.yy = yu * (yu * uu + yv * uv) + yv * (yu * uv + yv * vv)
    patch.a, patch.b = solve_2x2(xu, yu, xv, yv, per_u, per_v)


@inline
def _is_suspect(patch: Row) -> Mask:
    return patch.scatter > (_SUSPECT_SHARE * patch.w) ** 2


@inline
def _drop_strays(grid: CellGrid, cell: int) -> None:
    """Leave out lone pixels that are far off, or a few of them would spoil most cells."""
    patch, lens, tile = one(grid.patches, cell), one(grid.lens, cell), tile_of(grid, cell)
    for _ in range(_MAX_REFITS):
        squares = squared_errors(patch, tile, lens)
        strays = patch.mask & (squares > _STRAY * patch.scatter)
        if total(where(strays, squares, 0)) < _STRAYS_SHARE * patch.pixels * patch.scatter:
            return
        fit_patch(patch, tile, patch.mask & ~strays, lens)
        if not _is_suspect(patch):
            return
