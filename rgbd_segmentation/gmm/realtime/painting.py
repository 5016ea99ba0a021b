"""From cells back to pixels: each takes the label of the nearby cell whose surface it lies on.

A block is the square of pixels between the middles of four cells, its corners. Pixels that fit
two labels about equally are set aside for the cut.
"""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.compiler.simd.each import each
from rgbd_segmentation.compiler.simd.masks import window
from rgbd_segmentation.compiler.simd.tiles import (
    AREA,
    SIDE,
    Mask,
    Tile,
    columns,
    count,
    filled,
    load,
    paint,
    rows,
    store,
)
from rgbd_segmentation.geometry.vectors import dot, vector
from rgbd_segmentation.gmm.casts import single, unsigned
from rgbd_segmentation.gmm.cleanup import JUMP
from rgbd_segmentation.gmm.realtime.cells import Cells
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.sensor.depth import Units, measured

# A pixel's misfit to a cell is its distance from that cell's surface, in cell widths.
_SIDEWAYS = single(0.08)  # what distance along the surface counts for
_DECISIVE = single(0.08)  # a lead in misfit that needs no cut
_STRAY = single(2.5)  # the misfit of a flying pixel
_CORNERS = 4
_MIDDLE = SIDE / 2  # of a tile, from its corner
PIXELS, OFFERS = range(2)


class Canvas(NamedTuple):
    """The label image in the making."""

    step: int
    spacing: tuple[float, float]  # between neighbouring cells' rays
    ids: np.ndarray  # each label's value in the image
    image: np.ndarray
    counts: np.ndarray  # each label's pixels so far


class Band(NamedTuple):
    """The undecided pixels, and the labels offered to them in the same order."""

    pixels: np.ndarray  # flat indices
    start: np.ndarray  # the label that fits each best
    sites: np.ndarray
    labels: np.ndarray
    misfits: np.ndarray
    used: np.ndarray  # how many PIXELS, and how many OFFERS
    # Working memory for one block:
    corners: np.ndarray  # measured cells
    rivals: np.ndarray  # their different labels
    tiles: np.ndarray  # the misfits to each of those, one tile below another

    @classmethod
    def with_room(cls, pixels: int) -> "Band":
        """Past this many pixels, the best fit wins."""
        sizes = pixels, pixels, _CORNERS * pixels, _CORNERS * pixels, _CORNERS, _CORNERS
        flat, start, sites, labels, corners, rivals = (np.empty(size, np.int32) for size in sizes)
        misfits = np.empty(len(sites), np.float32)
        tiles = np.empty((_CORNERS * SIDE, SIDE), np.float32)
        return cls(
            flat, start, sites, labels, misfits, np.zeros(2, np.int64), corners, rivals, tiles
        )


@kernel
def paint_blocks(
    depth: np.ndarray, units: Units, cells: Cells, labels: np.ndarray, canvas: Canvas, band: Band
) -> None:
    """Paint what depth settles, given each cell's label, and list the rest in the band."""
    across, step, (height, width) = cells.columns, canvas.step, depth.shape
    down, (_, _, metres_per_unit) = len(labels) // across, units
    band.used[PIXELS] = band.used[OFFERS] = 0
    for row in range(-1, down):
        top = max(row * step + step // 2, 0)
        bottom = (row + 1) * step + step // 2 if row < down - 1 else height
        upper, lower = max(row, 0) * across, min(row + 1, down - 1) * across
        for column in range(-1, across):
            before, after = max(column, 0), min(column + 1, across - 1)
            corners, has_object = 0, False
            for cell in (upper + before, upper + after, lower + before, lower + after):
                label = labels[cell]
                band.corners[corners] = cells.donors[cell]
                corners += label != NONE
                has_object |= label != NONE and canvas.ids[label] > 0
            if not has_object:
                continue
            left = max(column * step + step // 2, 0)
            right = (column + 1) * step + step // 2 if column < across - 1 else width
            for y in range(top, bottom, SIDE):
                for x in range(left, right, SIDE):
                    v, u = min(y, height - SIDE), min(x, width - SIDE)
                    values = load(depth, v, u)
                    inside = measured(values, units) & window(y - v, bottom - v, x - u, right - u)
                    metres = values * metres_per_unit
                    _paint_tile(metres, inside, v, u, cells, labels, corners, canvas, band)


@inline
def _paint_tile(
    metres: Tile,
    inside: Mask,
    top: int,
    left: int,
    cells: Cells,
    labels: np.ndarray,
    corners: int,
    canvas: Canvas,
    band: Band,
) -> None:
    """Share the pixels `inside` among the labels of the band's first `corners` cells."""
    label, is_mixed, near, far = labels[band.corners[0]], False, single(np.inf), single(0)
    for cell in band.corners[:corners]:
        is_mixed |= labels[cell] != label
        near, far = min(near, cells.points[cell, 2]), max(far, cells.points[cell, 2])
    if not is_mixed:
        inside &= (metres > near * single(1 - JUMP)) & (metres < far * single(1 + JUMP))
        _settle(canvas, top, left, inside, label)
        return

    rivals, best = 0, filled(_STRAY)
    for cell in band.corners[:corners]:
        misfit, rival = _misfit(metres, top, left, cells, cell, canvas), 0
        while rival < rivals and band.rivals[rival] != labels[cell]:
            rival += 1
        misfit = min(misfit, load(band.tiles, rival * SIDE, 0)) if rival < rivals else misfit
        store(band.tiles, rival * SIDE, 0, misfit)
        band.rivals[rival], rivals, best = labels[cell], max(rivals, rival + 1), min(best, misfit)
    inside &= best < _STRAY
    claimed = contested = 0
    for rival in range(rivals):
        close = inside & (load(band.tiles, rival * SIDE, 0) < best + _DECISIVE)
        claimed, contested = claimed | close, contested | (claimed & close)
    contested *= band.used[PIXELS] + AREA <= len(band.pixels)  # none, if the band is full
    inside &= ~contested
    for rival in range(rivals):
        won = inside & (load(band.tiles, rival * SIDE, 0) <= best)
        _settle(canvas, top, left, won, band.rivals[rival])
        inside &= ~won
    for index in each(contested):
        y, x = divmod(index, SIDE)
        _set_aside(band, (top + y) * canvas.image.shape[1] + left + x, y, x, rivals)


@inline
def _settle(canvas: Canvas, top: int, left: int, pixels: Mask, label: int) -> None:
    paint(canvas.image, top, left, pixels, canvas.ids[label])
    canvas.counts[label] += count(pixels)


@inline
def _misfit(metres: Tile, top: int, left: int, cells: Cells, cell: int, canvas: Canvas) -> Tile:
    row, column = divmod(unsigned(cell), unsigned(cells.columns))
    per_step = single(1 / canvas.step)
    down = (rows() + (top + _MIDDLE)) * per_step - (row + 0.5)
    across = (columns() + (left + _MIDDLE)) * per_step - (column + 0.5)
    point, normal = vector(cells.points, cell, 0), vector(cells.normals, cell, 0)
    offset, per_width = dot(point, normal), single(1 / cells.angle) / point[2]
    # The normal's product with each pixel's ray.
    facing = across * (normal[0] * canvas.spacing[0]) + down * (normal[1] * canvas.spacing[1])
    off_surface = abs((facing + offset / point[2]) * metres - offset) * per_width
    along = abs(metres - point[2]) * per_width + abs(across) + abs(down)
    return off_surface + along * _SIDEWAYS


@inline
def _set_aside(band: Band, pixel: int, y: int, x: int, rivals: int) -> None:
    site, first, best = band.used[PIXELS], band.used[OFFERS], 0
    for rival in range(rivals):
        band.sites[first + rival], band.labels[first + rival] = site, band.rivals[rival]
        band.misfits[first + rival] = band.tiles[rival * SIDE + y, x]
        best = rival if band.misfits[first + rival] < band.misfits[first + best] else best
    band.pixels[site], band.start[site] = pixel, band.rivals[best]
    band.used[PIXELS], band.used[OFFERS] = site + 1, first + rivals
