"""The sensor's noise, read from each frame, so that no sensor needs tuning.

Three variances of inverse depth are fitted, each as a power of depth: of one pixel about its
cell's plane, of a cell's level, and of its tilt. Stereo noise comes in blobs wider than a cell,
so the last two do not follow from the first.
"""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.tables import Row, batch, one
from rgbd_segmentation.compiler.simd.tiles import AREA, Mask, Tile, count, total, where
from rgbd_segmentation.planar.measure.grid import CellGrid, batches, steps, tile_of
from rgbd_segmentation.planar.measure.patches import tilt
from rgbd_segmentation.sensor.noise import (
    ASSUMED_DEVIATION,
    BINS_PER_OCTAVE,
    LEVEL,
    OCTAVES,
    PIXEL,
    TILT,
    Noise,
    rough_log2,
)

_LOG_W = 3  # the row of the samples that follows the three kinds of variance
_BIN_RATIO = 2 ** (1 / BINS_PER_OCTAVE)
_SAMPLES = 400
_MIN_SAMPLES = 8
_MIN_SAMPLE_PIXELS = 40
_SPAN = 3  # cells between those compared, which must not share a blob of noise

_QUANTILE = 0.4  # of the samples; below the median, because edges and clutter only add
# From that quantile to the variance, by the chi-squared law that each kind of sample follows.
_TO_VARIANCE = (1.1, 1 / (6 * 0.275), 1 / (2 * 1.02))
_FIT_ROUNDS = 6
_STEEPEST_LAW = 4.0  # variance goes as w^0 for triangulation, and w^4 for a constant error in z

MAX_SHARE = 0.02  # of the depth: the most noise that is allowed for
_HOPELESS_SHARE = 0.04  # this is no sensor's noise, and allowing for any would find chance planes
_MIN_SHARE = 0.0002  # no surface is flatter, and float32 sums are no finer
_MAX_QUANTUM = 0.0035  # 1/m; a Kinect's disparity step is 0.00285, and larger steps are real
_MIN_TERRACE_SHARE = 0.02


def sample_room() -> np.ndarray:
    """For each sampled cell, log2 of each kind of variance and of its inverse depth."""
    return np.zeros((4, 2 * _SAMPLES), np.float32)


def estimate_noise(grid: CellGrid, samples: np.ndarray) -> Noise:
    """A new noise table, fitted to this frame."""
    noise = np.empty_like(grid.noise)
    _fit_noise(grid, samples, noise)
    return noise


@stage
def _fit_noise(grid: CellGrid, samples: np.ndarray, noise: Noise) -> None:
    depth_unit = 1 / np.float64(grid.units_per_metre) if len(grid.integers) else 0.0
    sample_count, quantum = _sample(grid, samples)
    steepest = _STEEPEST_LAW
    for kind in (PIXEL, LEVEL, TILT):
        pixels = AREA / 2 if kind == TILT else 1.0  # a tilt is summed over the cell
        at_one_metre, power = np.log2(pixels * ASSUMED_DEVIATION**2), 0.0
        if sample_count >= _MIN_SAMPLES:
            at_one_metre, power = _lower_line(
                samples[_LOG_W], samples[kind][:sample_count], steepest
            )
        # Curves add far more to the other two, so a person in front of a wall would pass for noise.
        if kind == PIXEL:
            steepest = power
        log_w = 0.5 / BINS_PER_OCTAVE - OCTAVES
        w, fitted = 2.0**log_w, 2.0 ** (at_one_metre + power * log_w) * _TO_VARIANCE[kind]
        growth = 2.0 ** (power / BINS_PER_OCTAVE)
        for index in range(len(noise[kind])):
            # Rounding averages out over a cell only where other noise dithers it.
            rounding = max(quantum, depth_unit * w * w) ** 2 / (12 if kind == PIXEL else 24)
            least, most = max(rounding, (_MIN_SHARE * w) ** 2), (MAX_SHARE * w) ** 2
            most = least if fitted > (_HOPELESS_SHARE * w) ** 2 and kind == PIXEL else most
            noise[kind][index] = min(max(fitted, least * pixels), most * pixels)
            w, fitted = w * _BIN_RATIO, fitted * growth


@inline
def _sample(grid: CellGrid, samples: np.ndarray) -> tuple[int, float]:
    """Measure cells in rows of three. Returns their count, and the step between depth levels."""
    usable, patches = 0, grid.patches
    for start in batches(grid):
        usable += count(batch(patches, start).valid_pixels >= _MIN_SAMPLE_PIXELS)
    skip = usable // _SAMPLES | 1  # odd, so that the samples do not line up in columns
    taken, terraces, gaps = 0, 0, 0.0
    for cell in range(_SPAN * grid.stride, len(patches) - _SPAN * grid.stride, skip):
        step, patch = _SPAN * steps(grid)[taken % 2], one(patches, cell)
        before, after = one(patches, cell - step), one(patches, cell + step)
        fewest = min(before.pixels, patch.pixels, after.pixels)
        if fewest < _MIN_SAMPLE_PIXELS or taken == len(samples[_LOG_W]):
            continue
        samples[_LOG_W][taken] = rough_log2(patch.w)
        samples[PIXEL][taken] = rough_log2(patch.scatter)
        samples[LEVEL][taken] = rough_log2(_kink(before, patch, after) ** 2)
        samples[TILT][taken] = rough_log2(tilt(patch, after.a, after.b))
        taken += 1
        gap = _terrace_step(tile_of(grid, cell) - patch.w, patch.mask)
        if 0 < gap < _MAX_QUANTUM:
            terraces, gaps = terraces + 1, gaps + gap
    return taken, gaps / terraces if terraces > _MIN_TERRACE_SHARE * taken else 0.0


@inline
def _kink(before: Row, patch: Row, after: Row) -> float:
    """The second difference of three patches' levels, less what their uneven spacing adds."""
    x, y = before.x + after.x - 2 * patch.x, before.y + after.y - 2 * patch.y
    return before.w + after.w - 2 * patch.w - patch.a * x - patch.b * y


@inline
def _terrace_step(centred: Tile, mask: Mask) -> float:
    """The gap in a tile that holds exactly two values, else 0.

    Coarse disparity with little noise turns a wall into terraces, flat within themselves.
    """
    upper = mask & (centred > 0)
    if upper == 0 or upper == mask:
        return 0.0
    excess = total(where(upper, centred, 0))
    high, low = excess / count(upper), -excess / count(mask & ~upper)
    error = where(mask, centred - where(upper, high, low), 0)
    return high - low if total(error * error) < (0.01 * (high - low)) ** 2 else 0.0


@inline
def _lower_line(xs: np.ndarray, ys: np.ndarray, steepest: float) -> tuple[float, float]:
    """The intercept and slope of a quantile regression, with the slope from 0 to `steepest`."""
    intercept = slope = np.float32(0)
    for fit_round in range(_FIT_ROUNDS):
        n = x = y = xx = xy = np.float32(0)
        for index in range(len(ys)):
            error = ys[index] - intercept - slope * xs[index]
            side = np.float32(_QUANTILE) if error > 0 else np.float32(1 - _QUANTILE)
            weight = side / max(abs(error), np.float32(0.3)) if fit_round else np.float32(1)
            n, x, y = n + weight, x + weight * xs[index], y + weight * ys[index]
            xx, xy = xx + weight * xs[index] ** 2, xy + weight * xs[index] * ys[index]
        # The ridge keeps the slope small where all samples lie at one depth.
        fitted = (xy - x * y / n) / (xx - x * x / n + 0.005 * n)
        slope = np.float32(min(max(float(fitted), 0.0), steepest))
        intercept = (y - slope * x) / n
    return float(intercept), float(slope)
