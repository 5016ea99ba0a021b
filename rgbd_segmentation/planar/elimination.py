"""Small symmetric least-squares systems, solved inside kernels."""

import numpy as np

from rgbd_segmentation.jit import kernel

UNKNOWNS = 6


def normal_equations(*count: int) -> np.ndarray:
    """Room for sums of products of six regressors and, last, the value that they fit."""
    return np.zeros((*count, UNKNOWNS + 1, UNKNOWNS + 1))


@kernel
def eliminate(sums: np.ndarray) -> None:
    """Solve in place, reading only the upper triangle.

    Afterwards the last column holds the six coefficients and the squared error left, and the
    last row what each regressor explained beyond those before it.
    """
    for pivot in range(UNKNOWNS):
        sums[pivot, pivot] += 1e-9
        sums[UNKNOWNS, pivot] = sums[pivot, UNKNOWNS] ** 2 / sums[pivot, pivot]
        for row in range(pivot + 1, UNKNOWNS + 1):
            factor = sums[pivot, row] / sums[pivot, pivot]
            for column in range(row, UNKNOWNS + 1):
                sums[row, column] -= factor * sums[pivot, column]
    for row in range(UNKNOWNS - 1, -1, -1):
        for column in range(row + 1, UNKNOWNS):
            sums[row, UNKNOWNS] -= sums[row, column] * sums[column, UNKNOWNS]
        sums[row, UNKNOWNS] /= sums[row, row]
