"""Small symmetric least-squares systems, solved inside kernels."""

import numpy as np

from rgbd_segmentation.jit import kernel

UNKNOWNS = 6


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
