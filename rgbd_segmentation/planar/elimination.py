"""Small symmetric least-squares systems, solved inside kernels."""

import numpy as np

from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.simd.tiles import Tile, total

UNKNOWNS = 6


@inline
def add_equations(sums: np.ndarray, terms: tuple[Tile, ...]) -> None:
    """Add 64 equations to the upper triangle: six regressors and, last, the value."""
    p, q, r, s, t, u, value = terms
    _add_row(sums[0], (p, q, r, s, t, u, value))
    _add_row(sums[1], (q, r, s, t, u, value))
    _add_row(sums[2], (r, s, t, u, value))
    _add_row(sums[3], (s, t, u, value))
    _add_row(sums[4], (t, u, value))
    _add_row(sums[5], (u, value))


@inline
def _add_row(row: np.ndarray, terms: tuple[Tile, ...]) -> None:
    """The first term times each. A tuple's length is fixed, so this loop unrolls."""
    for index in range(len(terms)):
        row[UNKNOWNS + 1 - len(terms) + index] += total(terms[0] * terms[index])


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
