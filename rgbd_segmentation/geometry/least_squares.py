"""Small symmetric least-squares systems, solved inside kernels."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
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


@kernel
def eliminate(sums: np.ndarray) -> None:
    """Solve normal equations in place: sums of products of six regressors and, last, the value.

    Only the upper triangle is read. Afterwards the last column holds the six coefficients,
    and the last row what each regressor explained beyond those before it.
    """
    for pivot in range(UNKNOWNS):
        sums[pivot, pivot] += 1e-9
        sums[UNKNOWNS, pivot] = sums[pivot, UNKNOWNS] ** 2 / sums[pivot, pivot]
        for row in range(pivot + 1, UNKNOWNS):
            factor = sums[pivot, row] / sums[pivot, pivot]
            for column in range(row, UNKNOWNS + 1):
                sums[row, column] -= factor * sums[pivot, column]
    for row in range(UNKNOWNS - 1, -1, -1):
        for column in range(row + 1, UNKNOWNS):
            sums[row, UNKNOWNS] -= sums[row, column] * sums[column, UNKNOWNS]
        sums[row, UNKNOWNS] /= sums[row, row]
