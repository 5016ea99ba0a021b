"""3-vectors as tuples, which kernels keep in registers."""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline

Vector = tuple[float, float, float]


@inline
def vector(table: np.ndarray, row: int, column: int) -> Vector:
    """Three neighbouring columns of a row."""
    return table[row, column], table[row, column + 1], table[row, column + 2]


@inline
def add_to(table: np.ndarray, row: int, column: int, a: Vector) -> None:
    table[row, column] += a[0]
    table[row, column + 1] += a[1]
    table[row, column + 2] += a[2]


@inline
def plus(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def scaled(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def length(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@inline
def unit(a: Vector) -> Vector:
    """The direction of a vector; zero stays zero."""
    return scaled(a, 1 / (length(a) + np.float32(1e-12)))  # type: ignore[arg-type]


@inline
def as_vector(array: np.ndarray) -> Vector:
    return array[0], array[1], array[2]


@inline
def store(array: np.ndarray, a: Vector) -> None:
    array[0], array[1], array[2] = a


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def across(a: Vector, direction: Vector) -> Vector:
    """The part of a vector at right angles to a unit direction."""
    return minus(a, scaled(direction, dot(a, direction)))


@inline
def rotated(a: Vector, matrix: np.ndarray) -> Vector:
    """A vector turned by the rotation in a 3x3 or 4x4 matrix."""
    return dot(vector(matrix, 0, 0), a), dot(vector(matrix, 1, 0), a), dot(vector(matrix, 2, 0), a)


@inline
def along_axis(axis: int, size: float) -> Vector:
    """A vector of this signed length, along the x, y or z axis."""
    return size * (axis == 0), size * (axis == 1), size * (axis == 2)


@inline
def mean_of(points: np.ndarray) -> Vector:
    """The mean of Nx3 points."""
    total = 0.0, 0.0, 0.0
    for row in range(len(points)):
        total = plus(total, as_vector(points[row]))
    return scaled(total, 1 / len(points))
