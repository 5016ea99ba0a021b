"""What is known of each border between two regions: sums over the pairs of cells that cross it.

Lengths are in cell widths, so that they mean the same at any distance.
"""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel, stage
from rgbd_segmentation.geometry.vectors import (
    add_to,
    dot,
    length,
    minus,
    plus,
    scaled,
    unit,
    vector,
)
from rgbd_segmentation.gmm.casts import ONE, ZERO, single
from rgbd_segmentation.gmm.cleanup import JUMP
from rgbd_segmentation.gmm.realtime.cells import Cells
from rgbd_segmentation.regions.disjoint_sets import NONE

# Each name starts three columns, which `_add_crossing` and `_add_bridge` spell out.
LENGTH, PLANES, STEPS, BENDS, KINKS, COLORS = range(0, 18, 3)
NORMALS, MIDDLE, BRIDGES, BRIDGE_FIT = range(18, 30, 3)
# From here on, a sum changes sign when the border's ends are swapped.
SIDES, ACROSS, TURN = 30, 33, 36
COLUMNS = 39
LEAST_STEP = STEPS + 1  # off the surface of whichever side continues better
RISE = SIDES  # in depth, from the first region to the second

_LONGEST_BRIDGE = 30  # cells
_RUNS_BRIDGED = 4
_FAR, _STEEP = single(8), single(3)  # cell widths, past which more tells nothing new


class Borders(NamedTuple):
    """E borders. No two have the same ends."""

    ends: np.ndarray  # Ex2 int32 regions, the lower first
    sums: np.ndarray  # E x COLUMNS float32


class _Ledger(NamedTuple):
    """Borders under construction, with a hash table from their ends to their rows."""

    ends: np.ndarray
    sums: np.ndarray
    slots: np.ndarray  # a power of two, and one more that counts the rows

    @classmethod
    def with_room(cls, rows: int) -> "_Ledger":
        slots = np.zeros((2 << rows.bit_length()) + 1, np.int32)
        return cls(np.empty((rows, 2), np.int32), np.empty((rows, COLUMNS), np.float32), slots)

    def borders(self) -> Borders:
        return Borders(self.ends[: self.slots[-1]], self.sums[: self.slots[-1]])


def measure_borders(cells: Cells, planes: np.ndarray, regions: np.ndarray) -> Borders:
    """The borders between neighbouring cells' regions. `planes` holds each cell's, or NONE."""
    changes = sum(
        np.count_nonzero(regions[step:] != regions[:-step]) for step in (1, cells.columns)
    )
    ledger = _Ledger.with_room(int(changes))
    _measure(cells, planes, regions, ledger)
    return ledger.borders()


def merge_borders(borders: Borders, merged: np.ndarray) -> Borders:
    """The borders after each region r has become part of `merged[r]`."""
    ledger = _Ledger.with_room(len(borders.ends))
    _merge(borders, merged, ledger)
    return ledger.borders()


def with_bridges(
    borders: Borders, cells: Cells, regions: np.ndarray, count: int, support_count: int
) -> Borders:
    """Also link regions that face each other behind something nearer, as a hidden object does."""
    ledger = _Ledger.with_room(len(borders.ends) + 4 * _RUNS_BRIDGED * count)
    _merge(borders, np.arange(count, dtype=np.int32), ledger)
    runs = np.empty((max(cells.columns, len(regions) // cells.columns), 2), np.int32)
    _bridge(cells, regions, support_count, runs, ledger)
    return ledger.borders()


@kernel
def _row(ledger: _Ledger, a: int, b: int) -> int:
    """The row of the border between two regions, opened if new; NONE if there is no room."""
    ends, sums, slots = ledger
    low, high, mask = min(a, b), max(a, b), len(slots) - 2
    slot = (low * 40503 + high * 7) & mask
    while slots[slot] > 0:
        if ends[slots[slot] - 1, 0] == low and ends[slots[slot] - 1, 1] == high:
            return slots[slot] - 1
        slot = (slot + 1) & mask
    row = slots[-1]
    if row == len(ends):
        return NONE
    slots[slot] = slots[-1] = row + 1
    ends[row, 0], ends[row, 1] = low, high
    for column in range(COLUMNS):
        sums[row, column] = 0
    return row


@stage
def _merge(borders: Borders, merged: np.ndarray, ledger: _Ledger) -> None:
    for old in range(len(borders.ends)):
        a, b = merged[borders.ends[old, 0]], merged[borders.ends[old, 1]]
        if a != b:
            source, target = borders.sums[old], ledger.sums[_row(ledger, a, b)]
            for column in range(COLUMNS):
                target[column] += source[column] if column < SIDES or a < b else -source[column]


@stage
def _measure(cells: Cells, planes: np.ndarray, regions: np.ndarray, ledger: _Ledger) -> None:
    columns = cells.columns
    rows = len(regions) // columns
    for row in range(rows):
        for column in range(columns):
            a = row * columns + column
            for stride, place, size in ((1, column, columns), (columns, row, rows)):
                b = a + stride
                if place + 1 == size or regions[a] == regions[b]:
                    continue
                if regions[a] != NONE and regions[b] != NONE:
                    line = (a - stride * (place > 0), a, b, b + stride * (place + 2 < size))
                    line = line if regions[a] < regions[b] else (line[3], b, a, line[0])
                    border = _row(ledger, regions[a], regions[b])
                    _add_crossing(cells, planes, line, ledger.sums, border)


@inline
def clip(value: float, limit: float) -> float:
    """The nearest value between -limit and limit."""
    return min(max(value, -limit), limit)


@inline
def _stand_ins(cells: Cells, edge: int, inner: int) -> tuple[int, int]:
    """The measured cells for one at a border and the next inward, unless that lies past a jump."""
    edge, inner = cells.donors[edge], cells.donors[inner]
    z = cells.points[edge, 2]
    is_joined = inner != NONE and abs(cells.points[inner, 2] - z) < JUMP * z
    return edge, inner if is_joined else edge


@inline
def _add_crossing(
    cells: Cells, planes: np.ndarray, line: tuple[int, int, int, int], sums: np.ndarray, row: int
) -> None:
    """Add four cells in a line, two on either side. Positive bends and kinks are concave."""
    a, in_a = _stand_ins(cells, line[1], line[0])
    b, in_b = _stand_ins(cells, line[2], line[3])
    points, normals, colors = cells.points, cells.normals, cells.colors
    per_width = ONE / (single(cells.angle) * min(points[a, 2], points[b, 2]))
    rise = (points[b, 2] - points[a, 2]) * per_width
    is_filled = single((a != line[1]) | (b != line[2]))
    add_to(sums, row, LENGTH, (ONE, is_filled, min(abs(rise), _FAR)))

    is_flat, is_same = (planes[in_a] != NONE) & (planes[in_b] != NONE), planes[in_a] == planes[in_b]
    normal_a, normal_b = vector(normals, in_a, 0), vector(normals, in_b, 0)
    turn = minus(normal_a, normal_b)
    same_plane, two_planes = single(is_flat & is_same), single(is_flat & ~is_same)
    add_to(sums, row, PLANES, (same_plane, two_planes, length(turn)))

    gap = scaled(minus(vector(points, b, 0), vector(points, a, 0)), per_width)
    over_a, over_b = clip(dot(normal_a, gap), _STEEP), clip(-dot(normal_b, gap), _STEEP)
    nearest, farthest = min(abs(over_a), abs(over_b)), max(abs(over_a), abs(over_b))
    add_to(sums, row, STEPS, (over_a + over_b, nearest, farthest))

    across = unit(minus(vector(points, in_b, 0), vector(points, in_a, 0)))
    bend = dot(turn, across)
    near_bend = dot(minus(vector(normals, a, 0), vector(normals, b, 0)), across)
    add_to(sums, row, BENDS, (max(bend, ZERO), max(-bend, ZERO), near_bend))

    kink_a = clip((points[a, 2] - points[in_a, 2]) * per_width - rise, _STEEP)
    kink_b = clip(rise - (points[in_b, 2] - points[b, 2]) * per_width, _STEEP)
    add_to(sums, row, KINKS, (kink_a + kink_b, max(kink_a, kink_b), abs(kink_a - kink_b)))

    shift = minus(vector(cells.modes, in_a, 0), vector(cells.modes, in_b, 0))
    seam = min(colors[in_a, 0], colors[in_b, 0]) - min(colors[a, 0], colors[b, 0])
    add_to(sums, row, COLORS, (abs(shift[0]), length((ZERO, shift[1], shift[2])), seam))

    add_to(sums, row, NORMALS, plus(normal_a, normal_b))
    add_to(sums, row, MIDDLE, vector(points, a if rise > 0 else b, 0))
    add_to(sums, row, SIDES, (clip(rise, _FAR), over_a - over_b, kink_a - kink_b))
    add_to(sums, row, ACROSS, across)
    add_to(sums, row, TURN, turn)


@stage
def _bridge(
    cells: Cells, regions: np.ndarray, support_count: int, runs: np.ndarray, ledger: _Ledger
) -> None:
    columns = cells.columns
    rows = len(regions) // columns
    for line in range(rows + columns):
        is_row = line < rows
        start, stride = (line * columns, 1) if is_row else (line - rows, columns)
        count = 0
        for cell in range(start, start + stride * (columns if is_row else rows), stride):
            if cells.points[cell, 2] > 0:
                if count == 0 or regions[cell] != regions[runs[count - 1, 0]]:
                    runs[count, 0] = cell
                    count += 1
                runs[count - 1, 1] = cell
        for first in range(count):
            for last in range(first + 1, min(first + _RUNS_BRIDGED + 2, count)):
                a = max(runs[first, 1] - stride, runs[first, 0])
                b = min(runs[last, 0] + stride, runs[last, 1])
                if min(regions[a], regions[b]) < support_count or b - a > _LONGEST_BRIDGE * stride:
                    break
                is_apart = runs[last, 0] - runs[first, 1] > stride and regions[a] != regions[b]
                if is_apart and _is_hidden(cells.points, a, b, runs[first + 1 : last]):
                    _add_bridge(cells, regions, a, b, ledger)


@inline
def _is_hidden(points: np.ndarray, a: int, b: int, between: np.ndarray) -> bool:
    """Whether all the runs between two cells lie in front of the line that joins them."""
    if points[a, 2] == 0 or points[b, 2] == 0:
        return False
    for run in range(len(between)):
        clearance = 0.0
        for cell in between[run]:
            share = (cell - a) / (b - a)
            clearance += 1 - points[cell, 2] * ((1 - share) / points[a, 2] + share / points[b, 2])
        if clearance < -JUMP / 3:
            return False
    return True


@inline
def _add_bridge(cells: Cells, regions: np.ndarray, a: int, b: int, ledger: _Ledger) -> None:
    row = _row(ledger, regions[a], regions[b])
    if row != NONE:
        per_width = ONE / (single(cells.angle) * cells.points[a, 2])
        gap = scaled(minus(vector(cells.points, b, 0), vector(cells.points, a, 0)), per_width)
        normal_a, normal_b = vector(cells.normals, a, 0), vector(cells.normals, b, 0)
        turn = minus(normal_a, normal_b)
        recolor = length(minus(vector(cells.modes, a, 0), vector(cells.modes, b, 0)))
        add_to(ledger.sums, row, BRIDGES, (ONE, length(gap), recolor))
        offset = min(abs(dot(unit(plus(normal_a, normal_b)), gap)), _FAR)
        add_to(ledger.sums, row, BRIDGE_FIT, (offset, length(turn), dot(turn, unit(gap))))
