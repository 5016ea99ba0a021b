"""A plane, an upright axis and an upright box, fitted to each region from its sums alone."""

import math

import numpy as np

import rgbd_segmentation.gmm.realtime.borders as edge
import rgbd_segmentation.gmm.realtime.regions as area
from rgbd_segmentation.compiler.decorators import inline, kernel, stage
from rgbd_segmentation.geometry.vectors import Vector, add_to, dot, minus, unit
from rgbd_segmentation.gmm.realtime.borders import Borders
from rgbd_segmentation.gmm.realtime.regions import extent, mean, span

AXIS = 0  # its x and y, and the region's distance from it
ROUNDNESS = 3  # by how much the normals miss the axis; how outward they point; how sideways
EXTENT = 6  # least and greatest width, and height
FORM = 9  # thickness about the plane; the share of the box that is filled; the radius
FOOTPRINT = 12
OUTLINE = 13  # length; summed step to the neighbours; length on a support
COLUMNS = 16

_ROUGHEST = 20  # cell widths
_LONGEST = 0.6  # metres
_PULL = 0.01  # of the axis towards the centroid, which decides where the normals are parallel


@stage
def describe_all(
    table: np.ndarray, borders: Borders, support_count: int, shapes: np.ndarray
) -> None:
    """Fill a row of `shapes`, all zeros so far, for each region."""
    for region in range(len(table)):
        describe(table, region, shapes, region)
    for row in range(len(borders.ends)):
        a, b = borders.ends[row, 0], borders.ends[row, 1]
        size = np.float64(borders.sums[row, edge.LENGTH])
        rise = np.float64(borders.sums[row, edge.RISE])
        contact = max(size - borders.sums[row, edge.LEAST_STEP], 0) * (a < support_count)
        add_to(shapes, a, OUTLINE, (size, rise, 0.0))
        add_to(shapes, b, OUTLINE, (size, -rise, contact))


@kernel
def describe(table: np.ndarray, region: int, shapes: np.ndarray, row: int) -> None:
    """Fill a row of `shapes` up to OUTLINE."""
    count, width = max(table[region, area.COUNT], 1), area.cell_width(table, region)
    x, y, z = mean(table, region, area.POINT)
    squares = minus(mean(table, region, area.SQUARES), (x * x, y * y, z * z))
    products = minus(mean(table, region, area.PRODUCTS), (x * y, y * z, z * x))
    normal = mean(table, region, area.NORMAL)
    nx, ny, nz = unit(normal)
    variance = dot(squares, (nx * nx, ny * ny, nz * nz))
    variance += 2 * dot(products, (nx * ny, ny * nz, nz * nx))
    thickness = min(math.sqrt(abs(variance)) / width, _ROUGHEST)

    axis_x, axis_y, miss = _axis(table, region, x, y)
    radius = math.sqrt(abs(squares[0] + squares[1] + (x - axis_x) ** 2 + (y - axis_y) ** 2))
    outward = table[region, area.OUTWARD] / count - axis_x * normal[0] - axis_y * normal[1]
    sideways = dot(mean(table, region, area.AXIS_MATRIX), (1.0, 0.0, 1.0))

    narrowest, widest, tall = extent(table, region)
    footprint = _footprint(table, region, width)
    filled = count * width**2 / (footprint + (widest + width) * tall)

    for column in range(OUTLINE):
        shapes[row, column] = 0
    add_to(shapes, row, AXIS, (axis_x, axis_y, radius))
    add_to(
        shapes, row, ROUNDNESS, (min(miss / width, _ROUGHEST), outward / (radius + width), sideways)
    )
    add_to(
        shapes, row, EXTENT, (min(narrowest, _LONGEST), min(widest, _LONGEST), min(tall, _LONGEST))
    )
    add_to(shapes, row, FORM, (thickness, filled, min(radius, _LONGEST / 2)))
    shapes[row, FOOTPRINT] = footprint


@inline
def _axis(table: np.ndarray, region: int, x: float, y: float) -> Vector:
    """The point nearest to the lines of all the normals, seen from above, and how far they miss it.

    A cup's inside and outside share it, though they do not touch in the image.
    """
    xx, xy, yy = mean(table, region, area.AXIS_MATRIX)
    mx, my, mm = mean(table, region, area.AXIS_TARGET)
    p, q = my + _PULL * x, _PULL * y - mx
    determinant = (yy + _PULL) * (xx + _PULL) - xy * xy
    a, b = ((xx + _PULL) * p + xy * q) / determinant, (xy * p + (yy + _PULL) * q) / determinant
    residual = mm + a * a * yy + b * b * xx - 2 * (a * b * xy + a * my - b * mx)
    return a, b, math.sqrt(abs(residual) / (xx + yy + _PULL))


@inline
def _footprint(table: np.ndarray, region: int, margin: float) -> float:
    """The area of the least rectangle around a region, among the headings."""
    least = np.inf
    for heading in range(area.HEADINGS // 2):
        along = span(table, region, heading)
        crosswise = span(table, region, heading + area.HEADINGS // 2)
        least = min(least, (along + margin) * (crosswise + margin))
    return least
