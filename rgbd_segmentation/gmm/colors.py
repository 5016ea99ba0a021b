"""CIE Luv, and the colour bandwidth that an image's histogram suggests (Su et al., 2.2)."""

import cv2
import numpy as np

from rgbd_segmentation.jit import kernel
from rgbd_segmentation.regions.vectors import length, minus, plus, scaled, vector

# OpenCV stretches each axis of Luv over 0..255, which is the paper's normalised colour cube.
_LUV_PER_BYTE = np.array([100, 354, 262], np.float32) / 255
_LUV_AT_ZERO = np.array([0, -134, -140], np.float32)
_TO_LUV = np.column_stack([np.diag(_LUV_PER_BYTE), _LUV_AT_ZERO])

BINS = 16
TOP_PEAKS = 8  # the paper's k
PEAK_SHARES = np.array([0.0005, 0.002, 0.008])  # the paper's Th_i, as shares of the image
_SHARE = 3
NARROWEST, WIDEST = 8.0, 40.0  # an image of one colour has no distance between peaks


def color_cube(rgb: np.ndarray) -> np.ndarray:
    """HxWx3 uint8 RGB as normalised Luv, in bytes."""
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2Luv)


def luv(cube: np.ndarray) -> np.ndarray:
    """Normalised Luv as float32 Luv, in which distance is the paper's equation 1."""
    return cv2.transform(cube.astype(np.float32), _TO_LUV)


def adaptive_bandwidth(cube: np.ndarray) -> float:
    """The colour bandwidth for an image in normalised Luv."""
    return min(max(peak_spacing(histogram_peaks(cube)), NARROWEST), WIDEST)


def histogram_peaks(cube: np.ndarray) -> np.ndarray:
    """A row for each local peak, largest first: its L, u and v, and its share of the image."""
    counts, peaks = np.zeros((BINS + 2,) * 3, np.int32), np.empty((BINS**3 // 8, 4))
    peaks = peaks[: _find_peaks(cube.reshape(-1, 3), counts, peaks)]
    return peaks.take(np.argsort(-peaks[:, _SHARE], kind="stable"), axis=0)


@kernel
def peak_spacing(peaks: np.ndarray) -> float:
    """Equation 2. With n_i a share of the image, where the paper counts pixels, w is in 0..1."""
    top = min(len(peaks), TOP_PEAKS)
    top_share = between_top = 0.0
    for i in range(top):
        top_share += peaks[i, _SHARE]
        for j in range(i):
            distance = length(minus(vector(peaks, i, 0), vector(peaks, j, 0)))
            between_top += (peaks[i, _SHARE] + peaks[j, _SHARE]) * distance

    all_effective, to_centres = 0, 0.0
    for threshold in PEAK_SHARES:
        effective, total = 0, (0.0, 0.0, 0.0)
        while effective < len(peaks) and peaks[effective, _SHARE] > threshold:
            effective, total = effective + 1, plus(total, vector(peaks, effective, 0))
        for i in range(effective):
            to_centres += length(minus(vector(peaks, i, 0), scaled(total, 1 / effective)))
        all_effective += effective
    if all_effective == 0:
        return 0.0
    weight = top_share / all_effective
    among_effective = to_centres / (all_effective * len(PEAK_SHARES))
    return weight * between_top / (top * top_share) + (1 - weight) * among_effective


@kernel
def _find_peaks(pixels: np.ndarray, counts: np.ndarray, peaks: np.ndarray) -> int:
    """`counts` has an empty bin at either end of each axis."""
    width, found = 256 // BINS, 0
    for i in range(len(pixels)):
        counts[pixels[i, 0] // width + 1, pixels[i, 1] // width + 1, pixels[i, 2] // width + 1] += 1
    for place in np.ndindex(BINS, BINS, BINS):
        a, b, c = place
        count = counts[a + 1, b + 1, c + 1]
        if count > PEAK_SHARES[0] * len(pixels):
            rivals = 0
            for i, j, k in np.ndindex(3, 3, 3):
                rivals += counts[a + i, b + j, c + k] >= count
            if rivals == 1:
                for axis in range(3):
                    peaks[found, axis] = (place[axis] + 0.5) * width * _LUV_PER_BYTE[
                        axis
                    ] + _LUV_AT_ZERO[axis]
                peaks[found, _SHARE] = count / len(pixels)
                found += 1
    return found
