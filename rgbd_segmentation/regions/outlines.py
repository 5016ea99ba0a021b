"""A plane's outline and holes, as polygons that lie in the plane.

Borders are walked along the sides of pixels, so that they cost their length and never touch.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.frame import Frame
from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.regions.pixels import ROW, START, RegionPixels, pixel_count
from rgbd_segmentation.regions.polygons import simplify

_TOLERANCE = 2.5  # pixels, at a width of 640 or less
_MIN_HOLE = 10  # squares of the tolerance
_SAMPLES = 300


class Border(NamedTuple):
    """Nx3 points in a plane."""

    outline: np.ndarray
    holes: list[np.ndarray]
    samples: np.ndarray  # along the outline before it was simplified


def trace(pixels: RegionPixels, label: int, normal: np.ndarray, offset: float) -> Border:
    """Follow the border of a plane's pixels."""
    runs = pixels.runs(label)
    tolerance = _TOLERANCE * max(pixels.frame.camera.width / 640, 1)
    points = np.empty((2 * pixel_count(runs) + 3 * len(runs), 2))
    starts, is_walked = np.zeros(len(runs) + 1, np.int64), np.zeros(len(runs), bool)
    count = _walk_rings(
        pixels.labels, label, runs, is_walked, _MIN_HOLE * tolerance**2, points, starts
    )
    corners, ends = simplify(points, starts[: count + 1], tolerance)
    samples = points[: starts[1] : starts[1] // _SAMPLES + 1]
    placed = _on_plane(np.concatenate([corners, samples]), pixels.frame, normal, offset)
    outline, *holes = (placed[start:end] for start, end in pairwise([0, *ends]))
    return Border(outline, holes, placed[len(corners) :])


def _on_plane(pixels: np.ndarray, frame: Frame, normal: np.ndarray, offset: float) -> np.ndarray:
    points = np.ones((len(pixels), 3))
    points[:, :2] = frame.camera.rays_at(pixels)
    # Half a pixel past a border may be past the plane's horizon.
    inverse_limit = 0.5 / (frame.farthest * frame.metres_per_unit)
    points /= np.maximum(points @ normal / -offset, inverse_limit)[:, None]
    return points - (points @ normal + offset)[:, None] * normal


@kernel
def _walk_rings(
    labels: np.ndarray,
    label: int,
    runs: np.ndarray,
    is_walked: np.ndarray,
    min_hole: float,
    points: np.ndarray,
    starts: np.ndarray,
) -> int:
    """Fill `points` with closed rings, the outline first, and `starts` with where each begins."""
    count = 0
    for run in range(len(runs)):
        if not is_walked[run]:
            end, area = _walk(labels, label, runs, is_walked, run, points, starts[count])
            if count == 0 or area < -min_hole:
                count += 1
                starts[count] = end
    return count


@inline
def _walk(
    labels: np.ndarray,
    label: int,
    runs: np.ndarray,
    is_walked: np.ndarray,
    run: int,
    points: np.ndarray,
    start: int,
) -> tuple[int, float]:
    """Go round from a run's left side, with the region on the left hand, noting each side's middle.

    Returns the end of the points, and the area, which is negative for a hole.
    """
    row, column, down, right = runs[run, ROW], runs[run, START], 1, 0
    first, end, area = (row, column, down, right), start, 0.0
    while True:
        out_down, out_right = right, -down
        points[end, 0], points[end, 1] = column + out_right / 2, row + out_down / 2
        end += 1
        if end > start + 1 and (row, column, down, right) == first:
            return end, area
        area -= down * points[end - 1, 0]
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
