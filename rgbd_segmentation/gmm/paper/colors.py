"""CIE Luv, and the colour bandwidth that an image's histogram suggests (Su et al., 2.2)."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.geometry.vectors import length, minus, plus, rotated, scaled, vector
from rgbd_segmentation.gmm.casts import single

# The box in Luv that holds all of sRGB, which is the paper's normalised colour cube.
_CUBE_CORNER, _CUBE_SIZE = np.array([0.0, -134, -140]), np.array([100.01, 354, 262])

_CODES = np.arange(256) / 255
_LINEAR = single(np.where(_CODES > 0.04045, ((_CODES + 0.055) / 1.055) ** 2.4, _CODES / 12.92))
_TO_XYZ = np.array(
    [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]], np.float32
)
_WHITE_U, _WHITE_V = single(0.19784), single(0.46832)
_LEVELS = 1024  # of the square root of luminance, against which lightness is nearly straight
_LUMINANCES = (np.arange(_LEVELS + 1) / _LEVELS) ** 2
_LIGHTNESS = np.where(
    _LUMINANCES > 0.008856, 116 * np.cbrt(_LUMINANCES) - 16, 903.3 * _LUMINANCES
).astype(np.float32)

BINS = 16
TOP_PEAKS = 8  # the paper's k
PEAK_SHARES = np.array([0.0005, 0.002, 0.008])  # the paper's Th_i, as shares of the image
_SHARE = 3
NARROWEST, WIDEST = 8.0, 40.0  # an image of one colour has no distance between peaks


def luv(rgb: np.ndarray) -> np.ndarray:
    """Any array of uint8 sRGB colours as float32 Luv, in which distance is the paper's equation 1.

    cv2.cvtColor takes several times as long, and its bytes are too coarse for a plain surface.
    """
    colors = np.empty(rgb.shape, np.float32)
    _to_luv(np.ascontiguousarray(rgb).reshape(-1, 3), colors.reshape(-1, 3))
    return colors


def adaptive_bandwidth(colors: np.ndarray) -> float:
    """The colour bandwidth for a Luv image."""
    return min(max(peak_spacing(histogram_peaks(colors)), NARROWEST), WIDEST)


def histogram_peaks(colors: np.ndarray) -> np.ndarray:
    """A row for each local peak, largest first: its L, u and v, and its share of the image."""
    counts, peaks = np.zeros((BINS + 2,) * 3, np.int32), np.empty((BINS**3 // 8, 4))
    peaks = peaks[: _find_peaks(colors.reshape(-1, 3), counts, peaks)]
    return peaks.take(np.argsort(-peaks[:, _SHARE], kind="stable"), axis=0)


@kernel
def _to_luv(rgb: np.ndarray, colors: np.ndarray) -> None:
    for i in range(len(rgb)):
        x, y, z = rotated((_LINEAR[rgb[i, 0]], _LINEAR[rgb[i, 1]], _LINEAR[rgb[i, 2]]), _TO_XYZ)
        lightness = _LIGHTNESS[int(np.sqrt(y) * single(_LEVELS) + single(0.5))]
        scale = single(1) / (x + single(15) * y + single(3) * z + single(1e-9))
        colors[i, 0] = lightness
        colors[i, 1] = single(13) * lightness * (single(4) * x * scale - _WHITE_U)
        colors[i, 2] = single(13) * lightness * (single(9) * y * scale - _WHITE_V)


@inline
def _bin(colors: np.ndarray, pixel: int, axis: int) -> int:
    return int((colors[pixel, axis] - _CUBE_CORNER[axis]) * (BINS / _CUBE_SIZE[axis]) + 1)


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
    found = 0
    for i in range(len(pixels)):
        counts[_bin(pixels, i, 0), _bin(pixels, i, 1), _bin(pixels, i, 2)] += 1
    for place in np.ndindex(BINS, BINS, BINS):
        a, b, c = place
        count = counts[a + 1, b + 1, c + 1]
        if count > PEAK_SHARES[0] * len(pixels):
            rivals = 0
            for i, j, k in np.ndindex(3, 3, 3):
                rivals += counts[a + i, b + j, c + k] >= count
            if rivals == 1:
                for axis in range(3):
                    along = (place[axis] + 0.5) / BINS
                    peaks[found, axis] = _CUBE_CORNER[axis] + along * _CUBE_SIZE[axis]
                peaks[found, _SHARE] = count / len(pixels)
                found += 1
    return found
