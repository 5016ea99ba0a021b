"""The camera's motion, from fitting this frame's patches to the previous frame's planes."""

import math

import numpy as np

from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.planar.elimination import UNKNOWNS, eliminate
from rgbd_segmentation.planar.grid import Grid, cell_on_ray
from rgbd_segmentation.planar.surfaces import nearness

Vector = tuple[float, float, float]

_SAMPLES = 300
_MAX_ROUNDS = 12
FIRST_TOLERANCE = 0.06  # of the depth; it halves each round
LAST_TOLERANCE = 0.012
_SETTLED = 0.002  # radians and metres
DAMPING = 0.3  # in samples; directions that no plane constrains keep the first guess
_MIN_LANDED = 12
MIN_AGREEMENT = 0.5  # below this share of matching patches, the scene has been cut


@kernel
def find_motion(
    grid: Grid,
    patches: np.ndarray,
    old_labels: np.ndarray,
    old_facets: np.ndarray,
    back: np.ndarray,
    forward: np.ndarray,
    sums: np.ndarray,
) -> bool:
    """Update `back`, the 4x4 that takes points to the previous frame, and its inverse `forward`.

    Returns False, with `back` the identity, if the frames do not match: the scene has been cut.
    """
    # The first guess is that the camera goes on as before, the second that it has stopped.
    for _ in range(2):
        if _align(grid, patches, old_labels, old_facets, back, sums) >= MIN_AGREEMENT:
            _invert(back, forward)
            return True
        _set_identity(back)
    return False


@inline
def _align(
    grid: Grid,
    patches: np.ndarray,
    old_labels: np.ndarray,
    old_facets: np.ndarray,
    back: np.ndarray,
    sums: np.ndarray,
) -> float:
    """Point-to-plane ICP. Returns the share of the patches landing on a plane that lie in it."""
    tolerance, agreement = FIRST_TOLERANCE, 0.0
    for _ in range(_MAX_ROUNDS):
        agreement = _gather(grid, patches, old_labels, old_facets, back, tolerance, sums)
        eliminate(sums)
        turn = sums[0, UNKNOWNS], sums[1, UNKNOWNS], sums[2, UNKNOWNS]
        shift = sums[3, UNKNOWNS], sums[4, UNKNOWNS], sums[5, UNKNOWNS]
        _compose(back, turn, shift)
        if dot(turn, turn) + dot(shift, shift) < _SETTLED**2 and tolerance <= 2 * LAST_TOLERANCE:
            break
        tolerance = max(tolerance / 2, LAST_TOLERANCE)
    return agreement


@inline
def look_back(
    grid: Grid, patch: np.record, row: int, column: int, back: np.ndarray
) -> tuple[int, Vector]:
    """The cell that saw a patch in the previous frame, and the patch's point there times its w."""
    x, y, z = _apply(back, (patch.x, patch.y, 1.0), patch.w)
    return cell_on_ray(grid, x / z, y / z, row, column) if z > 0 else 0, (x, y, z)


@inline
def bring_plane_forward(plane: np.record, back: np.ndarray) -> None:
    """Move a record's `a`, `b` and `c` from the previous frame to this one."""
    normal = plane.a, plane.b, plane.c
    scale = 1 / (1 - dot(normal, _column(back, 3)))
    a, b, c = _unrotate(back, normal)
    plane.a, plane.b, plane.c = a * scale, b * scale, c * scale


@inline
def bring_point_forward(point: np.record, back: np.ndarray) -> None:
    x, y, z = _column(back, 3)
    point.x, point.y, point.z = _unrotate(back, (point.x - x, point.y - y, point.z - z))


@inline
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def _gather(
    grid: Grid,
    patches: np.ndarray,
    old_labels: np.ndarray,
    old_facets: np.ndarray,
    back: np.ndarray,
    tolerance: float,
    sums: np.ndarray,
) -> float:
    sums[:] = 0
    for unknown in range(UNKNOWNS):
        sums[unknown, unknown] = DAMPING
    landed = agreeing = 0
    skip = max(int(math.sqrt(len(patches) / _SAMPLES)), 1)
    for row in range(1, grid.row_count, skip):
        for column in range(1 + row // skip % skip, grid.stride, skip):
            patch = patches[row * grid.stride + column]
            if not patch.is_flat:
                continue
            old_cell, ray = look_back(grid, patch, row, column, back)
            facet = old_facets[old_labels[old_cell]]
            # Curved things are often people, whose own motion would pass for the camera's.
            if old_labels[old_cell] == 0 or facet.is_curved:
                continue
            distance = 1 / nearness(facet)
            normal = facet.a * distance, facet.b * distance, facet.c * distance
            # Every term is in shares of the depth, so far and near patches count alike.
            error = distance * patch.w - dot(normal, ray)
            shift = normal[0] * patch.w, normal[1] * patch.w, normal[2] * patch.w
            terms = (*_cross(ray, normal), *shift, error)
            weight = 1 / (1 + (error / tolerance) ** 2) ** 2
            for first in range(UNKNOWNS):
                for second in range(first, UNKNOWNS + 1):
                    sums[first, second] += weight * terms[first] * terms[second]
            landed += 1
            agreeing += abs(error) < 2 * LAST_TOLERANCE
    return agreeing / max(landed, _MIN_LANDED)


@inline
def _compose(transform: np.ndarray, turn: Vector, shift: Vector) -> None:
    """Follow a transform by a small turn (Cayley's form, so it stays a rotation) and a shift."""
    scale = 1 / (1 + dot(turn, turn) / 4)
    for column in range(4):
        once = _cross(turn, _column(transform, column))
        twice = _cross(turn, once)
        for axis in range(3):
            transform[axis, column] += scale * (once[axis] + twice[axis] / 2)
    for axis in range(3):
        transform[axis, 3] += shift[axis]


@inline
def _set_identity(transform: np.ndarray) -> None:
    for row in range(4):
        for column in range(4):
            transform[row, column] = row == column


@inline
def _invert(transform: np.ndarray, inverse: np.ndarray) -> None:
    _set_identity(inverse)
    for row in range(3):
        for column in range(3):
            inverse[row, column] = transform[column, row]
        inverse[row, 3] = -dot(_column(transform, row), _column(transform, 3))


@inline
def _apply(transform: np.ndarray, ray: Vector, w: float) -> Vector:
    return (
        dot(_row(transform, 0), ray) + transform[0, 3] * w,
        dot(_row(transform, 1), ray) + transform[1, 3] * w,
        dot(_row(transform, 2), ray) + transform[2, 3] * w,
    )


@inline
def _unrotate(transform: np.ndarray, vector: Vector) -> Vector:
    return (
        dot(_column(transform, 0), vector),
        dot(_column(transform, 1), vector),
        dot(_column(transform, 2), vector),
    )


@inline
def _row(matrix: np.ndarray, row: int) -> Vector:
    return matrix[row, 0], matrix[row, 1], matrix[row, 2]


@inline
def _column(matrix: np.ndarray, column: int) -> Vector:
    return matrix[0, column], matrix[1, column], matrix[2, column]


@inline
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
