"""Takes in the doubtful cells that are thin, or that no boundary parts from an object.

A fork's handle fills less than half of its cells. And the detector sees only so far, so the middle
of a long bar may look like structure, although it plainly continues the ends.
"""

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import stage
from rgbd_segmentation.gmm.realtime.detector import Evidence

# Log-odds. A seed that is mostly of such cells falls short of the belief that selection asks for.
_DOUBTFUL, _SURE_JOIN, _GRANTED = -4.0, 4.0, 0.6
# Chosen on the cutlery of the real table tops; twice the gain begins to fray other outlines.
_RIDGE, _RIDGE_RANGE, _TALLEST_RIDGE, _RIDGE_GAIN = np.ones((5, 5), np.uint8), (-5, 3), 3, 0.3


def spread_objectness(evidence: Evidence, nearness: np.ndarray) -> None:
    """In place: raise narrow ridges, then flood along sure joins through cells that have depth."""
    ridges = cv2.morphologyEx(np.clip(evidence.objectness, *_RIDGE_RANGE), cv2.MORPH_TOPHAT, _RIDGE)
    evidence.objectness[:] += _RIDGE_GAIN * np.minimum(ridges, _TALLEST_RIDGE)
    pending = np.empty((evidence.objectness.size, 2), np.int32)
    _flood(evidence.objectness, evidence.joins, nearness, pending)


@stage
def _flood(
    objectness: np.ndarray, joins: np.ndarray, nearness: np.ndarray, pending: np.ndarray
) -> None:
    (rows, columns), size = objectness.shape, 0
    for row in range(rows):
        for column in range(columns):
            pending[size, 0], pending[size, 1] = row, column
            size += objectness[row, column] > 0
    while size:
        size -= 1
        row, column = pending[size, 0], pending[size, 1]
        for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0)):
            y, x = row + down, column + right
            if not (0 <= y < rows and 0 <= x < columns):
                continue
            is_doubtful = _DOUBTFUL < objectness[y, x] <= 0 < nearness[y, x]
            if is_doubtful and joins[abs(down), min(row, y), min(column, x)] > _SURE_JOIN:
                objectness[y, x] = _GRANTED
                pending[size, 0], pending[size, 1] = y, x
                size += 1
