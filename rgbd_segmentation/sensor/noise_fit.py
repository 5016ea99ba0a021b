"""Fits the noise table to samples of a frame's variances, each kind as a power of depth."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.sensor.noise import (
    ASSUMED_DEVIATION,
    BINS_PER_OCTAVE,
    LEVEL,
    OCTAVES,
    PIXEL,
    TILT,
    Noise,
)

TILT_PIXELS = 32.0  # a tilt's variance is summed over a cell, and is about this many pixels'
# Level over tilt. A phone's smoothed lidar reaches 3; more is the steps of a stack, not noise.
_BROADEST_BLOB = 6.0
_MIN_SAMPLES = 8
_MIN_BROAD_SAMPLES = 20
_QUANTILE = 0.4  # of the samples; below the median, because edges and clutter only add
_CLUTTERED_QUANTILE = 0.1  # where most samples may span an edge, the fit comes from below
# By the chi-squared law that each kind of sample follows: from that quantile to the variance,
_TO_VARIANCE = (1.1, 1 / (6 * 0.42), 1 / (2 * 1.02))
_OUTLIER = (5.0, 4.4, 3.8)  # and the octaves above it that one sample in a thousand reaches.
_FIT_ROUNDS = 16
_STEEPEST_LAW = 4.0  # variance goes as w^0 for triangulation, and w^4 for a constant error in z
_LEAST_LAW = (0.0, -1.0, -1.0)  # stereo's blobs grow stronger as its pattern fades with distance
_MIN_SHARE = 0.0002  # of the depth; no surface is flatter, and float32 sums are no finer
# One frame's few samples leave a variance a fifth unsure, and a sensor changes slowly. So each
# estimate moves it by this share, and it rises by at most this, or less with no broad surface seen.
_GAIN, _MAX_RISE, _MAX_BLIND_RISE = 0.25, 1.15, 1.02


class NoiseSamples(NamedTuple):
    """Sampled cells, with room to spare. The values are logarithms to the base 2."""

    w: np.ndarray
    variances: np.ndarray  # a row for each kind
    is_broad: np.ndarray  # 1 on a surface that is flat far around, as a body is not; else 0
    everywhere: np.ndarray  # ones

    @classmethod
    def with_room(cls, size: int) -> "NoiseSamples":
        w, is_broad = np.zeros((2, size), np.float32)
        return cls(w, np.zeros((3, size), np.float32), is_broad, np.ones(size, np.float32))


class Rounding(NamedTuple):
    """The steps in which a sensor reports."""

    inverse_depth: float  # 1/m, as from whole or fractional pixels of disparity
    depth: float  # metres; 0 for floating point


@inline
def fit_noise(
    samples: NoiseSamples, size: int, rounding: Rounding, earlier: Noise, noise: Noise
) -> None:
    """Fill `noise` from the first `size` samples. `earlier` is the last estimate, or empty."""
    steepest, broad = _STEEPEST_LAW, 0.0
    for index in range(size):
        broad += samples.is_broad[index]
    for kind in (PIXEL, LEVEL, TILT):
        pixels = TILT_PIXELS if kind == TILT else 1.0
        at_one_metre, power = np.log2(pixels * ASSUMED_DEVIATION**2), 0.0
        # Curves add far more to the other two, so a crowd would pass for noise.
        is_trusted = kind == PIXEL or broad >= _MIN_BROAD_SAMPLES
        weights = samples.is_broad if is_trusted and kind != PIXEL else samples.everywhere
        if size >= _MIN_SAMPLES:
            variances = samples.variances[kind][:size]
            start = _QUANTILE if is_trusted else _CLUTTERED_QUANTILE
            at_one_metre, power = _lower_line(samples.w, variances, weights, steepest, start, kind)
        steepest = power if kind == PIXEL else steepest
        rise = _MAX_RISE if is_trusted else _MAX_BLIND_RISE
        log_w = 0.5 / BINS_PER_OCTAVE - OCTAVES
        w, fitted = 2.0**log_w, 2.0 ** (at_one_metre + power * log_w) * _TO_VARIANCE[kind]
        widening, growth = 2 ** (1 / BINS_PER_OCTAVE), 2.0 ** (power / BINS_PER_OCTAVE)
        for index in range(len(noise[kind])):
            variance = fitted
            if len(earlier) and kind != PIXEL:
                old = earlier[kind][index]
                variance = min(old + _GAIN * (fitted - old), rise * old)
            noise[kind][index] = max(variance, pixels * _least(rounding, w, kind))
            w, fitted = w * widening, fitted * growth
    for index in range(len(noise[LEVEL])):
        noise[LEVEL][index] = min(noise[LEVEL][index], _BROADEST_BLOB * noise[TILT][index])


@inline
def _least(rounding: Rounding, w: float, kind: int) -> float:
    """Rounding averages out over a cell only where other noise dithers it."""
    step = max(rounding.inverse_depth, rounding.depth * w * w)
    return max(step**2 / (12 if kind == PIXEL else 24), (_MIN_SHARE * w) ** 2)


@inline
def _lower_line(
    xs: np.ndarray, ys: np.ndarray, weights: np.ndarray, steepest: float, start: float, kind: int
) -> tuple[float, float]:
    """The intercept and slope of a quantile regression, with a slope of at most `steepest`.

    Samples that lie `outlier` above the line are left out, as the line sinks round by round. In a
    cluttered room most samples span an edge, and would otherwise make the noise ten times too high.
    The first rounds seek the quantile `start`.
    """
    intercept = slope = np.float32(0)
    for fit_round in range(_FIT_ROUNDS):
        n = x = y = xx = xy = np.float32(0)
        quantile = np.float32(start if 2 * fit_round < _FIT_ROUNDS else _QUANTILE)
        for index in range(len(ys)):
            error = ys[index] - intercept - slope * xs[index]
            side = quantile if error > 0 else np.float32(1) - quantile
            side = side if error < np.float32(_OUTLIER[kind]) else np.float32(0)
            weight = side / max(abs(error), np.float32(0.3)) if fit_round else np.float32(1)
            weight *= weights[index]
            n, x, y = n + weight, x + weight * xs[index], y + weight * ys[index]
            xx, xy = xx + weight * xs[index] ** 2, xy + weight * xs[index] * ys[index]
        # The ridge keeps the slope small where all samples lie at one depth.
        fitted = (xy - x * y / n) / (xx - x * x / n + 0.005 * n)
        slope = np.float32(min(max(float(fitted), _LEAST_LAW[kind]), steepest))
        intercept = (y - slope * x) / n
    return float(intercept), float(slope)
