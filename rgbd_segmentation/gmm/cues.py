"""The numbers from which the networks judge whether a border parts two objects.

Local cues tell of the border itself. Shape cues ask whether its two regions together would make a
better box, cylinder or bowl than each does alone.
"""

import math

import numpy as np

import rgbd_segmentation.gmm.borders as edge
import rgbd_segmentation.gmm.regions as area
from rgbd_segmentation.gmm.borders import Borders
from rgbd_segmentation.gmm.casts import signed
from rgbd_segmentation.gmm.regions import absorb, mean, span
from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.regions.vectors import (
    add_to,
    dot,
    length,
    minus,
    scaled,
    unit,
    vector,
)

LOCAL_CUES, ALL_CUES = 36, 96

# A region's shape, as `_describe` spells it out.
_AXIS, _ROUNDNESS, _FORM, _EXTENT, _RIM = range(0, 15, 3)
_SHAPE_COLUMNS = 15
_TINY = 1e-9


def border_cues(
    table: np.ndarray, borders: Borders, upright: np.ndarray, support_count: int, cue_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each border's ends, with the support or else the larger region first, and cues x E values."""
    pairs = np.empty_like(borders.ends)
    cues = np.zeros((len(pairs), cue_count), np.float32)
    _local_cues(table, borders, upright, support_count, pairs, cues)
    if cue_count > LOCAL_CUES:
        shapes = np.zeros((len(table) + 1, _SHAPE_COLUMNS))
        _describe_all(table, borders, support_count, shapes)
        _shape_cues(table, borders, pairs, shapes, np.empty((1, area.COLUMNS)), cues)
    return pairs, squashed(cues)


def squashed(rows: np.ndarray) -> np.ndarray:
    """Rows of cues as a network takes them: in columns, and evened out by a signed square root."""
    cues = np.empty(rows.shape[::-1], np.float32)
    _squash(rows, cues)
    return cues


@kernel
def _squash(rows: np.ndarray, cues: np.ndarray) -> None:
    for cue in range(len(cues)):
        line = cues[cue]
        for row in range(len(line)):
            line[row] = rows[row, cue]
        for row in range(len(line)):
            line[row] = math.copysign(math.sqrt(abs(line[row])), line[row])


@inline
def write(cues: np.ndarray, row: int, start: int, values: tuple) -> int:
    """Put a tuple of vectors in a row of zeros, and return the next free column."""
    for index in range(len(values)):
        add_to(cues, row, start + 3 * index, values[index])
    return start + 3 * len(values)


@kernel
def _local_cues(
    table: np.ndarray,
    borders: Borders,
    upright: np.ndarray,
    support_count: int,
    pairs: np.ndarray,
    cues: np.ndarray,
) -> None:
    sums = borders.sums
    for row in range(len(pairs)):
        a, b = borders.ends[row, 0], borders.ends[row, 1]
        is_swapped = a >= support_count and table[b, area.COUNT] > table[a, area.COUNT]
        a, b, sign = (b, a, -1.0) if is_swapped else (a, b, 1.0)
        pairs[row, 0], pairs[row, 1] = a, b
        share = 1 / max(sums[row, edge.LENGTH], 1.0)
        for column in range(1, edge.NORMALS):
            cues[row, column] = sums[row, column] * share
        cues[row, edge.LENGTH] = min(sums[row, edge.LENGTH], 200)

        count_a, count_b = table[a, area.COUNT], table[b, area.COUNT]
        width = table[b, area.WIDTH] / max(count_b, 1) + _TINY
        normal_a, normal_b = mean(table, a, area.NORMAL), mean(table, b, area.NORMAL)
        offset = scaled(minus(mean(table, b, area.POINT), mean(table, a, area.POINT)), 1 / width)
        over_a, over_b = dot(unit(normal_a), offset), -dot(unit(normal_b), offset)
        turn = scaled(vector(sums, row, edge.TURN), share)
        bend = dot(turn, unit(vector(sums, row, edge.ACROSS)))
        facing = share * dot(vector(upright, 2, 0), vector(sums, row, edge.NORMALS))
        height = min(max(mean(table, b, area.POINT)[2] / width, -10), 10)
        recolor = length(minus(mean(table, a, area.COLOR), mean(table, b, area.COLOR)))
        values = (
            scaled(vector(sums, row, edge.SIDES), sign * share),
            (1.0 * (a < support_count), min(count_a, 1500), min(count_b, 1500)),
            (min(max(over_a, -20), 20), min(max(over_b, -20), 20), dot(normal_a, normal_b)),
            (length(normal_a), length(normal_b), height),
            (bend, length(turn), facing),
            (normal_a[2], normal_b[2], recolor),
        )
        write(cues, row, edge.NORMALS, values)


@kernel
def _describe_all(
    table: np.ndarray, borders: Borders, support_count: int, shapes: np.ndarray
) -> None:
    for region in range(len(table)):
        _describe(table, region, shapes, region)
    for row in range(len(borders.ends)):
        a, b = borders.ends[row, 0], borders.ends[row, 1]
        size, rise = borders.sums[row, edge.LENGTH] + 0.0, borders.sums[row, edge.SIDES]
        contact = max(size - borders.sums[row, edge.STEPS + 1], 0) * (a < support_count)
        add_to(shapes, a, _RIM, (size, rise + 0.0, 0.0))
        add_to(shapes, b, _RIM, (size, 0.0 - rise, contact))


@kernel
def _describe(table: np.ndarray, region: int, shapes: np.ndarray, row: int) -> None:
    """Fit a plane, an upright axis and an upright box to a region."""
    count = max(table[region, area.COUNT], 1)
    width = table[region, area.WIDTH] / count + _TINY
    x, y, z = mean(table, region, area.POINT)
    xx, yy, zz = minus(mean(table, region, area.SQUARES), (x * x, y * y, z * z))
    xy, yz, zx = minus(mean(table, region, area.PRODUCTS), (x * y, y * z, z * x))
    normal = mean(table, region, area.NORMAL)
    nx, ny, nz = unit(normal)
    thickness = dot((xx, yy, zz), (nx * nx, ny * ny, nz * nz))
    thickness += 2 * dot((xy, yz, zx), (nx * ny, ny * nz, nz * nx))

    # The point nearest to all the normals' lines, drawn to the centroid where they are parallel.
    sxx, sxy, syy = mean(table, region, area.AXIS_MATRIX)
    mx, my, mm = mean(table, region, area.AXIS_TARGET)
    pull = 0.01
    p, q = my + pull * x, pull * y - mx
    determinant = (syy + pull) * (sxx + pull) - sxy * sxy
    cx, cy = ((sxx + pull) * p + sxy * q) / determinant, (sxy * p + (syy + pull) * q) / determinant
    miss = mm + cx * cx * syy + cy * cy * sxx - 2 * (cx * cy * sxy + cx * my - cy * mx)
    radius = math.sqrt(abs(xx + yy + (x - cx) ** 2 + (y - cy) ** 2))
    outward = table[region, area.OUTWARD] / count - cx * normal[0] - cy * normal[1]

    footprint, narrowest, widest = np.inf, np.inf, 0.0
    for heading in range(area.HEADINGS):
        width_along = span(table, region, heading)
        crosswise = span(table, region, (heading + area.HEADINGS // 2) % area.HEADINGS)
        footprint = min(footprint, (width_along + width) * (crosswise + width))
        narrowest, widest = min(narrowest, width_along), max(widest, width_along)
    tall = table[region, area.TOP] + table[region, area.UNDERSIDE]
    for column in range(_RIM):
        shapes[row, column] = 0
    add_to(shapes, row, _AXIS, (cx, cy, radius))
    miss = math.sqrt(abs(miss) / (sxx + syy + pull)) / width
    add_to(shapes, row, _ROUNDNESS, (min(miss, 20), outward / (radius + width), sxx + syy))
    filled = count * width**2 / (footprint + (widest + width) * abs(tall))
    add_to(shapes, row, _FORM, (min(math.sqrt(abs(thickness)) / width, 20), filled, footprint))
    add_to(shapes, row, _EXTENT, (min(narrowest, 0.6), min(widest, 0.6), min(tall, 0.6)))


@inline
def _near(metres: float) -> float:
    return min(max(metres, -0.3), 0.3)


@kernel
def _shape_cues(
    table: np.ndarray,
    borders: Borders,
    pairs: np.ndarray,
    shapes: np.ndarray,
    union: np.ndarray,
    cues: np.ndarray,
) -> None:
    both, sums = len(table), borders.sums
    for row in range(len(pairs)):
        a, b = signed(pairs[row, 0]), signed(pairs[row, 1])
        for column in range(area.COLUMNS):
            union[0, column] = table[a, column]
        absorb(union, signed(0), table, b)
        _describe(union, signed(0), shapes, both)
        start = LOCAL_CUES
        for region in (a, b, both):
            form = (
                shapes[region, _FORM],
                shapes[region, _FORM + 1],
                min(shapes[region, _AXIS + 2], 0.3),
            )
            own = vector(shapes, region, _ROUNDNESS), vector(shapes, region, _EXTENT), form
            start = write(cues, row, start, own)
        for region in (a, b):
            rim = scaled(
                (1.0 * sums[row, edge.LENGTH], shapes[region, _RIM + 1], shapes[region, _RIM + 2]),
                1 / max(shapes[region, _RIM], 1),
            )
            fill = shapes[region, _FORM + 2] / shapes[both, _FORM + 2]
            place = area.color_scatter(table, region), fill, _near(table[region, area.UNDERSIDE])
            start = write(cues, row, start, (rim, place))
        share = 1 / max(sums[row, edge.BRIDGES], 1.0)
        bridges = (
            1.0 * min(sums[row, edge.BRIDGES], 100),
            share * sums[row, edge.BRIDGES + 1],
            share * sums[row, edge.BRIDGES + 2],
        )
        start = write(
            cues, row, start, (bridges, scaled(vector(sums, row, edge.BRIDGE_FIT), share))
        )
        write(cues, row, start, _comparison(table, shapes, a, b))


@inline
def _comparison(table: np.ndarray, shapes: np.ndarray, a: int, b: int) -> tuple:
    """How two regions differ in colour, axis and reach."""
    count_a, count_b = max(table[a, area.COUNT], 1), max(table[b, area.COUNT], 1)
    shared = likeness = 0.0
    for hue in range(area.HUE, area.HUE + area.HUES):
        shared += min(table[a, hue] / count_a, table[b, hue] / count_b)
        likeness += table[a, hue] / count_a * table[b, hue] / count_b
    recolor = minus(mean(table, a, area.COLOR), mean(table, b, area.COLOR))
    clearance, overhang, underhang, flush = -np.inf, -np.inf, -np.inf, 0.0
    for side in range(2 * area.HEADINGS):
        opposite = area.AHEAD + (side + area.HEADINGS) % (2 * area.HEADINGS)
        beyond = table[b, area.AHEAD + side] - table[a, area.AHEAD + side]
        clearance = max(clearance, -table[b, opposite] - table[a, area.AHEAD + side])
        overhang, underhang = max(overhang, beyond), max(underhang, -beyond)
        flush += abs(beyond) < 0.008
    dx, dy, radii = minus(vector(shapes, a, _AXIS), vector(shapes, b, _AXIS))
    mx, my, _ = minus(vector(shapes, len(table), _AXIS), vector(shapes, a, _AXIS))
    top_a, top_b = table[a, area.TOP], table[b, area.TOP]
    over, under = top_a + table[b, area.UNDERSIDE], top_b + table[a, area.UNDERSIDE]
    return (
        (shared, likeness, math.hypot(recolor[1], recolor[2])),
        (_near(clearance), _near(overhang), _near(underhang)),
        (_near(math.hypot(dx, dy)), _near(abs(radii)), _near(math.hypot(mx, my))),
        (_near(top_a - top_b), _near(over), _near(under)),
        (flush, _near(abs(top_a - top_b)), abs(recolor[0])),
    )
