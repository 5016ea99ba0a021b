"""What is known of each region: sums and maxima over its cells, so that merging is adding.

Positions and normals are in the upright frame, whose z is height.
"""

import math

import numpy as np

from rgbd_segmentation.gmm.casts import unsigned
from rgbd_segmentation.gmm.cells import Cells
from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.regions.vectors import Vector, add_to, dot, scaled, vector

HUES = 10  # dark, grey, light, and seven hues
HEADINGS = 6  # horizontal directions along which a region's reach is kept, over half a turn

COUNT, WIDTH, SHEET = 0, 1, 2  # WIDTH sums the cells' widths in metres
POINT, SQUARES, PRODUCTS = 3, 6, 9  # x y z; xx yy zz; xy yz zx
NORMAL, COLOR, COLOR_SQUARES = 12, 15, 18
# For the upright axis that the normals point at: with m = x ny - y nx, these hold
# nx nx, nx ny, ny ny and m nx, m ny, m m.
AXIS_MATRIX, AXIS_TARGET = 21, 24
OUTWARD = 27  # x nx + y ny
HUE = 28
TOP, UNDERSIDE = HUE + HUES, HUE + HUES + 1  # from here on maxima: of z, of -z, then of headings
AHEAD, BEHIND = TOP + 2, TOP + 2 + HEADINGS
COLUMNS = BEHIND + HEADINGS

_COSINES = np.cos(np.arange(HEADINGS) * np.pi / HEADINGS)
_SINES = np.sin(np.arange(HEADINGS) * np.pi / HEADINGS)


def measure_regions(
    cells: Cells, upright: np.ndarray, sheets: np.ndarray, regions: np.ndarray, count: int
) -> np.ndarray:
    """A count x COLUMNS table, given each cell's region."""
    table = _empty(count)
    _measure(cells, upright, sheets, regions, table)
    return table


def merge_regions(table: np.ndarray, merged: np.ndarray, count: int) -> np.ndarray:
    """The table after each region r has become part of `merged[r]`."""
    result = _empty(count)
    _merge(table, merged, result)
    return result


def _empty(count: int) -> np.ndarray:
    table = np.zeros((count, COLUMNS))
    table[:, TOP:] = -1e3
    return table


@inline
def turned(upright: np.ndarray, a: Vector) -> Vector:
    """A direction in the upright frame."""
    x, y, z = vector(upright, 0, 0), vector(upright, 1, 0), vector(upright, 2, 0)
    return dot(x, a), dot(y, a), dot(z, a)


@kernel
def absorb(table: np.ndarray, row: int, other_table: np.ndarray, other_row: int) -> None:
    """Add one region to another."""
    for column in range(TOP):
        table[row, column] += other_table[other_row, column]
    for column in range(TOP, COLUMNS):
        table[row, column] = max(table[row, column], other_table[other_row, column])


@kernel
def _merge(table: np.ndarray, merged: np.ndarray, result: np.ndarray) -> None:
    for region in range(len(table)):
        absorb(result, merged[region], table, region)


@kernel
def _measure(
    cells: Cells, upright: np.ndarray, sheets: np.ndarray, regions: np.ndarray, table: np.ndarray
) -> None:
    for cell in range(len(regions)):
        if cells.points[cell, 2] == 0:
            continue
        row, color = unsigned(regions[cell]), vector(cells.colors, cell, 0)
        x, y, z = turned(upright, vector(cells.points, cell, 0))
        x, y, z = np.float64(x), np.float64(y), np.float64(z + upright[2, 3])
        nx, ny, nz = turned(upright, vector(cells.normals, cell, 0))
        add_to(table, row, COUNT, (1.0, cells.angle * cells.points[cell, 2], 1.0 * sheets[cell]))
        add_to(table, row, POINT, (x, y, z))
        add_to(table, row, SQUARES, (x * x, y * y, z * z))
        add_to(table, row, PRODUCTS, (x * y, y * z, z * x))
        add_to(table, row, NORMAL, (nx, ny, nz))
        add_to(table, row, COLOR, color)
        add_to(table, row, COLOR_SQUARES, (color[0] ** 2, color[1] ** 2, color[2] ** 2))
        moment = x * ny - y * nx
        add_to(table, row, AXIS_MATRIX, (nx * nx, nx * ny, ny * ny))
        add_to(table, row, AXIS_TARGET, scaled((np.float64(nx), np.float64(ny), moment), moment))
        table[row, OUTWARD] += x * nx + y * ny
        table[row, HUE + _hue(color)] += 1
        table[row, TOP] = max(table[row, TOP], z)
        table[row, UNDERSIDE] = max(table[row, UNDERSIDE], -z)
        for heading in range(HEADINGS):
            reach = x * _COSINES[heading] + y * _SINES[heading]
            table[row, AHEAD + heading] = max(table[row, AHEAD + heading], reach)
            table[row, BEHIND + heading] = max(table[row, BEHIND + heading], -reach)


@inline
def _hue(color: Vector) -> int:
    lightness, u, v = color
    if math.sqrt(u * u + v * v) < 6 + 0.2 * lightness:
        return (lightness > 35) + (lightness > 65)
    # Octants of the (u, v) plane; the last two, both purple, share a bin.
    return 3 + min(4 * (v < 0) + 2 * (u < 0) + (abs(u) > abs(v)), 6)
