"""The numbers from which the networks judge whether a border parts two objects.

Local cues tell of the border itself. Shape cues ask whether its two regions together would make a
better box, cylinder or bowl than each does alone.
"""

import math

import numpy as np

import rgbd_segmentation.gmm.realtime.borders as edge
import rgbd_segmentation.gmm.realtime.regions as area
import rgbd_segmentation.gmm.realtime.shapes as shape
from rgbd_segmentation.compiler.decorators import inline, kernel, stage
from rgbd_segmentation.geometry.vectors import add_to, dot, length, minus, scaled, unit, vector
from rgbd_segmentation.gmm.casts import signed
from rgbd_segmentation.gmm.realtime.borders import Borders, clip
from rgbd_segmentation.gmm.realtime.regions import absorb, mean
from rgbd_segmentation.gmm.realtime.shapes import describe, describe_all

LOCAL_CUES, ALL_CUES = 36, 96

# Past these limits, more of a cue tells nothing new.
_MANY_CELLS, _LONG_BORDER, _MANY_BRIDGES = 1500, 200, 100
_FAR_OFF, _HIGH = 20, 10  # cell widths
_FAR_APART = 0.3  # metres
_FLUSH = 0.008  # metres between the sides of two regions that count as in line


def border_cues(
    table: np.ndarray, borders: Borders, upright: np.ndarray, support_count: int, cue_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each border's ends, with the support or else the larger region first, and cues x E values."""
    pairs = np.empty_like(borders.ends)
    cues = np.zeros((len(pairs), cue_count), np.float32)
    _local_cues(table, borders, upright, support_count, pairs, cues)
    if cue_count > LOCAL_CUES:
        shapes = np.zeros((len(table) + 1, shape.COLUMNS))
        describe_all(table, borders, support_count, shapes)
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
def put_cues(cues: np.ndarray, row: int, start: int, values: tuple) -> int:
    """Put a tuple of vectors in a row of zeros, and return the next free column."""
    for index in range(len(values)):
        add_to(cues, row, start + 3 * index, values[index])
    return start + 3 * len(values)


@stage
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
        for column in range(edge.LENGTH + 1, edge.NORMALS):  # means along the border
            cues[row, column] = sums[row, column] * share
        cues[row, edge.LENGTH] = min(sums[row, edge.LENGTH], _LONG_BORDER)

        count_a, count_b = table[a, area.COUNT], table[b, area.COUNT]
        width = area.cell_width(table, b)
        normal_a, normal_b = mean(table, a, area.NORMAL), mean(table, b, area.NORMAL)
        offset = scaled(minus(mean(table, b, area.POINT), mean(table, a, area.POINT)), 1 / width)
        over_a, over_b = dot(unit(normal_a), offset), -dot(unit(normal_b), offset)
        turn = scaled(vector(sums, row, edge.TURN), share)
        bend = dot(turn, unit(vector(sums, row, edge.ACROSS)))
        facing = share * dot(vector(upright, 2, 0), vector(sums, row, edge.NORMALS))
        height = clip(mean(table, b, area.POINT)[2] / width, _HIGH)
        recolor = length(minus(mean(table, a, area.COLOR), mean(table, b, area.COLOR)))
        values = (
            scaled(vector(sums, row, edge.SIDES), sign * share),
            (1.0 * (a < support_count), min(count_a, _MANY_CELLS), min(count_b, _MANY_CELLS)),
            (clip(over_a, _FAR_OFF), clip(over_b, _FAR_OFF), dot(normal_a, normal_b)),
            (length(normal_a), length(normal_b), height),
            (bend, length(turn), facing),
            (normal_a[2], normal_b[2], recolor),
        )
        put_cues(cues, row, edge.NORMALS, values)


@inline
def _near(metres: float) -> float:
    return clip(metres, _FAR_APART)


@stage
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
        describe(union, signed(0), shapes, both)
        start = LOCAL_CUES
        for region in (a, b, both):
            roundness = vector(shapes, region, shape.ROUNDNESS)
            size = vector(shapes, region, shape.EXTENT)
            form = vector(shapes, region, shape.FORM)
            start = put_cues(cues, row, start, (roundness, size, form))
        for region in (a, b):
            outline, rise, contact = vector(shapes, region, shape.OUTLINE)
            rim = scaled((1.0 * sums[row, edge.LENGTH], rise, contact), 1 / max(outline, 1))
            fill = shapes[region, shape.FOOTPRINT] / shapes[both, shape.FOOTPRINT]
            place = area.color_scatter(table, region), fill, _near(table[region, area.UNDERSIDE])
            start = put_cues(cues, row, start, (rim, place))
        count, gap, recolor = vector(sums, row, edge.BRIDGES)
        share = 1 / max(count, 1.0)
        bridges = 1.0 * min(count, _MANY_BRIDGES), share * gap, share * recolor
        fit = scaled(vector(sums, row, edge.BRIDGE_FIT), share)
        start = put_cues(cues, row, start, (bridges, fit))
        put_cues(cues, row, start, _comparison(table, shapes, a, b))


@inline
def _comparison(table: np.ndarray, shapes: np.ndarray, a: int, b: int) -> tuple:
    """How two regions differ in colour, axis and reach."""
    count_a, count_b = max(table[a, area.COUNT], 1), max(table[b, area.COUNT], 1)
    shared = likeness = 0.0
    for hue in range(area.HUE, area.HUE + area.HUES):
        shared += min(table[a, hue] / count_a, table[b, hue] / count_b)
        likeness += table[a, hue] / count_a * table[b, hue] / count_b
    recolor = minus(mean(table, a, area.COLOR), mean(table, b, area.COLOR))
    overhang, underhang, flush = -np.inf, -np.inf, 0.0
    for side in range(2 * area.HEADINGS):
        beyond = table[b, area.AHEAD + side] - table[a, area.AHEAD + side]
        overhang, underhang = max(overhang, beyond), max(underhang, -beyond)
        flush += abs(beyond) < _FLUSH
    dx, dy, radii = minus(vector(shapes, a, shape.AXIS), vector(shapes, b, shape.AXIS))
    mx, my, _ = minus(vector(shapes, len(table), shape.AXIS), vector(shapes, a, shape.AXIS))
    top_a, top_b = table[a, area.TOP], table[b, area.TOP]
    over, under = top_a + table[b, area.UNDERSIDE], top_b + table[a, area.UNDERSIDE]
    return (
        (shared, likeness, math.hypot(recolor[1], recolor[2])),
        (_near(area.clearance(table, a, b)), _near(overhang), _near(underhang)),
        (_near(math.hypot(dx, dy)), _near(abs(radii)), _near(math.hypot(mx, my))),
        (_near(top_a - top_b), _near(over), _near(under)),
        (flush, _near(abs(top_a - top_b)), abs(recolor[0])),
    )
