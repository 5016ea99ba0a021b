"""Small symmetric least-squares systems, solved inside kernels."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.tiles import Tile, totals

UNKNOWNS = 6


@inline
def add_equations(sums: np.ndarray, terms: tuple[Tile, ...]) -> None:
    """Add 64 equations to the upper triangle: six regressors and, last, the value."""
    p, q, r, s, t, u, value = terms
    _add(sums, 0, totals(p * p, p * q, p * r, p * s, p * t, p * u, p * value))
    _add(sums, 1, totals(q * q, q * r, q * s, q * t, q * u, q * value))
    _add(sums, 2, totals(r * r, r * s, r * t, r * u, r * value))
    _add(sums, 3, totals(s * s, s * t, s * u, s * value))
    _add(sums, 4, totals(t * t, t * u, t * value))
    _add(sums, 5, totals(u * u, u * value))


@inline
def _add(sums: np.ndarray, row: int, products: tuple[float, ...]) -> None:
    for index in range(len(products)):
        sums[row][row + index] += products[index]


@inline
def eliminate(sums: np.ndarray, unknowns: int) -> None:
    """Solve normal equations in place: sums of products of the regressors and, last, the value.

    Only the upper triangle is read. Afterwards the last column holds the coefficients,
    and the last row what each regressor explained beyond those before it.
    """
    for pivot in range(unknowns):
        sums[pivot, pivot] = share = 1 / (sums[pivot, pivot] + 1e-9)
        sums[unknowns, pivot] = sums[pivot, unknowns] ** 2 * share
        for row in range(pivot + 1, unknowns):
            factor = sums[pivot, row] * share
            for column in range(row, unknowns + 1):
                sums[row, column] -= factor * sums[pivot, column]
    for row in range(unknowns - 1, -1, -1):
        value = sums[row, unknowns]
        for column in range(row + 1, unknowns):
            value -= sums[row, column] * sums[column, unknowns]
        sums[row, unknowns] = value * sums[row, row]
