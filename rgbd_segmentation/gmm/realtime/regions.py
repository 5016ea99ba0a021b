"""What is known of each region: sums and maxima over its cells, so that merging is adding.

Positions and normals are in the upright frame, whose z is height.
"""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel, stage
from rgbd_segmentation.geometry.vectors import Vector, add_to, dot, plus, rotated, scaled, vector
from rgbd_segmentation.gmm.casts import signed, unsigned
from rgbd_segmentation.gmm.realtime.cells import Cells, is_marginal
from rgbd_segmentation.regions.disjoint_sets import NONE

HUES = 10  # dark, grey, light, and seven hues
HEADINGS = 6  # horizontal directions along which a region's reach is kept, over half a turn

COUNT, WIDTH, SHEET = 0, 1, 2  # WIDTH sums the cells' widths in metres
POINT, SQUARES, PRODUCTS = 3, 6, 9  # x y z; xx yy zz; xy yz zx
NORMAL, COLOR, COLOR_SQUARES = 12, 15, 18
# For the upright axis that the normals point at: with m = x ny - y nx, these hold
# nx nx, nx ny, ny ny and m nx, m ny, m m.
AXIS_MATRIX, AXIS_TARGET = 21, 24
OUTWARD = 27  # x nx + y ny
AT_EDGE, AT_VOID = 28, 29  # cells where the view ends, and cells beside a wide hole within it
HUE = 30
TOP, UNDERSIDE = HUE + HUES, HUE + HUES + 1  # from here on maxima: of z, of -z, then of headings
AHEAD, BEHIND = TOP + 2, TOP + 2 + HEADINGS
# The previous frame's label that leads among the cells, and by how many votes (Boyer and Moore).
PAST, LEAD = BEHIND + HEADINGS, BEHIND + HEADINGS + 1
COLUMNS = LEAD + 1

_GREY, _GREY_PER_LIGHTNESS = 6, 0.2  # the chroma below which a colour has no hue
_DARK, _LIGHT = 35, 65  # the lightnesses that part the three greys
_NOWHERE = -1e3  # the reach of a region with no cells
_COSINES = np.cos(np.arange(HEADINGS) * np.pi / HEADINGS)
_SINES = np.sin(np.arange(HEADINGS) * np.pi / HEADINGS)


def measure_regions(
    cells: Cells,
    upright: np.ndarray,
    sheets: np.ndarray,
    past: np.ndarray,
    regions: np.ndarray,
    count: int,
) -> np.ndarray:
    """A count x COLUMNS table, given each cell's previous label, or NONE, and its region."""
    table = np.empty((count, COLUMNS))
    _measure(cells, upright, sheets, past, regions, table)
    return table


@kernel
def merge_regions(table: np.ndarray, merged: np.ndarray, result: np.ndarray) -> None:
    """Fill the table in which each region r has become part of `merged[r]`."""
    _clear(result)
    for region in range(len(table)):
        absorb(result, signed(merged[region]), table, region)


@inline
def mean(table: np.ndarray, row: int, column: int) -> Vector:
    """The mean over a region's cells of three neighbouring columns."""
    return scaled(vector(table, row, column), 1 / max(table[row, COUNT], 1))


@inline
def color_scatter(table: np.ndarray, region: int) -> float:
    """The root mean square distance of a region's colours from their mean."""
    color, squares = mean(table, region, COLOR), mean(table, region, COLOR_SQUARES)
    return math.sqrt(abs(squares[0] + squares[1] + squares[2] - dot(color, color)))


@inline
def span(table: np.ndarray, region: int, heading: int) -> float:
    """A region's width along a heading, in metres."""
    return max(table[region, AHEAD + heading] + table[region, BEHIND + heading], 0)


@inline
def extent(table: np.ndarray, region: int) -> tuple[float, float, float]:
    """A region's least and greatest width, and its height."""
    narrowest, widest = np.inf, 0.0
    for heading in range(HEADINGS):
        width = span(table, region, heading)
        narrowest, widest = min(narrowest, width), max(widest, width)
    return narrowest, widest, max(table[region, TOP] + table[region, UNDERSIDE], 0)


@inline
def clearance(table: np.ndarray, a: int, b: int) -> float:
    """The widest gap between two regions, seen from above. It is negative if they overlap."""
    widest = -np.inf
    for side in range(2 * HEADINGS):
        opposite = (side + HEADINGS) % (2 * HEADINGS)
        widest = max(widest, -table[b, AHEAD + opposite] - table[a, AHEAD + side])
    return widest


@inline
def cell_width(table: np.ndarray, region: int) -> float:
    """The mean width of a region's cells in metres, never 0."""
    return table[region, WIDTH] / max(table[region, COUNT], 1) + 1e-9


@inline
def camera_centre(table: np.ndarray, region: int, upright: np.ndarray) -> Vector:
    """A region's centroid in the optical frame."""
    x, y, z = mean(table, region, POINT)
    level = plus(scaled(vector(upright, 0, 0), x), scaled(vector(upright, 1, 0), y))
    return plus(level, scaled(vector(upright, 2, 0), z - upright[2, 3]))


@kernel
def absorb(table: np.ndarray, row: int, other_table: np.ndarray, other_row: int) -> None:
    """Add one region to another."""
    for column in range(TOP):
        table[row, column] += other_table[other_row, column]
    for column in range(TOP, PAST):
        table[row, column] = max(table[row, column], other_table[other_row, column])
    _vote(table, row, other_table[other_row, PAST], other_table[other_row, LEAD])


@inline
def _vote(table: np.ndarray, row: int, label: float, votes: float) -> None:
    lead = table[row, LEAD] + (votes if label == table[row, PAST] else -votes)
    table[row, PAST], table[row, LEAD] = label if lead < 0 else table[row, PAST], abs(lead)


@kernel
def _clear(table: np.ndarray) -> None:
    for row in range(len(table)):
        for column in range(COLUMNS):
            table[row, column] = _NOWHERE if TOP <= column < PAST else 0


@inline
def _faces_nothing(cells: Cells, cell: int) -> bool:
    """Whether a cell is at the image's edge, or beside a hole too wide to fill."""
    columns, donors = cells.columns, cells.donors
    column = unsigned(cell) % unsigned(columns)
    if not (columns <= cell < len(donors) - columns and 0 < column < columns - 1):
        return True
    least = min(donors[cell - 1], donors[cell + 1], donors[cell - columns], donors[cell + columns])
    return least == NONE


@stage
def _measure(
    cells: Cells,
    upright: np.ndarray,
    sheets: np.ndarray,
    past: np.ndarray,
    regions: np.ndarray,
    table: np.ndarray,
) -> None:
    _clear(table)
    for cell in range(len(regions)):
        if regions[cell] != NONE and _faces_nothing(cells, cell):
            table[regions[cell], AT_EDGE if is_marginal(cells, cell) else AT_VOID] += 1
        if cells.points[cell, 2] == 0:
            continue
        row, color = regions[cell], vector(cells.colors, cell, 0)
        x, y, z = rotated(vector(cells.points, cell, 0), upright)
        x, y, z = np.float64(x), np.float64(y), np.float64(z + upright[2, 3])
        nx, ny, nz = rotated(vector(cells.normals, cell, 0), upright)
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
        _vote(table, row, np.float64(past[cell]), 1.0 * (past[cell] != NONE))
        table[row, TOP] = max(table[row, TOP], z)
        table[row, UNDERSIDE] = max(table[row, UNDERSIDE], -z)
        for heading in range(HEADINGS):
            reach = x * _COSINES[heading] + y * _SINES[heading]
            table[row, AHEAD + heading] = max(table[row, AHEAD + heading], reach)
            table[row, BEHIND + heading] = max(table[row, BEHIND + heading], -reach)


@inline
def _hue(color: Vector) -> int:
    lightness, u, v = color
    if math.sqrt(u * u + v * v) < _GREY + _GREY_PER_LIGHTNESS * lightness:
        return (lightness > _DARK) + (lightness > _LIGHT)
    # Octants of the (u, v) plane; the last two, both purple, share a bin.
    return 3 + min(4 * (v < 0) + 2 * (u < 0) + (abs(u) > abs(v)), 6)
