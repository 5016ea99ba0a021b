"""What one frame hands to the next: labels, mixtures and ids, carried through the camera's motion.

A previous label counts only where the depth is still what it was, so nothing gone lives on.
"""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.gmm.cells import Cells, Grid
from rgbd_segmentation.gmm.cleanup import JUMP
from rgbd_segmentation.gmm.groups import NONE
from rgbd_segmentation.jit import kernel
from rgbd_segmentation.regions.ids import IdSource, match_by_overlap
from rgbd_segmentation.regions.vectors import dot, vector

_SAME_SCENE = 0.4  # the least share of cells whose depth agrees, when the motion is unknown
_PATIENCE = 30  # frames for which a lost object may reclaim its id
_LEAST_OVERLAP = 0.2
_FARTHEST_MOVE = 0.3  # metres
_OTHER_COLOR = 20.0  # Luv
_OTHER_AREA = 2.5  # ratio

SIGHTING = np.dtype(
    [
        ("id", np.uint16),
        ("age", np.int32),
        ("area", float),
        ("centre", float, 3),
        ("color", float, 3),
    ]
)


class Past(NamedTuple):
    """One frame's cells, with its L labels."""

    depth: np.ndarray
    labels: np.ndarray
    ids: np.ndarray  # L uint16, 0 for what was no object
    mixtures: np.ndarray


def carry_labels(
    past: Past, cells: Cells, grid: Grid, motion: np.ndarray | None
) -> np.ndarray | None:
    """Each cell's previous label, or NONE. Returns None if this is another scene."""
    back = np.eye(4) if motion is None else np.linalg.inv(motion)
    labels = np.full(len(cells.points), NONE, np.int32)
    _look_back(cells, grid.spacing, back.astype(np.float32), past.depth, past.labels, labels)
    agreeing, measured = np.count_nonzero(labels != NONE), np.count_nonzero(cells.points[:, 2])
    return None if motion is None and agreeing < _SAME_SCENE * measured else labels


def overlaps(new: np.ndarray, new_count: int, old: np.ndarray, old_count: int) -> np.ndarray:
    """How often each new label meets each old one, as float32. NONE is not counted."""
    table = np.zeros((new_count, old_count), np.float32)
    _count_pairs(new, old, table)
    return table


class Roster:
    """The objects seen lately, which keep their ids."""

    def __init__(self) -> None:
        self._source = IdSource()
        self._known = np.zeros(0, SIGHTING)

    def move(self, motion: np.ndarray | None) -> None:
        """Follow the camera."""
        if motion is not None:
            self._known["centre"] = self._known["centre"] @ motion[:3, :3].T + motion[:3, 3]

    def forget(self) -> None:
        """Start a new scene. Its ids will be new ones."""
        self._known = self._known[:0]

    def identify(self, seen: np.ndarray, shares: np.ndarray, past_ids: np.ndarray) -> np.ndarray:
        """Give ids to sightings, of which `shares` lay under each of the previous labels.

        Overlap decides. An object that has moved clear, or was hidden, is known by its looks.
        """
        known = self._known
        scores = np.where(shares > _LEAST_OVERLAP, shares, 0) @ (past_ids[:, None] == known["id"])
        scores = scores * seen["area"][:, None] + 1e-6 * _likeness(seen, known)
        matches = match_by_overlap(scores.astype(np.float32))
        ids = np.append(known["id"], np.uint16(0))[matches]
        self._source.fill(ids, set(known["id"].tolist()))
        seen["id"] = ids
        known["age"] += 1
        known["age"][matches[matches != NONE]] = _PATIENCE
        self._known = np.concatenate([seen, known[known["age"] < _PATIENCE]])
        return ids


def _likeness(seen: np.ndarray, known: np.ndarray) -> np.ndarray:
    """From 0, for unlike in place, colour or size, to 1."""
    moved = np.linalg.norm(seen["centre"][:, None] - known["centre"], axis=2) / _FARTHEST_MOVE
    recolored = np.linalg.norm(seen["color"][:, None] - known["color"], axis=2) / _OTHER_COLOR
    resized = np.abs(np.log(seen["area"][:, None] / known["area"])) / np.log(_OTHER_AREA)
    return np.maximum(1 - moved, 0) ** 2 * np.maximum(1 - recolored, 0) * np.maximum(1 - resized, 0)


@kernel
def _count_pairs(new: np.ndarray, old: np.ndarray, table: np.ndarray) -> None:
    for index in range(len(new)):
        if new[index] != NONE and old[index] != NONE:
            table[new[index], old[index]] += 1


@kernel
def _look_back(
    cells: Cells,
    spacing: tuple[float, float],
    back: np.ndarray,
    past_depth: np.ndarray,
    past_labels: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Shift each cell by the change in its ray, which needs no inverse of the lens model."""
    columns = cells.columns
    rows = len(labels) // columns
    for row in range(rows):
        for column in range(columns):
            point = vector(cells.points, row * columns + column, 0)
            x = dot(vector(back, 0, 0), point) + back[0, 3]
            y = dot(vector(back, 1, 0), point) + back[1, 3]
            z = dot(vector(back, 2, 0), point) + back[2, 3]
            u = column + 0.5 + (x / z - point[0] / point[2]) / spacing[0]
            v = row + 0.5 + (y / z - point[1] / point[2]) / spacing[1]
            if point[2] > 0 and 0 <= u < columns and 0 <= v < rows:
                source = int(v) * columns + int(u)
                if abs(past_depth[source] - z) < JUMP / 2 * z * max(z, 1):
                    labels[row * columns + column] = past_labels[source]
