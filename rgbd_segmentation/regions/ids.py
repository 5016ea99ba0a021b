"""Ids that stay with a region from frame to frame."""

from collections.abc import Container

import numpy as np

from rgbd_segmentation.jit import allocating_kernel

MAX_ID = np.iinfo(np.uint16).max


class IdSource:
    """Hands out 1 to 65,535 in a cycle, so an id comes back only after all the others have."""

    def __init__(self) -> None:
        self._last = 0

    def fill(self, ids: np.ndarray, remembered: Container[int] = ()) -> None:
        """Replace each 0 in `ids` by an id that is neither among them nor remembered."""
        in_use = ids.tolist()
        for index in [index for index, value in enumerate(in_use) if value == 0]:
            self._last = self._last % MAX_ID + 1
            while self._last in in_use or self._last in remembered:
                self._last = self._last % MAX_ID + 1
            ids[index] = self._last


@allocating_kernel
def match_by_overlap(overlaps: np.ndarray) -> np.ndarray:
    """Pair new regions (rows) with old ones (columns), one to one, largest overlap first.

    `overlaps` is float32, and 0 rules a pair out. Returns each row's column, or -1.
    So the larger part of a split keeps the id, and a merger takes that of its larger part.
    """
    row_count, column_count = overlaps.shape
    matches = np.empty(row_count, np.int64)
    is_taken = np.zeros(column_count, np.bool_)
    matches[:] = -1
    # A pair that is best in both its row and its column can be settled in any order.
    settled = True
    while settled:
        settled = False
        for row in range(row_count):
            if matches[row] >= 0:
                continue
            best, most = -1, np.float32(0)
            for column in range(column_count):
                if overlaps[row, column] > most and not is_taken[column]:
                    best, most = column, overlaps[row, column]
            for rival in range(row_count):
                if best >= 0 and matches[rival] < 0 and overlaps[rival, best] > most:
                    best = -1
            if best >= 0:
                matches[row], is_taken[best], settled = best, True, True
    return matches
