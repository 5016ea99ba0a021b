"""Carries the last detection into the next frames, by the camera's motion.

While the scene stays as it was, the carried seeds start the cut and the detector rests. When it
does run, they tip its doubtful answers the way that they went before.
"""

from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.gmm.casts import single
from rgbd_segmentation.gmm.realtime.architecture import LINKS
from rgbd_segmentation.gmm.realtime.detector import Evidence
from rgbd_segmentation.gmm.realtime.selection import CellPoints, Detection
from rgbd_segmentation.sensor.noise import Noise, pixel_deviation

LONGEST_REST = 3  # frames; also the most by which a change too small to notice is reported late
# Squares of 2x2 cells that may change without waking the detector. A moving camera uncovers some.
_MOST_CHANGES_STILL, _MOST_CHANGES_MOVING = 4, 40
_GREY_CHANGE = single(25)  # of 255
_DEPTH_CHANGE = 5.0  # deviations of a pixel
_DRIFT = single(0.01)  # of the depth, for the sensor's warp and the error in the motion
_OBJECT_LEANING, _JOIN_LEANING = single(2), single(1.5)  # log-odds; more makes merges stick
_UNKNOWN = -1
_LINKS = np.array(LINKS)
_SQUARE, _SMALL_SQUARE = np.ones((3, 3), np.uint8), np.ones((2, 2), np.uint8)


class Carried(NamedTuple):
    """An earlier detection, as this frame's cells see it."""

    detection: Detection
    hints: np.ndarray  # int32: its labels where the cell is unchanged, and else negative
    is_enough: bool  # whether the detector may rest


class _Past(NamedTuple):
    """Images of cells. A cell is unchanged if it lies within the range of its old neighbours."""

    seeds: np.ndarray
    farthest: np.ndarray  # as nearness
    nearest: np.ndarray
    darkest: np.ndarray
    lightest: np.ndarray
    usual_nearness: float


class _Traced(NamedTuple):
    """Images of this frame's cells."""

    sources: np.ndarray  # rows x columns x 2: the column and row that each was at
    seeds: np.ndarray
    hints: np.ndarray
    is_changed: np.ndarray


class Keyframe:
    """The last frame on which the detector ran. `nearness` and `grey` are images of cells."""

    def __init__(
        self,
        detection: Detection,
        nearness: np.ndarray,
        grey: np.ndarray,
        focals: tuple[float, float],
    ) -> None:
        self._detection, self._focals, self._motion, self._age = detection, focals, np.eye(4), 0
        self._past = _Past(
            detection.seeds,
            cv2.erode(nearness, _SQUARE),
            cv2.dilate(nearness, _SQUARE),
            cv2.erode(grey, _SQUARE),
            cv2.dilate(grey, _SQUARE),
            single(nearness.sum() / max(cv2.countNonZero(nearness), 1)),
        )

    def carry(
        self, motion: np.ndarray, points: CellPoints, grey: np.ndarray, noise: Noise
    ) -> Carried:
        """Follow the camera into the next frame, given its `motion` since the previous one."""
        self._motion, self._age = motion @ self._motion, self._age + 1
        back, old, shape = (
            np.linalg.inv(self._motion).astype(np.float32),
            self._detection,
            grey.shape,
        )
        traced = _Traced(
            np.empty((*shape, 2), np.float32),
            np.zeros(shape, np.uint16),
            np.full(shape, _UNKNOWN, np.int32),
            np.zeros(shape, np.uint8),
        )
        _trace_back(points, grey, self._focals, back, self._past, noise, traced)
        objectness = cv2.remap(
            old.objectness, traced.sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )  # type: ignore[call-overload]
        is_still = np.array_equal(self._motion, np.eye(4))
        changes = cv2.countNonZero(cv2.erode(traced.is_changed, _SMALL_SQUARE))
        is_same = changes <= (_MOST_CHANGES_STILL if is_still else _MOST_CHANGES_MOVING)
        detection = old._replace(seeds=traced.seeds, objectness=objectness)
        return Carried(detection, traced.hints, is_same and self._age <= LONGEST_REST)


@stage
def tip(evidence: Evidence, hints: np.ndarray) -> None:
    """Lean the evidence, in place, towards an earlier frame's labels."""
    rows, columns = hints.shape
    for row in range(rows):
        for column in range(columns):
            here = hints[row, column]
            evidence.objectness[row, column] += _OBJECT_LEANING * ((here > 0) - (here == 0))
            if here <= 0:
                continue
            evidence.joins[0, row, column] += _leaning(
                here, hints[row, min(column + 1, columns - 1)]
            )
            evidence.joins[1, row, column] += _leaning(here, hints[min(row + 1, rows - 1), column])
            for link in range(0 if row % 2 or column % 2 else len(_LINKS)):
                y, x = row + 2 * _LINKS[link, 0], column + 2 * _LINKS[link, 1]
                if y < rows and 0 <= x < columns:
                    evidence.links[link, row // 2, column // 2] += _leaning(here, hints[y, x])


@inline
def _leaning(label: int, other: int) -> float:
    return single(0) if other <= 0 else _JOIN_LEANING if label == other else -_JOIN_LEANING


@inline
def _moved(motion: np.ndarray, axis: int, x: float, y: float, nearness: float) -> float:
    """One coordinate of a point after a motion, over its depth before."""
    return motion[axis, 0] * x + motion[axis, 1] * y + motion[axis, 2] + motion[axis, 3] * nearness


@stage
def _trace_back(
    points: CellPoints,
    grey: np.ndarray,
    focals: tuple[float, float],
    back: np.ndarray,
    past: _Past,
    noise: Noise,
    traced: _Traced,
) -> None:
    (rows, columns), usual = grey.shape, past.usual_nearness
    margin = single(_DEPTH_CHANGE * pixel_deviation(noise, 1 / usual) * usual * usual)
    for row in range(rows):
        w = usual
        for column in range(columns):
            w = points.nearness[row, column] or w  # A hole moves as its neighbour does.
            x, y = points.rays[0, row, column], points.rays[1, row, column]
            scale = single(1) / max(_moved(back, 2, x, y, w), single(0.01))
            u = column + (_moved(back, 0, x, y, w) * scale - x) * focals[0]
            v = row + (_moved(back, 1, x, y, w) * scale - y) * focals[1]
            source = int(min(max(v, 0), rows - 1) + 0.5), int(min(max(u, 0), columns - 1) + 0.5)
            traced.sources[row, column, 0], traced.sources[row, column, 1] = u, v
            if not (-1 < v < rows and -1 < u < columns):
                continue
            traced.seeds[row, column] = past.seeds[source]
            slack = margin + _DRIFT * w
            is_measured = points.nearness[row, column] > 0 and past.nearest[source] > 0
            is_in_place = past.farthest[source] - slack < w * scale < past.nearest[source] + slack
            low, high = past.darkest[source] - _GREY_CHANGE, past.lightest[source] + _GREY_CHANGE
            if (is_in_place or not is_measured) and low < grey[row, column] < high:
                traced.hints[row, column] = past.seeds[source]
            else:
                traced.is_changed[row, column] = 1
