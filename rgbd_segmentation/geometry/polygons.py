"""Douglas-Peucker simplification of rings, which keeps them from crossing."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel

FIRST, END = range(2)  # a ring's range of points


def simplify(
    points: np.ndarray, rings: np.ndarray, tolerance: float
) -> tuple[np.ndarray, list[int]]:
    """The rows of `points` that are corners, and where each ring ends among them.

    Rows start with x and y. A ring ends with its first point, which the corners do not repeat.
    No sides cross or touch that did not before.
    """
    following, corners = np.empty((2, rings[-1, END]), np.int64)
    corners = corners[: _simplify(points, rings, tolerance, following, corners)]
    return points[corners], corners.searchsorted(rings[:, END]).tolist()


@kernel
def _simplify(
    points: np.ndarray,
    rings: np.ndarray,
    tolerance: float,
    following: np.ndarray,
    corners: np.ndarray,
) -> int:
    """The side that starts at point i ends at point `following[i]`."""
    for ring in rings:
        first = ring[FIRST]
        following[first] = ring[END] - 1
        _split(points, following, first, 0.0)
        # However thin a ring is, it keeps a corner on each side.
        _split(points, following, following[first], 0.0)
        _split(points, following, first, 0.0)
    while True:
        count = 0
        for ring in rings:
            corner = ring[FIRST]
            while corner != ring[END] - 1:
                if not _split(points, following, corner, tolerance):
                    corners[count] = corner
                    corner, count = following[corner], count + 1
        if not _split_crossings(points, following, corners[:count]):
            return count


@kernel
def _split(points: np.ndarray, following: np.ndarray, start: int, tolerance: float) -> bool:
    """Make a corner of the point farthest from a side, unless it is nearer than the tolerance."""
    end = following[start]
    dx, dy = points[end, 0] - points[start, 0], points[end, 1] - points[start, 1]
    per_length = 1 / max(dx * dx + dy * dy, 1e-9)
    farthest, largest = start, -1.0
    for point in range(start + 1, end):
        x, y = points[point, 0] - points[start, 0], points[point, 1] - points[start, 1]
        along = min(max((x * dx + y * dy) * per_length, 0.0), 1.0)
        x, y = x - along * dx, y - along * dy
        if x * x + y * y > largest:
            farthest, largest = point, x * x + y * y
    if largest < tolerance * tolerance:
        return False
    following[start], following[farthest] = farthest, end
    return True


@kernel
def _split_crossings(points: np.ndarray, following: np.ndarray, corners: np.ndarray) -> bool:
    has_split = False
    for i in range(len(corners)):
        for j in range(i):
            a, c = corners[i], corners[j]
            if _sides_meet(points, a, following[a], c, following[c]):
                has_split |= _split(points, following, a, 0.0)
                has_split |= _split(points, following, c, 0.0)
    return has_split


@inline
def _sides_meet(points: np.ndarray, a: int, b: int, c: int, d: int) -> bool:
    """Whether the sides ab and cd cross or touch, and do not merely follow each other."""
    for axis in range(2):
        ab, cd = (points[a, axis], points[b, axis]), (points[c, axis], points[d, axis])
        if max(ab) < min(cd) or max(cd) < min(ab):
            return False
    if _is_same(points, b, c) or _is_same(points, d, a):
        return False
    straddles_ab = _turn(points, a, b, c) * _turn(points, a, b, d) <= 0
    return straddles_ab and _turn(points, c, d, a) * _turn(points, c, d, b) <= 0


@inline
def _is_same(points: np.ndarray, a: int, b: int) -> bool:
    return points[a, 0] == points[b, 0] and points[a, 1] == points[b, 1]


@inline
def _turn(points: np.ndarray, a: int, b: int, c: int) -> float:
    """Positive if c lies on one side of the line ab, and negative on the other."""
    dx, dy = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
    return dx * (points[c, 1] - points[a, 1]) - dy * (points[c, 0] - points[a, 0])
