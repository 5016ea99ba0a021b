"""Carries the last detection into the next frames, by the camera's motion.

While the scene stays as it was, the carried seeds start the cut and the detector rests. When it
does run, they tip its doubtful answers the way that they went before.
"""

from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.geometry.motions import inverse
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

    columns: np.ndarray  # These three are where each was in the keyframe.
    rows: np.ndarray
    nearness: np.ndarray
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
        old, shape = self._detection, grey.shape
        columns, rows, nearness = np.empty((3, *shape), np.float32)
        traced = _Traced(
            columns,
            rows,
            nearness,
            np.empty(shape, np.uint16),
            np.empty(shape, np.int32),
            np.empty(shape, np.uint8),
        )
        back, usual = inverse(self._motion).astype(np.float32), self._past.usual_nearness
        _trace_back(points, self._focals, back, usual, traced)
        _compare(points.nearness, grey, self._past, noise, traced)
        objectness = cv2.remap(
            old.objectness,
            traced.columns,
            traced.rows,
            cv2.INTER_LINEAR,
            None,
            cv2.BORDER_REPLICATE,
        )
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
def _axis(motion: np.ndarray, axis: int) -> tuple[float, ...]:
    return motion[axis, 0], motion[axis, 1], motion[axis, 2], motion[axis, 3]


@inline
def _moved(axis: tuple[float, ...], x: float, y: float, nearness: float) -> float:
    """One coordinate of a point after a motion, over its depth before."""
    per_x, per_y, per_z, shift = axis
    return per_x * x + per_y * y + per_z + shift * nearness


@stage
def _trace_back(
    points: CellPoints, focals: tuple[float, float], back: np.ndarray, usual: float, traced: _Traced
) -> None:
    (rows, columns), across, down = points.nearness.shape, single(focals[0]), single(focals[1])
    to_x, to_y, to_z = _axis(back, 0), _axis(back, 1), _axis(back, 2)
    for row in range(rows):
        w, nearness = usual, traced.nearness[row]
        # A hole moves as its neighbour does.
        for column in range(columns):
            nearness[column] = w = points.nearness[row, column] or w
        for column in range(columns):
            x, y, w = points.rays[0, row, column], points.rays[1, row, column], nearness[column]
            scale = single(1) / max(_moved(to_z, x, y, w), single(0.01))
            traced.columns[row, column] = (
                single(column) + (_moved(to_x, x, y, w) * scale - x) * across
            )
            traced.rows[row, column] = single(row) + (_moved(to_y, x, y, w) * scale - y) * down
            nearness[column] = w * scale


@stage
def _compare(
    nearness: np.ndarray, grey: np.ndarray, past: _Past, noise: Noise, traced: _Traced
) -> None:
    """Set the rest of `traced`, without branches, as none here could be predicted."""
    (rows, columns), usual = grey.shape, past.usual_nearness
    margin = single(_DEPTH_CHANGE * pixel_deviation(noise, 1 / usual) * usual * usual)
    for row in range(rows):
        for column in range(columns):
            here = row, column
            u, v, w = traced.columns[here], traced.rows[here], traced.nearness[here]
            there = _nearest(v, rows), _nearest(u, columns)
            was_in_view = (v > -1) & (v < single(rows)) & (u > -1) & (u < single(columns))
            slack = margin + _DRIFT * nearness[here]
            is_in_place = (past.farthest[there] - slack < w) & (w < past.nearest[there] + slack)
            is_unmeasured = (nearness[here] == 0) | (past.nearest[there] == 0)
            low, high = past.darkest[there] - _GREY_CHANGE, past.lightest[there] + _GREY_CHANGE
            is_same = (is_in_place | is_unmeasured) & (low < grey[here]) & (grey[here] < high)
            traced.seeds[here] = past.seeds[there] * was_in_view
            traced.is_changed[here] = was_in_view & ~is_same
            traced.hints[here] = traced.seeds[here] if was_in_view & is_same else _UNKNOWN


@inline
def _nearest(place: float, size: int) -> np.int32:
    return np.int32(min(max(place, single(0)), single(size - 1)) + single(0.5))
