"""Rigid motions as 4x4 matrices, in kernels. `back` takes this frame's points to the last."""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.geometry.vectors import Vector, cross, dot, length, rotated, store


def inverse(transform: np.ndarray) -> np.ndarray:
    """A new matrix, for use outside kernels."""
    undone = np.empty((4, 4))
    invert(transform, undone)
    return undone


def product(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`first @ second`, in a fraction of the time that NumPy takes to set it up."""
    both = np.empty((4, 4))
    multiply(first, second, both)
    return both


@inline
def multiply(first: np.ndarray, second: np.ndarray, both: np.ndarray) -> None:
    """`product`, in place."""
    set_identity(both)
    for column in range(4):
        store(both[:, column], moved_ray(first, _column(second, column), second[3, column]))


@inline
def travel(transform: np.ndarray) -> tuple[float, float]:
    """The metres by which a motion shifts, and the radians by which it turns."""
    cosine = (transform[0, 0] + transform[1, 1] + transform[2, 2] - 1) / 2
    return length(_column(transform, 3)), math.acos(min(max(cosine, -1.0), 1.0))


@inline
def moved(transform: np.ndarray, point: Vector) -> Vector:
    return moved_ray(transform, point, 1.0)


@inline
def moved_ray(transform: np.ndarray, ray: Vector, w: float) -> Vector:
    """Move the point `ray / w`, and multiply it by `w` again."""
    x, y, z = rotated(ray, transform)
    return x + transform[0, 3] * w, y + transform[1, 3] * w, z + transform[2, 3] * w


@inline
def bring_plane_forward(plane: np.record, back: np.ndarray) -> None:
    """Move a record's `a`, `b` and `c` from the previous frame to this one."""
    normal = plane.a, plane.b, plane.c
    scale = 1 / (1 - dot(normal, _column(back, 3)))
    a, b, c = _unrotate(back, normal)
    plane.a, plane.b, plane.c = a * scale, b * scale, c * scale


@inline
def compose(transform: np.ndarray, turn: Vector, shift: Vector) -> None:
    """Follow a transform by a small turn (Cayley's form, so it stays a rotation) and a shift."""
    scale = 1 / (1 + dot(turn, turn) / 4)
    for column in range(4):
        once = cross(turn, _column(transform, column))
        twice = cross(turn, once)
        for axis in range(3):
            transform[axis, column] += scale * (once[axis] + twice[axis] / 2)
    for axis in range(3):
        transform[axis, 3] += shift[axis]


@inline
def set_identity(transform: np.ndarray) -> None:
    for row in range(4):
        for column in range(4):
            transform[row, column] = row == column


@stage
def invert(transform: np.ndarray, inverse: np.ndarray) -> None:
    set_identity(inverse)
    for row in range(3):
        for column in range(3):
            inverse[row, column] = transform[column, row]
        inverse[row, 3] = -dot(_column(transform, row), _column(transform, 3))


@inline
def _unrotate(transform: np.ndarray, vector: Vector) -> Vector:
    return (
        dot(_column(transform, 0), vector),
        dot(_column(transform, 1), vector),
        dot(_column(transform, 2), vector),
    )


@inline
def _column(matrix: np.ndarray, column: int) -> Vector:
    return matrix[0, column], matrix[1, column], matrix[2, column]
