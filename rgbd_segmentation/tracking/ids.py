"""Ids that stay with a region from frame to frame."""

import numpy as np

from rgbd_segmentation.compiler.decorators import allocating_kernel, kernel

MAX_ID = np.iinfo(np.uint16).max


def id_counter() -> np.ndarray:
    """Holds the last id that was handed out."""
    return np.zeros(1, np.int64)


@kernel
def next_id(counter: np.ndarray, in_use: np.ndarray) -> int:
    """Hands out 1 to 65,535 in a cycle, so an id comes back only after all the others have."""
    is_taken = True
    while is_taken:
        counter[0], is_taken = counter[0] % MAX_ID + 1, False
        for other in in_use:
            is_taken |= other == counter[0]
    return counter[0]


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
