"""The sensor's noise, read from each frame, so that no sensor needs tuning.

Three variances of inverse depth are fitted, each as a power of depth: of one pixel about its
cell's plane, of a cell's mean, and of its tilt. Stereo noise comes in blobs wider than a cell,
so the last two do not follow from the first.
"""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.planar.grid import Grid, steps, tile_of
from rgbd_segmentation.planar.patches import tilt
from rgbd_segmentation.regions.masks import FULL
from rgbd_segmentation.regions.tiles import AREA, SIDE, count, total, where

PIXEL, LEVEL, TILT = range(3)
SAMPLES = 400
SPAN = 3.0  # cells between those compared, which must not share a blob of noise
_FIT_ROUNDS = 6
_STEEPEST_LAW = 4.0  # variance goes as w^0 for triangulation, and w^4 for a constant error in z
_BINS_PER_OCTAVE = 8
_OCTAVES = 11  # either side of 1 m

QUANTILE = 0.4  # of the samples; below the median, because edges and clutter only add
# From that quantile to the variance, for the chi-squared law that each sample follows.
_SAMPLE_SCALE = (1.1, 1 / (6 * 0.275), 1 / (2 * 1.02))
MAX_SHARE = 0.02  # of the depth; anything noisier is no surface
MIN_SHARE = 0.0002  # no surface is flatter, and float32 sums are no finer
MAX_QUANTUM = 0.0035  # 1/m; a Kinect's disparity step is 0.00285, and larger ones are real
JITTER = 0.25  # pixels of sideways error, which adds noise on slanted surfaces
FLAT = 5.0  # a patch is flat if its scatter is under this many pixel variances
# Sensors warp a plane by more than their noise, so trust the normal and be lenient with the level.
WARP_VARIANCES = 1.5
WARP_SHARE = 0.006  # of the depth, at most, so that a noisy sensor still sees steps
TILT_LENIENCY = 2.5
LEVEL_JITTER = 0.45
STEP_SHARE = 0.01
STEP_VARIANCES = 6.0
MIN_PATCH_PIXELS = 10.0


class Noise(NamedTuple):
    samples: np.ndarray  # log2 of each kind of variance, for each sampled cell
    log_depths: np.ndarray  # log2 w of those cells
    table: np.ndarray  # each kind of variance, for each bin of w

    @classmethod
    def empty(cls) -> "Noise":
        bins = 2 * _OCTAVES * _BINS_PER_OCTAVE
        shapes = (3, 2 * SAMPLES), 2 * SAMPLES, (bins, 3)
        return cls(*(np.zeros(shape, np.float32) for shape in shapes))


@kernel
def estimate_noise(grid: Grid, patches: np.ndarray, depth_unit: float, noise: Noise) -> None:
    """Fit the noise table to this frame, and weigh every patch by it."""
    sample_count, quantum = _sample(grid, patches, noise)
    for kind in range(3):
        at_one_metre, power = _lower_line(noise.log_depths, noise.samples[kind], sample_count)
        for index in range(len(noise.table)):
            log_w = (index + 0.5) / _BINS_PER_OCTAVE - _OCTAVES
            w = 2.0**log_w
            variance = 2.0 ** (at_one_metre + power * log_w) * _SAMPLE_SCALE[kind]
            rounding = max(quantum, depth_unit * w * w) ** 2 / 12
            # Rounding averages out over a cell only where other noise dithers it.
            floor = max(rounding if kind == PIXEL else rounding / 2, (MIN_SHARE * w) ** 2)
            pixels = AREA / 2 if kind == TILT else 1
            noise.table[index, kind] = min(
                max(variance, floor * pixels), (MAX_SHARE * w) ** 2 * pixels
            )
    for cell in range(len(patches)):
        weigh(grid, cell, patches[cell], noise.table)


@inline
def weigh(grid: Grid, cell: int, patch: np.record, table: np.ndarray) -> None:
    """Set what a patch may deviate by, and whether it is flat."""
    patch.is_flat = False
    if patch.mask == 0:
        return
    index, lens = int((_log2(patch.w) + _OCTAVES) * _BINS_PER_OCTAVE), grid.lens[cell]
    slant = (patch.a * lens.xu) ** 2 + (patch.b * lens.yv) ** 2
    patch.noise = table[index, PIXEL] + JITTER**2 * slant
    inflation = patch.noise / table[index, PIXEL]
    level = table[index, LEVEL] + LEVEL_JITTER * JITTER**2 * slant
    warp = min(WARP_VARIANCES * table[index, LEVEL], (WARP_SHARE * patch.w) ** 2)
    patch.level_weight = 1 / (level + warp)
    patch.step_limit = max((STEP_SHARE * patch.w) ** 2, STEP_VARIANCES * level)
    patch.tilt_weight = 1 / (TILT_LENIENCY * inflation * table[index, TILT])
    is_smooth = patch.scatter < min(FLAT * patch.noise, FLAT * (MAX_SHARE * patch.w) ** 2)
    patch.is_flat = is_smooth and count(patch.mask) >= MIN_PATCH_PIXELS


@inline
def _sample(grid: Grid, patches: np.ndarray, noise: Noise) -> tuple[int, float]:
    """Measure cells in rows of three. Returns their count, and the step between depth levels."""
    whole = 0
    for mask in grid.valid:
        whole += mask == FULL
    skip = whole // SAMPLES | 1  # odd, so that the samples do not line up in columns
    taken, terraces, quanta = 0, 0, 0.0
    margin = int(SPAN) * grid.stride
    for cell in range(margin, len(patches) - margin, skip):
        step = int(SPAN) * steps(grid)[taken % 2]
        before, patch, after = patches[cell - step], patches[cell], patches[cell + step]
        if before.mask & patch.mask & after.mask != FULL or taken == len(noise.log_depths):
            continue
        noise.log_depths[taken] = _log2(patch.w)
        noise.samples[PIXEL, taken] = _log2(patch.scatter)
        noise.samples[LEVEL, taken] = _log2(_bend(before, patch, after) ** 2)
        noise.samples[TILT, taken] = _log2(tilt(patch, after.a, after.b))
        taken += 1
        gap = _terrace_step(grid, cell)
        if 0 < gap < MAX_QUANTUM:
            terraces, quanta = terraces + 1, quanta + gap
    return taken, quanta / terraces if terraces > taken // 50 else 0.0


@inline
def _bend(before: np.record, patch: np.record, after: np.record) -> float:
    """The second difference of three cells' means, less what the lens makes of a plane."""
    lens_bend = patch.a * (before.x + after.x - 2 * patch.x)
    lens_bend += patch.b * (before.y + after.y - 2 * patch.y)
    return before.w + after.w - 2 * patch.w - lens_bend


@inline
def _terrace_step(grid: Grid, cell: int) -> float:
    """The gap in a tile that holds exactly two values, else 0.

    Coarse disparity with little noise turns a wall into terraces, flat within themselves.
    """
    rest = tile_of(grid, cell) - grid.inverse_depth[cell * SIDE, 0]
    others = rest * rest > 0
    gap = total(rest) / max(count(others), 1)
    error = where(others, rest - gap, 0)
    return abs(gap) if total(error * error) < 1e-4 * gap * gap else 0.0


@inline
def _lower_line(xs: np.ndarray, ys: np.ndarray, size: int) -> tuple[float, float]:
    """Quantile regression, by reweighted least squares. Returns the intercept and the slope."""
    intercept = slope = np.float32(0)
    for fit_round in range(_FIT_ROUNDS if size else 0):
        n = x = y = xx = xy = np.float32(0)
        for index in range(size):
            error = ys[index] - intercept - slope * xs[index]
            side = np.float32(QUANTILE) if error > 0 else np.float32(1 - QUANTILE)
            weight = side / max(abs(error), np.float32(0.3)) if fit_round else np.float32(1)
            n, x, y = n + weight, x + weight * xs[index], y + weight * ys[index]
            xx, xy = xx + weight * xs[index] ** 2, xy + weight * xs[index] * ys[index]
        # The ridge keeps the slope small where all samples lie at one depth.
        fitted = (xy - x * y / n) / (xx - x * x / n + 0.005 * n)
        slope = np.float32(min(max(fitted, 0), _STEEPEST_LAW))
        intercept = (y - slope * x) / n
    return intercept if size else -math.inf, slope


@inline
def _log2(value: float) -> float:
    """Within 0.05, from the float's bits, which is several times faster than `log2`."""
    bits = np.float32(value + 1e-12).view(np.int32)
    return bits / (1 << 23) - 126.957
