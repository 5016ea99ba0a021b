"""The return from samples to pixels."""

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel, stage
from rgbd_segmentation.gmm.casts import single
from rgbd_segmentation.gmm.realtime.band import Band
from rgbd_segmentation.gmm.realtime.own_depth import Masks
from rgbd_segmentation.gmm.realtime.sampling import CELL, Sampler
from rgbd_segmentation.sensor.continuity import jump_limit
from rgbd_segmentation.sensor.depth import Units, depth_units, metres
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.sensor.noise import Noise


def paint_labels(
    frame: Frame, step: int, labels: np.ndarray, label_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's uint16 label, from samples `step` pixels wide, and each label's count."""
    (height, width), (rows, columns) = frame.depth.shape, labels.shape
    wide = cv2.resize(labels, (step * columns, rows), interpolation=cv2.INTER_NEAREST)
    pixels, counts = wide.repeat(step, axis=0), np.zeros(label_count, np.int64)
    if pixels.shape == (height, width) and frame.ignore is None:
        _count(labels.ravel(), counts)
        return pixels, counts * step * step
    margins = 0, height - step * rows, 0, width - step * columns
    pixels = cv2.copyMakeBorder(pixels, *margins, cv2.BORDER_REPLICATE)
    if frame.ignore is not None:
        np.copyto(pixels, 0, where=frame.ignore)
    _count(pixels.ravel(), counts)
    return pixels, counts


def paint_own_depth(
    frame: Frame,
    sampler: Sampler,
    pixels: np.ndarray,
    masks: Masks,
    is_own: np.ndarray,
    band: Band,
    noise: Noise,
) -> np.ndarray:
    """HxW bool: false where a labelled pixel's depth is the background's."""
    is_doubtful = (masks.labels > 0) & ~is_own
    np.put(is_doubtful, band.cells, True)
    has_own_depth, doubtful = np.ones(pixels.shape, bool), np.flatnonzero(is_doubtful)
    images = pixels, frame.depth, depth_units(frame)
    _check_depth(
        *images, masks, is_own, doubtful, CELL * sampler.step, noise, sampler.slope, has_own_depth
    )
    return has_own_depth


@stage
def _count(labels: np.ndarray, counts: np.ndarray) -> None:
    """By runs, since adding to one count over and over is slow. Label 0 is left at 0."""
    label = start = 0
    for index in range(len(labels)):
        if labels[index] != label:
            counts[label] += index - start
            label, start = labels[index], index
    counts[label] += len(labels) - start
    counts[0] = 0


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


@kernel
def _check_depth(
    pixels: np.ndarray,
    depth: np.ndarray,
    units: Units,
    masks: Masks,
    is_own: np.ndarray,
    cells: np.ndarray,
    side: int,
    noise: Noise,
    slope: float,
    has_own_depth: np.ndarray,
) -> None:
    """In these cells, a pixel's depth is its own if it continues that of its object nearby."""
    for cell in cells:
        row, column = divmod(np.uint32(cell), np.uint32(is_own.shape[1]))
        label, near, far = 0, 0.0, 0.0
        for y in range(side * row, side * row + side):
            for x in range(side * column, side * column + side):
                if pixels[y, x] == 0:
                    continue
                if pixels[y, x] != label:
                    label = pixels[y, x]
                    near, far = _own_range(masks, is_own, int(row), int(column), label)
                    margin = jump_limit(noise, far, slope) / 2 if far else 0.0
                    near, far = near - margin, far + margin
                has_own_depth[y, x] = near < metres(depth[y, x], units) < far
