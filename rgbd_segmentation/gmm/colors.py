"""CIE Luv, and the colour bandwidth that an image's histogram suggests (Su et al., 2.2)."""

import cv2
import numpy as np

# OpenCV stretches each axis of Luv over 0..255, which is the paper's normalised colour cube.
_LUV_PER_BYTE = np.array([100, 354, 262], np.float32) / 255
_LUV_AT_ZERO = np.array([0, -134, -140], np.float32)
_TO_LUV = np.column_stack([np.diag(_LUV_PER_BYTE), _LUV_AT_ZERO])

BINS = 16
TOP_PEAKS = 8  # the paper's k
PEAK_SHARES = np.array([0.0005, 0.002, 0.008])  # the paper's Th_i, as shares of the image
NARROWEST, WIDEST = 8.0, 40.0  # an image of one colour has no distance between peaks


def color_cube(rgb: np.ndarray) -> np.ndarray:
    """HxWx3 uint8 RGB as normalised Luv, in bytes."""
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2Luv)


def luv(cube: np.ndarray) -> np.ndarray:
    """Normalised Luv as float32 Luv, in which distance is the paper's equation 1."""
    return cv2.transform(cube.astype(np.float32), _TO_LUV)


def adaptive_bandwidth(cube: np.ndarray) -> float:
    """The colour bandwidth for an image in normalised Luv."""
    return min(max(peak_spacing(*histogram_peaks(cube)), NARROWEST), WIDEST)


def histogram_peaks(cube: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Luv colours of the histogram's peaks, and their shares of the image, largest first."""
    counts = cv2.calcHist([cube], [0, 1, 2], None, [BINS] * 3, [0, 256] * 3)
    # Read as an image with BINS channels, the histogram is dilated along two of its axes.
    around = cv2.dilate(np.asarray(counts), np.ones((3, 3), np.uint8))
    is_peak = (counts >= around) & (counts > PEAK_SHARES[0] * cube.size / 3)
    is_peak[..., 1:] &= counts[..., 1:] > around[..., :-1]
    is_peak[..., :-1] &= counts[..., :-1] >= around[..., 1:]
    shares = counts[is_peak] / (cube.size / 3)
    order = np.argsort(-shares, kind="stable")
    centres = (np.argwhere(is_peak)[order] + 0.5) * (256 / BINS)
    return centres * _LUV_PER_BYTE + _LUV_AT_ZERO, shares[order]


def peak_spacing(colors: np.ndarray, shares: np.ndarray) -> float:
    """Equation 2, for peaks in descending order.

    With each n_i a share of the image, where the paper counts pixels, w stays within 0..1.
    """
    effective = [colors[shares > least] for least in PEAK_SHARES if (shares > least).any()]
    if not effective:
        return 0.0
    top, n = colors[:TOP_PEAKS], shares[:TOP_PEAKS]
    # Summing n_i over every ordered pair gives (n_i + n_j) over each i < j.
    between_top = (n @ _norm(top[:, None] - top)).sum() / (len(n) * n.sum())
    effective_count = sum(map(len, effective))
    to_centres = sum(_norm(peaks - peaks.sum(axis=0) / len(peaks)).sum() for peaks in effective)
    among_effective = to_centres / (effective_count * len(PEAK_SHARES))
    weight = n.sum() / effective_count
    return float(weight * between_top + (1 - weight) * among_effective)


def _norm(differences: np.ndarray) -> np.ndarray:
    return np.sqrt((differences * differences).sum(axis=-1))
