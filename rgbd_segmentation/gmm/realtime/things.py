"""Which regions are objects, and which are furniture, backdrop or noise."""

import math

import numpy as np

import rgbd_segmentation.gmm.realtime.borders as edge
import rgbd_segmentation.gmm.realtime.regions as area
from rgbd_segmentation.compiler.decorators import inline, kernel, stage
from rgbd_segmentation.geometry.vectors import add_to, length, minus, scaled, vector
from rgbd_segmentation.gmm.casts import signed
from rgbd_segmentation.gmm.network import Network
from rgbd_segmentation.gmm.realtime.borders import clip
from rgbd_segmentation.gmm.realtime.cues import put_cues, squashed
from rgbd_segmentation.gmm.realtime.layout import Layout, Partition
from rgbd_segmentation.gmm.realtime.regions import extent, mean

FEWEST_CELLS = 8
_GLIMPSE = 60  # cells; less of something that the image's edge cuts off does not show what it is
_SMALL, _DOUBT = 20, 0.5  # each cell short of this many asks for this much more in log-odds
_LARGEST = 1.0  # metres along any side
_FARTHEST = 3.0  # metres; beyond, depth is too rough to show what is one thing
_FAMILIAR = 0.75  # an object of the previous frame may miss each limit by this factor
_INERTIA = 3.0  # log-odds
_LOW = 0.1  # metres above or below the main support, past which height tells nothing
_MANY_CELLS = 2000
_LEG = 0.1  # metres across
_STEEP = 3  # cell widths of depth across a border
_OVERHANG = 0.025  # metres
_LEVEL = 0.8  # the least upward part of a support's mean normal
_CUES = 27

# Sums over a region's outline, three columns to a name, as `_measure_outlines` spells them out.
_OUTLINE, _SEAMS, _CONTACT, _SETTING, _COLUMNS = range(0, 15, 3)


def find_objects(
    regions: Partition, layout: Layout, past_ids: np.ndarray, network: Network
) -> np.ndarray:
    """The regions that are objects. `past_ids` is 0 for each previous label that was none."""
    cues, is_furniture = region_cues(regions, layout)
    table, (ends, sums) = regions.table, regions.borders
    outlines = np.bincount(ends.ravel(), sums[:, edge.LENGTH].repeat(2), len(table))
    # A few cells in single file are the side of something else, seen edge on.
    is_sliver = (table[:, area.COUNT] < _SMALL) & (outlines > 2 * table[:, area.COUNT])
    odds = np.where(is_furniture | is_sliver, np.float32(-np.inf), network(cues))
    chosen = np.empty(len(table), np.int64)
    return chosen[: _choose(table, odds, layout.cells.angle, past_ids, chosen)]


def region_cues(regions: Partition, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Cues x regions, of size, form and setting; and which are supports, or their edges or legs."""
    count, support_count = len(regions.table), len(layout.structure.planes)
    outlines, cues = np.zeros((count, _COLUMNS)), np.zeros((count, _CUES), np.float32)
    is_furniture = np.arange(count) < support_count
    _measure_outlines(regions, support_count, outlines, is_furniture)
    _describe(regions.table, outlines, layout.cells.angle, cues)
    return squashed(cues), is_furniture


@kernel
def _choose(
    table: np.ndarray, odds: np.ndarray, angle: float, past_ids: np.ndarray, chosen: np.ndarray
) -> int:
    count = 0
    for region in range(len(table)):
        cells, lead = table[region, area.COUNT], table[region, area.LEAD]
        was_object = lead > 0 and past_ids[int(table[region, area.PAST])] > 0
        slack = _FAMILIAR if was_object else 1.0
        habit = _INERTIA * lead / max(cells, 1) * (1 if was_object else -1)
        is_likely = odds[region] + habit > _DOUBT * max(_SMALL - cells, 0)
        is_sheet = 2 * table[region, area.SHEET] > cells and odds[region] > -np.inf
        is_near = area.cell_width(table, region) * slack < _FARTHEST * angle
        is_sized = cells >= FEWEST_CELLS * slack and max(extent(table, region)) * slack < _LARGEST
        is_cut_off = table[region, area.AT_EDGE] * slack > math.sqrt(cells)
        is_glimpse = is_cut_off and cells < _GLIMPSE * slack
        if (is_likely or is_sheet) and is_near and is_sized and not is_glimpse:
            chosen[count], count = region, count + 1
    return count


@stage
def _measure_outlines(
    regions: Partition, support_count: int, outlines: np.ndarray, is_furniture: np.ndarray
) -> None:
    table, (ends, sums) = regions.table, regions.borders
    for border in range(len(ends)):
        size, a, b = sums[border, edge.LENGTH], ends[border, 0], ends[border, 1]
        concave, convex, _ = vector(sums, border, edge.BENDS)
        recolor = size * length(minus(mean(table, a, area.COLOR), mean(table, b, area.COLOR)))
        step = sums[border, edge.RISE]
        is_joined = sums[border, edge.LEAST_STEP] < size and abs(step) < _STEEP * size
        for own, other, rise in ((a, b, step), (b, a, -step)):
            add_to(outlines, own, _OUTLINE, (size, size * (rise > size), size * (-rise > size)))
            add_to(outlines, own, _SEAMS, (rise, recolor, size * is_joined))
            if other < support_count:
                add_to(outlines, own, _CONTACT, scaled((size, concave, convex), 1.0 * is_joined))
                is_under = _is_under(table, own, other)
                add_to(outlines, own, _SETTING, (size, recolor, size * is_under))
                is_furniture[own] |= is_under and is_joined
            is_cut_short = table[own, area.AT_EDGE] > 0 or (other < support_count and rise < -size)
            if is_cut_short and extent(table, own)[1] < _LEG:
                for support in range(support_count):
                    is_furniture[own] |= _is_under(table, own, support)


@inline
def _is_under(table: np.ndarray, region: int, support: int) -> bool:
    """Whether a region lies beneath a level support, as a table's leg does."""
    level = mean(table, support, area.POINT)[2]
    return (
        mean(table, region, area.POINT)[2] < level
        and table[region, area.TOP] < level + _OVERHANG / 2
        and mean(table, support, area.NORMAL)[2] > _LEVEL
        and area.clearance(table, signed(support), signed(region)) < _OVERHANG
    )


@kernel
def _describe(table: np.ndarray, outlines: np.ndarray, angle: float, cues: np.ndarray) -> None:
    for region in range(len(table)):
        cells, at_edge = max(table[region, area.COUNT], 1), table[region, area.AT_EDGE]
        at_void = table[region, area.AT_VOID]
        outline = max(outlines[region, _OUTLINE] + at_edge + at_void, 1)
        normal = mean(table, region, area.NORMAL)
        narrowest, widest, tall = extent(table, region)
        depth = area.cell_width(table, region) / angle
        values = (
            scaled(vector(outlines, region, _OUTLINE), 1 / outline),
            scaled(vector(outlines, region, _SEAMS), 1 / outline),
            scaled(vector(outlines, region, _CONTACT), 1 / outline),
            scaled(vector(outlines, region, _SETTING), 1 / outline),
            (min(narrowest, 1), min(widest, 1), min(tall, 1)),
            (min(cells, _MANY_CELLS), outline**2 / cells, min(depth, _FARTHEST)),
            (length(normal), normal[2], area.color_scatter(table, region)),
            (
                clip(table[region, area.TOP], _LOW),
                clip(-table[region, area.UNDERSIDE], _LOW),
                cells * (angle * depth) ** 2,
            ),
            (at_edge / outline, at_void / outline, outline),
        )
        put_cues(cues, region, 0, values)
