"""The return from samples to pixels."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.gmm.casts import single
from rgbd_segmentation.gmm.realtime.band import Band
from rgbd_segmentation.gmm.realtime.own_depth import Masks
from rgbd_segmentation.gmm.realtime.sampling import CELL, Sampler, enlarge, place_of
from rgbd_segmentation.regions.runs import find_runs
from rgbd_segmentation.sensor.continuity import jump_limit
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.sensor.noise import Noise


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
    is_doubtful = (masks.labels > 0) & ~is_own
    np.put(is_doubtful, band.cells, True)
    has_own_depth, doubtful = np.ones(frame.depth.shape, bool), np.flatnonzero(is_doubtful)
    images = labels, sampler.step, frame.metres
    _check_depth(*images, masks, is_own, doubtful, noise, sampler.slope, has_own_depth)
    return has_own_depth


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
def _check_depth(
    labels: np.ndarray,
    step: int,
    depth: np.ndarray,
    masks: Masks,
    is_own: np.ndarray,
    cells: np.ndarray,
    noise: Noise,
    slope: float,
    has_own_depth: np.ndarray,
) -> None:
    """In these cells, a pixel's depth is its own if it continues that of its object nearby."""
    for cell in cells:
        row, column = place_of(cell, is_own)
        label, near, far = 0, 0.0, 0.0
        for corner in range(CELL * CELL):
            top, left = CELL * row + corner // CELL, CELL * column + corner % CELL
            if labels[top, left] == 0:
                continue
            if labels[top, left] != label:
                label = labels[top, left]
                near, far = _own_range(masks, is_own, row, column, label)
                margin = jump_limit(noise, far, slope) / 2 if far else 0.0
                near, far = near - margin, far + margin
            y = x = 0
            while y < step:  # A `for` loop this short would be slowed by vectorising it.
                pixel = step * top + y, step * left + x
                has_own_depth[pixel] = (near < depth[pixel]) & (depth[pixel] < far)
                y, x = (y, x + 1) if x + 1 < step else (y + 1, 0)
