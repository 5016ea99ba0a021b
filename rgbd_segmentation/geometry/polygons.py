"""Douglas-Peucker simplification of rings, which keeps them from crossing."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage

# A ring's range of points, of which the last repeats the first. Rings of two polygons may cross.
RING = np.dtype([(name, np.int64) for name in ("first", "end", "polygon")])
_BOUNDS = np.dtype([(name, np.float64) for name in ("top", "bottom", "left", "right")])
_APART = 2.0**20  # added to the bounds for each polygon, so that only its own sides are compared


def simplify(points: np.ndarray, rings: np.ndarray, tolerance: float) -> np.ndarray:
    """The rows of `points` that are corners, in rising order. Rows start with x and y.

    No ring's last point is a corner. No sides of a polygon cross or touch that did not before.
    """
    # The side that starts at point i ends at point `following[i]`.
    following, room = np.empty((2, len(points)), np.int64)
    is_new, bounds = np.ones(len(points), bool), np.empty(len(points), _BOUNDS)
    _start(points, rings, following)
    while True:
        corners = room[: _find_corners(points, rings, tolerance, following, is_new, room, bounds)]
        order = bounds["top"][: len(corners)].argsort()
        if not _split_crossings(points, following, is_new, corners[order], bounds.take(order)):
            return corners


@stage
def _start(points: np.ndarray, rings: np.ndarray, following: np.ndarray) -> None:
    for ring in rings:
        following[ring.first] = ring.end - 1
        # However thin a ring is, it keeps a corner on each side.
        _split(points, following, ring.first, 0.0)
        _split(points, following, following[ring.first], 0.0)
        _split(points, following, ring.first, 0.0)


@stage
def _find_corners(
    points: np.ndarray,
    rings: np.ndarray,
    tolerance: float,
    following: np.ndarray,
    is_new: np.ndarray,
    corners: np.ndarray,
    bounds: np.ndarray,
) -> int:
    """Split the new sides until they are within the tolerance. List all sides, and count them."""
    count = 0
    for ring in rings:
        corner = ring.first
        while corner != ring.end - 1:
            if not (is_new[corner] and _split(points, following, corner, tolerance)):
                corners[count] = corner
                _bound(points[corner], points[following[corner]], ring.polygon, bounds[count])
                corner, count = following[corner], count + 1
    return count


@inline
def _bound(start: np.ndarray, end: np.ndarray, polygon: int, bounds: np.record) -> None:
    bounds.left, bounds.right = min(start[0], end[0]), max(start[0], end[0])
    bounds.top = min(start[1], end[1]) + _APART * polygon
    bounds.bottom = max(start[1], end[1]) + _APART * polygon


@inline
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


@stage
def _split_crossings(
    points: np.ndarray,
    following: np.ndarray,
    is_new: np.ndarray,
    corners: np.ndarray,
    bounds: np.ndarray,
) -> bool:
    """Split the sides that meet, and leave only those new. Returns whether there were any.

    The sides come with their bounds, in the order of their tops, so that only those that share
    a row are compared.
    """
    for i in range(len(corners)):
        is_new[corners[i]] = False
    for i in range(len(corners)):
        j = i + 1
        while j < len(corners) and bounds[j].top <= bounds[i].bottom:
            if bounds[j].left <= bounds[i].right and bounds[i].left <= bounds[j].right:
                a, c = corners[i], corners[j]
                if _sides_meet(points, a, following[a], c, following[c]):
                    is_new[a] = is_new[c] = True
            j += 1
    has_split = False
    for i in range(len(corners)):
        if is_new[corners[i]]:
            has_split |= _split(points, following, corners[i], 0.0)
    return has_split


@inline
def _sides_meet(points: np.ndarray, a: int, b: int, c: int, d: int) -> bool:
    """Whether sides ab and cd, whose bounds overlap, cross or touch, and do not merely follow."""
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
