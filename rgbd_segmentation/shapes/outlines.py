"""A plane's outline and holes, as polygons that lie in the plane.

Borders are walked along the sides of pixels, so that they cost their length and never touch.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.geometry.polygons import RING, simplify
from rgbd_segmentation.geometry.vectors import (
    Vector,
    as_vector,
    cross,
    dot,
    minus,
    plus,
    scaled,
    store,
)
from rgbd_segmentation.regions.runs import columns
from rgbd_segmentation.shapes.clouds import RegionPixels

_TOLERANCE = 2.5  # pixels, at a width of 640 or less
_MIN_HOLE = 10  # squares of the tolerance
_SAMPLES = 300
_GRAZING = 0.01  # the least cosine between a ray and a normal
_U, _V, _ROW, _COLUMN = range(4)  # of a side: its middle, and the pixel inside it
_PLANE = np.dtype(
    [
        ("label", np.int64),
        ("first_run", np.int64),
        ("end_run", np.int64),
        ("normal", np.float64, 3),
        ("offset", np.float64),
        ("area", np.float64),
    ]
)


class Border(NamedTuple):
    """Nx3 points in a plane, and the square metres inside them."""

    outline: np.ndarray
    holes: list[np.ndarray]
    samples: np.ndarray  # along the outline before it was simplified
    area: float


class _Sight(NamedTuple):
    """What turns a side into a point."""

    depth: np.ndarray  # metres
    rays: np.ndarray
    fx: float
    fy: float
    farthest: float  # metres


class Borders:
    """Traces all of a frame's planes together, when the first is asked for."""

    def __init__(
        self, pixels: RegionPixels, ids: Sequence[int], normals: np.ndarray, offsets: np.ndarray
    ) -> None:
        self._pixels, self._ids, self._normals, self._offsets = pixels, ids, normals, offsets

    def of(self, label: int) -> Border:
        """The border of the plane with this id."""
        return self._by_id[label]

    @cached_property
    def _by_id(self) -> dict[int, Border]:
        pixels = self._pixels.without_speckle
        planes = np.zeros(len(self._ids), _PLANE)
        planes["label"] = self._ids
        planes["normal"], planes["offset"] = self._normals, self._offsets
        planes["first_run"], planes["end_run"] = np.transpose([*map(pixels.spans.get, self._ids)])
        return dict(zip(self._ids, _trace(pixels, planes), strict=True))


def _trace(pixels: RegionPixels, planes: np.ndarray) -> list[Border]:
    frame, camera, runs = pixels.frame, pixels.frame.camera, pixels.sorted_runs
    farthest = float(frame.farthest * frame.metres_per_unit)
    sight = _Sight(frame.metres, camera.rays, float(camera.fx), float(camera.fy), farthest)
    tolerance = _TOLERANCE * max(camera.width / 640, 1)
    # Each ring repeats its first side, and there are no more rings than runs.
    sides = np.empty((_count_sides(pixels.labels, runs) + len(runs), 4))
    rings, is_walked = np.empty(len(runs), RING), np.zeros(len(runs), bool)
    least_hole = _MIN_HOLE * tolerance**2
    count = _walk_rings(pixels.labels, runs, is_walked, sight, least_hole, planes, sides, rings)
    rings = rings[:count]
    corners = simplify(sides, rings, tolerance)

    points = np.empty((len(corners) + len(planes) * _SAMPLES, 3))
    ends = np.zeros(1 + len(rings) + len(planes), np.int64)
    _place(sides, rings, corners, sight, planes, points, ends[1:])
    parts = (points[start:end] for start, end in pairwise(ends.tolist()))
    winding = 1 if camera.fy > 0 else -1  # A negative fy mirrors the image.
    borders = []
    for count, area in zip(np.bincount(rings["polygon"]), planes["area"].tolist(), strict=True):
        samples = next(parts)
        outline, *holes = (next(parts)[::winding] for _ in range(count))
        borders.append(Border(outline, holes, samples, area))
    return borders


@stage
def _place(
    sides: np.ndarray,
    rings: np.ndarray,
    corners: np.ndarray,
    sight: _Sight,
    planes: np.ndarray,
    points: np.ndarray,
    ends: np.ndarray,
) -> None:
    """Fill `points` with each plane's samples and then its rings' corners, and note each end."""
    count = part = corner = 0
    for index, ring in enumerate(rings):
        plane = planes[ring.polygon]
        if index == 0 or ring.polygon != rings[index - 1].polygon:
            for side in range(ring.first, ring.end, (ring.end - ring.first) // _SAMPLES + 1):
                store(points[count], _on_plane(sides[side], sight, plane))
                count += 1
            ends[part], part = count, part + 1
        while corner < len(corners) and corners[corner] < ring.end:
            store(points[count], _on_plane(sides[corners[corner]], sight, plane))
            count, corner = count + 1, corner + 1
        ends[part], part = count, part + 1


@inline
def _ray_and_step(side: np.ndarray, sight: _Sight) -> tuple[Vector, Vector]:
    """The ray of the pixel inside a side, and the step from that to the side's own."""
    ray = sight.rays[int(side[_ROW]), int(side[_COLUMN])]
    step = (side[_U] - side[_COLUMN]) / sight.fx, (side[_V] - side[_ROW]) / sight.fy, 0.0
    return (np.float64(ray[0]), np.float64(ray[1]), 1.0), step


@inline
def _on_plane(side: np.ndarray, sight: _Sight, plane: np.record) -> Vector:
    ray, normal = plus(*_ray_and_step(side, sight)), as_vector(plane.normal)
    # Half a pixel past a border may be past the plane's horizon.
    point = scaled(ray, 1 / max(dot(ray, normal) / -plane.offset, 0.5 / sight.farthest))
    return minus(point, scaled(normal, dot(point, normal) + plane.offset))


@inline
def _area(sides: np.ndarray, sight: _Sight, plane: np.record) -> float:
    """The signed shoelace sum over a ring's measured points.

    Seen along the normal, a strip of a box's side that was labelled with its top adds nothing.
    """
    total, normal, previous = 0.0, as_vector(plane.normal), (0.0, 0.0, 0.0)
    for side in range(len(sides)):
        ray, step = _ray_and_step(sides[side], sight)
        # From the pixel's middle to its side, along the plane.
        per_facing = 1 / min(dot(ray, normal), -_GRAZING)
        step = minus(step, scaled(ray, dot(step, normal) * per_facing))
        z = np.float64(sight.depth[int(sides[side, _ROW]), int(sides[side, _COLUMN])])
        point = scaled(plus(ray, step), z or -plane.offset * per_facing)
        total, previous = total + dot(cross(previous, point), normal), point
    return total / 2


@stage
def _count_sides(labels: np.ndarray, runs: np.ndarray) -> int:
    """The length of the regions' borders: each left or top side has a right or bottom one."""
    count = len(runs)
    for run in runs:
        above, label = labels[max(run.row - 1, 0)], np.uint16(run.label if run.row else 0)
        for column in columns(run):
            count += above[column] != label
    return 2 * count


@stage
def _walk_rings(
    labels: np.ndarray,
    runs: np.ndarray,
    is_walked: np.ndarray,
    sight: _Sight,
    least_hole: float,
    planes: np.ndarray,
    sides: np.ndarray,
    rings: np.ndarray,
) -> int:
    """Measure each plane's area, and list its outline and then its holes. Counts the rings."""
    count = first = 0
    for index, plane in enumerate(planes):
        outline, most, area = count, -math.inf, 0.0
        for run in range(plane.first_run, plane.end_run):
            if is_walked[run]:
                continue
            end, pixels = _walk(labels, plane.label, runs, is_walked, run, sides, first)
            area += _area(sides[first:end], sight, plane)
            # Closing pinholes may leave crumbs of the region beside it, and before it.
            if pixels > most:
                count, most = outline, pixels
            if count == outline or pixels < -least_hole:
                rings[count].first, rings[count].end, rings[count].polygon = first, end, index
                count, first = count + 1, end
        plane.area = abs(area)
    return count


@inline
def _walk(
    labels: np.ndarray,
    label: int,
    runs: np.ndarray,
    is_walked: np.ndarray,
    run: int,
    sides: np.ndarray,
    start: int,
) -> tuple[int, float]:
    """Go round from a run's left side, with the region on the left hand, noting each side's middle.

    Returns the end of the sides, and the area in pixels, which is negative for a hole.
    """
    row, column, down, right = runs[run].row, runs[run].start, 1, 0
    first, end, area = (row, column, down, right), start, 0.0
    while True:
        out_down, out_right = right, -down
        sides[end, _U], sides[end, _V] = column + out_right / 2, row + out_down / 2
        sides[end, _ROW], sides[end, _COLUMN] = row, column
        end += 1
        if end > start + 1 and (row, column, down, right) == first:
            return end, area
        area -= down * sides[end - 1, _U]
        if down == 1:
            run = _run_at(runs, run, row, column)
            is_walked[run] = True
        if not _holds(labels, row + down, column + right, label):
            down, right = -out_down, -out_right
        elif not _holds(labels, row + down + out_down, column + right + out_right, label):
            row, column = row + down, column + right
        else:
            row, column = row + down + out_down, column + right + out_right
            down, right = out_down, out_right


@inline
def _holds(labels: np.ndarray, row: int, column: int, label: int) -> bool:
    height, width = labels.shape
    return 0 <= row < height and 0 <= column < width and labels[row, column] == label


@inline
def _run_at(runs: np.ndarray, run: int, row: int, column: int) -> int:
    """The run that starts at a pixel, found by stepping from a run near it."""
    while runs[run].row != row or runs[run].start != column:
        is_before = runs[run].row < row or (runs[run].row == row and runs[run].start < column)
        run += 1 if is_before else -1
    return run
