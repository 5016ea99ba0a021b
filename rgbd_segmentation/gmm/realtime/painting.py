"""The return from samples to pixels."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.gmm.casts import single
from rgbd_segmentation.gmm.realtime.band import Band
from rgbd_segmentation.gmm.realtime.own_depth import Masks
from rgbd_segmentation.gmm.realtime.sampling import CELL, Sampler, enlarge
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.regions.runs import find_runs
from rgbd_segmentation.sensor.continuity import jump_limit
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.sensor.noise import Noise


class _Fine(NamedTuple):
    """The images that are finer than cells."""

    labels: np.ndarray  # of samples
    sites: np.ndarray
    step: int  # pixels across a sample
    depth: np.ndarray  # of pixels
    has_own_depth: np.ndarray


def paint_labels(
    frame: Frame, step: int, labels: np.ndarray, label_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's uint16 label, from samples `step` pixels wide, and each label's count."""
    pixels, counts = np.zeros(frame.depth.shape, np.uint16), np.zeros(label_count, np.int64)
    enlarge(labels, step, pixels)
    if frame.ignore is not None:
        np.copyto(pixels, 0, where=frame.ignore)
    _count(find_runs(pixels), counts)
    return pixels, counts


def paint_own_depth(
    frame: Frame,
    sampler: Sampler,
    labels: np.ndarray,
    masks: Masks,
    is_own: np.ndarray,
    band: Band,
    noise: Noise,
) -> np.ndarray:
    """HxW bool: false where a labelled pixel's depth is the background's. `labels` are samples'."""
    fine = _Fine(labels, band.sites, sampler.step, frame.metres, np.empty(frame.depth.shape, bool))
    _check_depth(fine, masks, is_own, noise, sampler.slope)
    return fine.has_own_depth


@stage
def _count(runs: np.ndarray, counts: np.ndarray) -> None:
    for run in runs:
        counts[run.label] += run.stop - run.start


@inline
def _own_range(
    masks: Masks, is_own: np.ndarray, row: int, column: int, label: int
) -> tuple[float, float]:
    """The least and the most depth that an object has in a cell and the eight around it."""
    near, far = single(np.inf), single(0)
    for y in range(max(row - 1, 0), min(row + 2, is_own.shape[0])):
        for x in range(max(column - 1, 0), min(column + 2, is_own.shape[1])):
            counts, z = is_own[y, x] & (masks.labels[y, x] == label), masks.depth[y, x]
            near, far = min(near, z if counts else near), max(far, z if counts else far)
    return near, far


@stage
def _check_depth(fine: _Fine, masks: Masks, is_own: np.ndarray, noise: Noise, slope: float) -> None:
    """Only the cells of the band, and those that lack their own depth, are in doubt."""
    fine.has_own_depth[:] = True
    for row in range(len(is_own)):
        for column in range(is_own.shape[1]):
            is_stray = (masks.labels[row, column] > 0) & ~is_own[row, column]
            if is_stray | (fine.sites[CELL * row, CELL * column] != NONE):
                _check_cell(fine, masks, is_own, noise, slope, row, column)


@inline
def _check_cell(
    fine: _Fine, masks: Masks, is_own: np.ndarray, noise: Noise, slope: float, row: int, column: int
) -> None:
    """A pixel's depth is its own if it continues that of its object nearby."""
    label, near, far, step = 0, 0.0, 0.0, fine.step
    for corner in range(CELL * CELL):
        top, left = CELL * row + corner // CELL, CELL * column + corner % CELL
        if fine.labels[top, left] == 0:
            continue
        if fine.labels[top, left] != label:
            label = fine.labels[top, left]
            near, far = _own_range(masks, is_own, row, column, label)
            margin = jump_limit(noise, far, slope) / 2 if far else 0.0
            near, far = near - margin, far + margin
        y = x = 0
        while y < step:  # Loops this short would be slowed by vectorising them.
            pixel = step * top + y, step * left + x
            z = fine.depth[pixel]
            fine.has_own_depth[pixel] = (near < z) & (z < far)
            y, x = (y, x + 1) if x + 1 < step else (y + 1, 0)
