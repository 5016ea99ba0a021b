"""The sensor's noise, as measured from its own frames. Every tolerance starts from here.

It is a table of three variances of inverse depth, w = 1/z, each by inverse depth. Stereo noise
comes in blobs wider than a cell of 8x8 pixels, so the last two do not follow from the first.
"""

import math
from typing import Any

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.tiles import bits

Noise = np.ndarray  # 3 x BINS float32. A table never changes: a new estimate is a new table.
# Its rows: of one pixel about its cell's plane, of a cell's mean, and of a cell's tilt.
PIXEL, LEVEL, TILT = range(3)
BINS_PER_OCTAVE = 8
OCTAVES = 11  # either side of 1 m
BINS = 2 * OCTAVES * BINS_PER_OCTAVE
ASSUMED_DEVIATION = 0.0013  # 1/m, a Kinect's; for a frame with too little in it to measure


def assumed_noise() -> Noise:
    """The table that serves until one has been measured."""
    return np.full((3, BINS), ASSUMED_DEVIATION**2, np.float32)


@inline
def pixel_deviation(noise: Noise, z: float) -> float:
    """One standard deviation of a pixel's depth about its neighbours', in metres, at z > 0."""
    return z * z * math.sqrt(noise[PIXEL, int(bin_of(np.float32(1 / z)))])


@inline
def level_deviation(noise: Noise, z: float) -> float:
    """The same of the mean depth of 8x8 pixels, against the means a few cells away."""
    return z * z * math.sqrt(noise[LEVEL, int(bin_of(np.float32(1 / z)))])


@inline
def bin_of(w: Any) -> Any:
    """The table's column for an inverse depth, or for a tile of them. To be rounded down."""
    return min(max((rough_log2(w) + OCTAVES) * BINS_PER_OCTAVE, 0), BINS - 1)


@inline
def rough_log2(value: Any) -> Any:
    """Within 0.05, from the float's exponent and mantissa: several times faster than `log2`."""
    return bits(value + 1e-12) * 2.0**-23 - 126.957
