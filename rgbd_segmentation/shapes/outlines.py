"""A plane's outline and holes, as polygons that lie in the plane.

Borders are walked along the sides of pixels, so that they cost their length and never touch.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.geometry.polygons import END, FIRST, simplify
from rgbd_segmentation.geometry.vectors import cross, dot, minus, plus, scaled
from rgbd_segmentation.sensor.depth import Units, metres
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.shapes.clouds import ROW, START, RegionPixels, columns

_TOLERANCE = 2.5  # pixels, at a width of 640 or less
_MIN_HOLE = 10  # squares of the tolerance
_SAMPLES = 300
_GRAZING = 0.01  # the least cosine between a ray and a normal
_U, _V, _ROW, _COLUMN = range(4)  # of a side: its middle, and the pixel inside it
_PIXELS = 2  # of a ring, after FIRST and END


class Border(NamedTuple):
    """Nx3 points in a plane, and the square metres inside them."""

    outline: np.ndarray
    holes: list[np.ndarray]
    samples: np.ndarray  # along the outline before it was simplified
    area: float


def trace(pixels: RegionPixels, label: int, normal: np.ndarray, offset: float) -> Border:
    """Follow the border of a plane's pixels."""
    pixels = pixels.without_speckle
    runs, camera = pixels.runs(label), pixels.frame.camera
    tolerance = _TOLERANCE * max(camera.width / 640, 1)
    # Each ring repeats its first side, and there are no more rings than runs.
    sides = np.empty((_count_sides(pixels.labels, label, runs) + len(runs), 4))
    rings, is_walked = np.empty((len(runs), 3), np.int64), np.zeros(len(runs), bool)
    rings = rings[: _walk_rings(pixels.labels, label, runs, is_walked, sides, rings)]
    area = _area(sides, rings, (*normal.tolist(), offset), (camera.fx, camera.fy), *pixels.geometry)

    # Closing pinholes may leave crumbs of the region beside it, and before it.
    rings = rings[rings[:, _PIXELS].argmax() :]
    is_kept = rings[:, _PIXELS] < -_MIN_HOLE * tolerance**2
    is_kept[0] = True
    corners, ends = simplify(sides, rings[is_kept], tolerance)
    first, end, _ = rings[0]
    samples = sides[first : end : (end - first) // _SAMPLES + 1]
    placed = _on_plane(np.concatenate([corners, samples])[:, :2], pixels.frame, normal, offset)
    winding = 1 if camera.fy > 0 else -1  # A negative fy mirrors the image.
    outline, *holes = (placed[start:end][::winding] for start, end in pairwise([0, *ends]))
    return Border(outline, holes, placed[len(corners) :], area)


def _on_plane(pixels: np.ndarray, frame: Frame, normal: np.ndarray, offset: float) -> np.ndarray:
    points = np.ones((len(pixels), 3))
    points[:, :2] = frame.camera.rays_at(pixels)
    # Half a pixel past a border may be past the plane's horizon.
    inverse_limit = 0.5 / (frame.farthest * frame.metres_per_unit)
    points /= np.maximum(points @ normal / -offset, inverse_limit)[:, None]
    return points - (points @ normal + offset)[:, None] * normal


@kernel
def _area(
    sides: np.ndarray,
    rings: np.ndarray,
    plane: tuple[float, ...],
    focal: tuple[float, float],
    depth: np.ndarray,
    units: Units,
    rays: np.ndarray,
) -> float:
    """The shoelace sum over the border's measured points.

    Seen along the normal, a strip of a box's side that was labelled with its top adds nothing.
    """
    total, normal = 0.0, (plane[0], plane[1], plane[2])
    for ring in rings:
        previous = (0.0, 0.0, 0.0)
        for side in sides[ring[FIRST] : ring[END]]:
            row, column = int(side[_ROW]), int(side[_COLUMN])
            ray = np.float64(rays[row, column, 0]), np.float64(rays[row, column, 1]), 1.0
            step = (side[_U] - column) / focal[0], (side[_V] - row) / focal[1], 0.0
            # From the pixel's middle to its side, along the plane.
            facing = min(dot(ray, normal), -_GRAZING)
            step = minus(step, scaled(ray, dot(step, normal) / facing))
            z = np.float64(metres(depth[row, column], units)) or -plane[3] / facing
            point = scaled(plus(ray, step), z)
            total, previous = total + dot(cross(previous, point), normal), point
    return abs(total) / 2


@kernel
def _count_sides(labels: np.ndarray, label: int, runs: np.ndarray) -> int:
    """The length of a region's border: each left or top side has a right or bottom one."""
    count = len(runs)
    for run in runs:
        above = labels[max(run[ROW] - 1, 0)]
        for column in columns(run):
            count += (run[ROW] == 0) | (above[column] != label)
    return 2 * count


@kernel
def _walk_rings(
    labels: np.ndarray,
    label: int,
    runs: np.ndarray,
    is_walked: np.ndarray,
    sides: np.ndarray,
    rings: np.ndarray,
) -> int:
    """Fill `sides` with closed rings, the outline first. List them in `rings`, and count them."""
    count = first = 0
    for run in range(len(runs)):
        if not is_walked[run]:
            end, area = _walk(labels, label, runs, is_walked, run, sides, first)
            rings[count, FIRST], rings[count, END], rings[count, _PIXELS] = first, end, round(area)
            count, first = count + 1, end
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
    row, column, down, right = runs[run, ROW], runs[run, START], 1, 0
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
    while runs[run, ROW] != row or runs[run, START] != column:
        is_before = runs[run, ROW] < row or (runs[run, ROW] == row and runs[run, START] < column)
        run += 1 if is_before else -1
    return run
