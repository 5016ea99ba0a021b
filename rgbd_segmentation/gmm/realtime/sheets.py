"""Sheets: objects so thin that they lie within their support's noise, such as a card."""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.geometry.vectors import Vector, add_to, length, minus, scaled, vector
from rgbd_segmentation.gmm.meanshift import mode_segments
from rgbd_segmentation.gmm.realtime.cells import Cells
from rgbd_segmentation.gmm.realtime.structure import Structure, height_over
from rgbd_segmentation.regions.disjoint_sets import NONE

_SAME_COLOR = 6.0  # Luv
_THINNEST = 0.002  # metres; paint alone moves a structured-light reading by about half of this
_SHORTEST_RIM = 16  # cells
_REACH = 2  # cells
_STEP_OVER_SCATTER = 1.2
_ENCLOSED = 0.5  # the least share of a rim that must border on the support
_SIZE, _RIM, _SAMPLES, _STEP, _STEP_SQUARED, _SHADED, _COLUMNS = range(7)


def find_sheets(cells: Cells, structure: Structure) -> np.ndarray:
    """Which cells belong to a colour on a support that stands above it all along its rim.

    One cell's step is lost in noise, but a whole rim's is not. A shadow or a print has none.
    """
    kinds = structure.beneath.reshape(-1, cells.columns)
    segments, count = mode_segments(cells.modes, _SAME_COLOR, kinds)
    sheets = np.zeros(len(structure.beneath), bool)
    _find(cells, structure, segments, np.zeros((count, _COLUMNS)), sheets)
    _add_rims(cells, structure.beneath, np.flatnonzero(sheets), sheets)
    return sheets


@stage
def _find(
    cells: Cells,
    structure: Structure,
    segments: np.ndarray,
    sums: np.ndarray,
    sheets: np.ndarray,
) -> None:
    rows, columns = segments.shape
    for segment in segments.flat:
        if segment != NONE:
            sums[segment, _SIZE] += 1
    for row in range(_REACH, rows - _REACH):
        for column in range(_REACH, columns - _REACH):
            segment = segments[row, column]
            if segment != NONE and _SHORTEST_RIM <= sums[segment, _SIZE] < segments.size / 4:
                _add_steps(cells, structure, segments, row, column, sums)
    for cell, segment in enumerate(segments.flat):
        if segment != NONE and sums[segment, _SAMPLES] >= _SHORTEST_RIM:
            samples = sums[segment, _SAMPLES]
            step = sums[segment, _STEP] / samples
            scatter = math.sqrt(abs(sums[segment, _STEP_SQUARED] / samples - step * step))
            doubt = 1 + sums[segment, _SHADED] / samples
            is_raised = step > doubt * max(_THINNEST, _STEP_OVER_SCATTER * scatter)
            sheets[cell] = is_raised and samples > _ENCLOSED * sums[segment, _RIM]


@inline
def _add_steps(
    cells: Cells,
    structure: Structure,
    segments: np.ndarray,
    row: int,
    column: int,
    sums: np.ndarray,
) -> None:
    """Compare a cell just inside a rim with one on a larger segment, past the blurred edge."""
    segment, columns = segments[row, column], segments.shape[1]
    for down, right in ((0, 1), (0, -1), (1, 0), (-1, 0)):
        beyond = segments[row + _REACH * down, column + _REACH * right]
        if segments[row + down, column + right] == segment or beyond == segment:
            continue
        cell, stride = row * columns + column, down * columns + right
        inner, outer, support = cell - stride, cell + _REACH * stride, structure.beneath[cell]
        sums[segment, _RIM] += 1
        is_level = structure.beneath[inner] == support == structure.beneath[outer]
        if is_level and sums[beyond, _SIZE] > sums[segment, _SIZE]:
            step = height_over(structure.equations, support, vector(cells.points, inner, 0))
            step -= height_over(structure.equations, support, vector(cells.points, outer, 0))
            add_to(sums, segment, _SAMPLES, (1.0, step, step * step))
            sums[segment, _SHADED] += _is_shade(
                vector(cells.modes, cell, 0), vector(cells.modes, outer, 0)
            )


@inline
def _is_shade(color: Vector, lit: Vector) -> bool:
    """A shadow is darker, and scales L, u and v alike."""
    return color[0] < lit[0] and length(minus(color, scaled(lit, color[0] / lit[0]))) < _SAME_COLOR


@stage
def _add_rims(cells: Cells, beneath: np.ndarray, cores: np.ndarray, sheets: np.ndarray) -> None:
    """A cell on a sheet's edge has a mixed colour, and goes with the side that it is more like."""
    for core in cores:
        for step in (1, -1, cells.columns, -cells.columns):
            if 0 <= core + 2 * step < len(sheets) and beneath[core + step] != NONE:
                color = vector(cells.colors, core + step, 0)
                inward = length(minus(color, vector(cells.colors, core, 0)))
                outward = length(minus(color, vector(cells.colors, core + 2 * step, 0)))
                sheets[core + step] |= inward < outward
