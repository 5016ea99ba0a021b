"""OpenCV's lens models, continued so that every ray has one image point, and the reverse.

A calibration is a polynomial that holds where its target was seen. Farther out it folds back or
has poles. So the radial part is tabulated for as long as it rises, and is straight from there on.

Rays (x/z, y/z) and image points, in focal lengths from the principal point, are complex numbers.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.polynomial.polynomial import polyval

STANDARD_LENGTHS = (0, 4, 5, 8, 12, 14)
FISHEYE_LENGTHS = (0, 4)
WIDEST_ANGLE = math.radians(85)  # from the axis; nearer to 90 degrees, depth along z says nothing

_RADII = np.tan(np.linspace(0, WIDEST_ANGLE, 4096))  # interpolation errs by under 0.001 pixels
_SMOOTH = 0.02  # the share by which the slope may change between entries, away from any pole
# Rational calibrations often have a pole that a zero all but cancels. Up to about a degree
# around it is bridged.
_WIDEST_GAP = 48  # entries
_CONVERGED = 1e-7  # focal lengths
_MAX_ITERATIONS = 30  # each at least halves the error
_MIN_TILT_SCALE = 0.05  # keeps points on this side of a tilted sensor's horizon


class Lens:
    """Maps rays to image points and back. Both maps are finite everywhere.

    The model itself holds for rays up to `reach` from the axis. `folds` says whether that is
    less than the widest angle.
    """

    def __init__(self, coefficients: tuple[float, ...], fisheye: bool) -> None:
        standard = () if fisheye else coefficients
        k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, tau_x, tau_y = (*standard, *[0.0] * 14)[:14]
        self._tangential = complex(p2, p1)
        self._prism = complex(s1, s3), complex(s2, s4)
        self._tilt = _tilt_matrix(tau_x, tau_y) if tau_x or tau_y else None
        with np.errstate(all="ignore"):
            if fisheye:
                angles = np.arctan(_RADII)
                bent = angles * polyval(angles**2, (1, *coefficients))
            else:
                squares = _RADII**2
                bent = _RADII * polyval(squares, (1, k1, k2, k3))
                bent /= polyval(squares, (1, k4, k5, k6))
            kept = self._invertible_entries(bent)
        self._radii, self._bent = _RADII[kept], bent[kept]
        self.reach = float(self._radii[-1])
        self.folds = self.reach < _RADII[-2]

    def distort(self, rays: np.ndarray) -> np.ndarray:
        """The image points of these rays."""
        points = _rescaled(rays, self._radii, self._bent) + self._decentring(rays)
        return points if self._tilt is None else _projected(points, self._tilt)

    def undistort(self, points: np.ndarray) -> np.ndarray:
        """The rays of these image points."""
        if self._tilt is not None:
            points = _projected(points, np.linalg.inv(self._tilt))
        shift = np.zeros_like(points)
        for _ in range(_MAX_ITERATIONS):
            rays = _rescaled(points - shift, self._bent, self._radii)
            shift, previous = self._decentring(rays), shift
            if not (abs(shift - previous) > _CONVERGED).any():
                break
        return rays

    def _decentring(self, rays: np.ndarray) -> np.ndarray:
        """The tangential and thin prism terms, which stop growing at the model's reach."""
        rays = rays * (self.reach / np.maximum(abs(rays), self.reach))
        squares, (second, fourth) = abs(rays) ** 2, self._prism
        even = squares * (2 * self._tangential + second + fourth * squares)
        return even + self._tangential.conjugate() * rays * rays

    def _invertible_entries(self, bent: np.ndarray) -> np.ndarray:
        """The entries over which the image radius rises twice as fast as decentring can change."""
        second, fourth = map(abs, self._prism)
        decentring = (6 * abs(self._tangential) + 2 * second + 4 * fourth * _RADII**2) * _RADII
        slope = np.gradient(bent, _RADII)
        is_rising = np.minimum(slope, bent / _RADII) > 2 * decentring
        is_smooth = abs(np.gradient(slope)) < _SMOOTH * slope
        # Every model is the identity at the axis, so the first two entries are always there.
        bent[:2] = _RADII[:2]
        entries = np.union1d([0, 1], np.flatnonzero(is_rising & is_smooth))
        continues = (np.diff(entries) <= _WIDEST_GAP) & (np.diff(bent[entries]) > 0)
        return entries[np.logical_and.accumulate([True, *continues])]


@lru_cache(maxsize=16)
def lens_of(coefficients: tuple[float, ...], fisheye: bool) -> Lens:
    """The lens of these coefficients. A stream describes the same one with every frame."""
    return Lens(coefficients, fisheye)


def _rescaled(points: np.ndarray, radii: np.ndarray, new_radii: np.ndarray) -> np.ndarray:
    """Move points along their radius, by a table, and past its end by its last ratio."""
    inside = np.clip(abs(points), radii[1], radii[-1])
    return points * (np.interp(inside, radii, new_radii) / inside)


def _tilt_matrix(tau_x: float, tau_y: float) -> np.ndarray:
    """The homography of a sensor that is tilted by these angles, as in a Scheimpflug camera."""
    cos_x, sin_x, cos_y, sin_y = math.cos(tau_x), math.sin(tau_x), math.cos(tau_y), math.sin(tau_y)
    matrix = [[cos_x, 0, 0], [-sin_x * sin_y, cos_y, 0], [sin_y, -cos_y * sin_x, cos_y * cos_x]]
    return np.array(matrix)


def _projected(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    x, y, scale = (a * points.real + b * points.imag + c for a, b, c in homography)
    return (x + 1j * y) / np.maximum(scale, _MIN_TILT_SCALE)
