"""What one frame hands to the next: labels, mixtures and ids, carried through the camera's motion.

A previous label counts only where the depth is still what it was, so nothing gone lives on.
"""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import kernel, stage
from rgbd_segmentation.geometry.vectors import add_to, length, minus, plus, rotated, vector
from rgbd_segmentation.gmm.cleanup import JUMP
from rgbd_segmentation.gmm.realtime.cells import Cells, Grid
from rgbd_segmentation.gmm.realtime.regions import COLOR, COUNT, WIDTH, camera_centre, mean
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.tracking.ids import fill_ids, id_counter, match_by_overlap

_SAME_SCENE = 0.4  # the least share of cells whose depth agrees, when the motion is unknown
_PATIENCE = 30  # frames for which a lost object may reclaim its id
_LEAST_OVERLAP = 0.2
_FARTHEST_MOVE = 0.3  # metres
_OTHER_COLOR = 20.0  # Luv
_OTHER_AREA = 2.5  # ratio

# A sighting of an object is a row of these.
_ID, _AGE, _AREA, _CENTRE, _COLOR, _COLUMNS = 0, 1, 2, 3, 6, 9


class Past(NamedTuple):
    """One frame's cells, with its L labels."""

    depth: np.ndarray
    labels: np.ndarray
    ids: np.ndarray  # L uint16, 0 for what was no object
    support_ids: np.ndarray  # L int64
    mixtures: np.ndarray
    support_count: int


def carry_labels(
    past: Past, cells: Cells, grid: Grid, motion: np.ndarray | None
) -> np.ndarray | None:
    """Each cell's previous label, or NONE. Returns None if this is another scene."""
    back = np.eye(4, dtype=np.float32)
    if motion is not None:
        back[:3, :3], back[:3, 3] = motion[:3, :3].T, -motion[:3, 3] @ motion[:3, :3]
    labels = np.full(len(cells.points), NONE, np.int32)
    _look_back(cells, grid.spacing, back, past.depth, past.labels, labels)
    if motion is None and np.sum(labels != NONE) < _SAME_SCENE * np.sum(cells.points[:, 2] > 0):
        return None
    return labels


class Roster:
    """The objects seen lately, which keep their ids."""

    def __init__(self) -> None:
        self._last_id = id_counter()
        self.forget()

    def forget(self) -> None:
        """Start a new scene. Its ids will be new ones."""
        self._known = np.zeros((0, _COLUMNS))

    def move(self, motion: np.ndarray) -> None:
        """Follow the camera."""
        centres = self._known[:, _CENTRE:_COLOR]
        centres[:] = centres @ motion[:3, :3].T + motion[:3, 3]

    def identify(
        self, table: np.ndarray, upright: np.ndarray, shared: np.ndarray, past_ids: np.ndarray
    ) -> np.ndarray:
        """The ids of objects, given their regions and the cells shared with each previous label.

        Overlap decides. An object that has moved clear, or was hidden, is known by its looks.
        """
        known, seen = self._known, np.zeros((len(table), _COLUMNS))
        scores = np.empty((len(seen), len(known)), np.float32)
        _compare(table, upright, shared, past_ids, known, seen, scores)
        matches = match_by_overlap(scores)
        known_ids = known[:, _ID].astype(np.uint16)
        ids = np.append(known_ids, np.uint16(0))[matches]
        fill_ids(self._last_id, ids, known_ids)
        seen[:, _ID] = ids
        known[:, _AGE] += 1
        known[matches[matches != NONE], _AGE] = _PATIENCE
        self._known = np.concatenate([seen, known[known[:, _AGE] < _PATIENCE]])
        return ids


@kernel
def _compare(
    table: np.ndarray,
    upright: np.ndarray,
    shared: np.ndarray,
    past_ids: np.ndarray,
    known: np.ndarray,
    seen: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Score each pair: a likeness is at most 1, and an overlap is a number of cells."""
    for new in range(len(table)):
        seen[new, _AREA] = table[new, WIDTH] ** 2 / table[new, COUNT]
        add_to(seen, new, _CENTRE, camera_centre(table, new, upright))
        add_to(seen, new, _COLOR, mean(table, new, COLOR))
        for old in range(len(known)):
            moved = length(minus(vector(seen, new, _CENTRE), vector(known, old, _CENTRE)))
            recolored = length(minus(vector(seen, new, _COLOR), vector(known, old, _COLOR)))
            resized = max(
                seen[new, _AREA] / known[old, _AREA], known[old, _AREA] / seen[new, _AREA]
            )
            scores[new, old] = (
                max(1 - moved / _FARTHEST_MOVE, 0) ** 2
                * max(1 - recolored / _OTHER_COLOR, 0)
                * max(1 - resized / _OTHER_AREA, 0)
            )
        for label in range(len(past_ids)):
            if shared[new, label] > _LEAST_OVERLAP * table[new, COUNT]:
                for old in range(len(known)):
                    scores[new, old] += shared[new, label] * (known[old, _ID] == past_ids[label])


@stage
def _look_back(
    cells: Cells,
    spacing: tuple[float, float],
    back: np.ndarray,
    past_depth: np.ndarray,
    past_labels: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Shift each cell by the change in its ray, which needs no inverse of the lens model."""
    columns, shift = cells.columns, (back[0, 3], back[1, 3], back[2, 3])
    rows = len(labels) // columns
    for row in range(rows):
        for column in range(columns):
            point = vector(cells.points, row * columns + column, 0)
            x, y, z = plus(rotated(point, back), shift)
            u = column + 0.5 + (x / z - point[0] / point[2]) / spacing[0]
            v = row + 0.5 + (y / z - point[1] / point[2]) / spacing[1]
            if point[2] > 0 and 0 <= u < columns and 0 <= v < rows:
                source = int(v) * columns + int(u)
                if abs(past_depth[source] - z) < JUMP / 2 * z * max(z, 1):
                    labels[row * columns + column] = past_labels[source]
