"""Sheets: objects so thin that they lie within their support's noise, such as a card."""

import numpy as np

from rgbd_segmentation.gmm.cells import Cells
from rgbd_segmentation.gmm.groups import NONE
from rgbd_segmentation.gmm.meanshift import mode_segments
from rgbd_segmentation.gmm.structure import Structure, height_over
from rgbd_segmentation.jit import kernel

_SAME_COLOR = 6.0  # Luv
_THINNEST = 0.002  # metres; paint alone moves a structured-light reading by about half of this
_SHORTEST_RIM = 24  # cells
_STEP_OVER_SCATTER = 1.2
_ENCLOSED = 0.5  # the least share of a rim that must border on the support
_RIM, _SAMPLES, _STEP, _STEP_SQUARED = range(4)


def find_sheets(cells: Cells, structure: Structure) -> np.ndarray:
    """Which cells belong to a colour on a support that stands above it all along its rim.

    One cell's step is lost in noise, but a whole rim's is not. A shadow or a print has none.
    """
    kinds = structure.supports.reshape(-1, cells.columns)
    segments, count = mode_segments(cells.modes, _SAME_COLOR, kinds)
    sizes = np.bincount(segments.ravel() + 1, minlength=count + 1)[1:]
    sums = np.zeros((count + 1, 4))
    _measure_rims(cells.points, structure, segments, sizes, sums)
    samples = np.maximum(sums[:, _SAMPLES], 1)
    step = sums[:, _STEP] / samples
    variance = sums[:, _STEP_SQUARED] / samples - step**2
    is_sheet = (samples >= _SHORTEST_RIM) & (samples > _ENCLOSED * sums[:, _RIM])
    is_sheet &= (step > _THINNEST) & (step**2 > _STEP_OVER_SCATTER**2 * variance)
    return is_sheet.take(segments.ravel())


@kernel
def _measure_rims(
    points: np.ndarray,
    structure: Structure,
    segments: np.ndarray,
    sizes: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Compare a cell just inside each rim with one on a larger segment, past the blurred edge."""
    rows, columns = segments.shape
    for row in range(3, rows - 3):
        for column in range(3, columns - 3):
            segment = segments[row, column]
            if segment == NONE or sizes[segment] < _SHORTEST_RIM:
                continue
            for down, right in ((0, 1), (0, -1), (1, 0), (-1, 0)):
                if segments[row + down, column + right] == segment:
                    continue
                cell, stride = row * columns + column, down * columns + right
                inner, outer, support = cell - stride, cell + 3 * stride, structure.supports[cell]
                beyond = segments[row + 3 * down, column + 3 * right]
                sums[segment, _RIM] += beyond != segment
                is_level = structure.supports[inner] == support == structure.supports[outer]
                if is_level and sizes[beyond] > sizes[segment]:
                    step = height_over(structure.equations, support, points, inner)
                    step -= height_over(structure.equations, support, points, outer)
                    sums[segment, _SAMPLES] += 1
                    sums[segment, _STEP] += step
                    sums[segment, _STEP_SQUARED] += step * step
