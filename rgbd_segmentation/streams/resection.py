"""The camera that made an organised cloud, from where its points lie in the image."""

from contextlib import suppress
from itertools import permutations
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera

_FEWEST_POINTS = 30
# Pixels. Points rounded to millimetres miss by 1.4 at 0.3 m through a focal length of 1000.
_MAX_ERROR = 2.0
_EXACT = 0.01  # pixels; what single precision, or a few decimals in a text file, may leave
_WORTH_A_LENS = 0.7  # of the simpler model's error


class Samples(NamedTuple):
    """Some of a cloud's points (Nx3), and the pixels (Nx2, as u and v) that hold them."""

    points: np.ndarray
    pixels: np.ndarray

    def in_front(self, rotation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rays and pixels of those ahead of a camera. Stereo puts failed matches behind it."""
        optical = self.points @ rotation
        is_ahead = optical[:, 2] > 0
        return optical[is_ahead, :2] / optical[is_ahead, 2:], self.pixels[is_ahead]


class Projection(NamedTuple):
    """A camera at the origin of a cloud's frame, looking along one of its axes."""

    camera: Camera
    rotation: np.ndarray  # 3x3; its columns are the optical axes in the cloud's frame

    def error(self, samples: Samples) -> float:
        """The root mean square distance, in pixels, by which the points miss their pixels."""
        rays, pixels = samples.in_front(self.rotation)
        if 2 * len(rays) < len(samples.points):
            return np.inf
        misses = self.camera.pixels_at(rays) - pixels
        return float(np.sqrt((misses**2).sum() / max(len(misses), 1)))


def recover_projection(samples: Samples, shape: tuple[int, ...]) -> Projection:
    """The simplest projection that fits. Raises ValueError if there is none."""
    if len(samples.points) < _FEWEST_POINTS or not np.ptp(samples.pixels, axis=0).all():
        raise ValueError("the cloud has too few measured points to tell its camera from")
    best, least = None, np.inf
    for rotation in _facing_rotations(samples):
        rays, pixels = samples.in_front(rotation)
        for model in ("pinhole", "standard", "fisheye"):
            if least <= _EXACT:
                break
            with suppress(ValueError):  # The fit is no camera.
                fitted = Projection(_fit(rays, pixels, shape, model), rotation)
                if (error := fitted.error(samples)) < _WORTH_A_LENS * least:
                    best, least = fitted, error
    if best is None or least > _MAX_ERROR:
        raise ValueError(
            "the cloud's points do not lie on the rays of a camera at its frame's origin; use the "
            "cloud in the camera's own frame, before any transform. A lidar's cloud cannot be used"
        )
    return best


def _facing_rotations(samples: Samples) -> list[np.ndarray]:
    """The turns by right angles that put most points in front, and x along the image's rows.

    Simulators give points with x forward, and some drivers with z backward.
    """
    rotations = []
    for ahead, across in permutations((2, 0, 1), 2):
        forward = np.eye(3)[ahead] * np.sign(np.median(samples.points[:, ahead]))
        right = np.eye(3)[across]
        rays, pixels = samples.in_front(np.column_stack([right, right, forward]))
        if len(rays) >= _FEWEST_POINTS / 2:
            right *= np.sign((pixels[:, 0] - pixels[:, 0].mean()) @ rays[:, 0])
            rotations.append(np.column_stack([right, np.cross(forward, right), forward]))
    return rotations


def _fit(rays: np.ndarray, pixels: np.ndarray, shape: tuple[int, ...], model: str) -> Camera:
    """Linear least squares: for a known fy / fx, pixels are linear in fx times each coefficient."""
    ideal, terms = _lens_terms(rays, model)
    along_u, along_v = np.broadcast_to(np.eye(2)[:, None], (2, *rays.shape))
    aspect = 0.0  # fy / fx
    for used in ([], terms, terms) if terms else ([],):
        columns = [ideal * along_u, ideal * along_v, along_u, along_v]
        columns += [term * (1, aspect) for term in used]
        system = np.stack(columns, axis=-1).reshape(pixels.size, -1)
        fx, fy, cx, cy, *scaled = np.linalg.lstsq(system, pixels.ravel(), rcond=None)[0]
        if not fx > 0:
            raise ValueError("x does not run along the image's rows")
        aspect = fy / fx
    distortion = tuple(value / fx for value in scaled)
    return Camera(
        shape[1], shape[0], fx, fy, cx, cy, distortion=distortion, fisheye=model == "fisheye"
    )


def _lens_terms(rays: np.ndarray, model: str) -> tuple[np.ndarray, list[np.ndarray]]:
    """The image points (Nx2) if all coefficients are 0, and what each coefficient adds to them."""
    if model == "pinhole":
        return rays, []
    x, y = rays.T[..., None]
    squares = x * x + y * y
    if model == "fisheye":
        angles = np.arctan(np.sqrt(squares))
        ideal = rays * np.cos(angles) / np.sinc(angles / np.pi)  # angle / tan(angle), also at 0
        return ideal, [ideal * angles**power for power in (2, 4, 6, 8)]
    p1, p2 = 2 * y * rays + squares * (0, 1), 2 * x * rays + squares * (1, 0)
    return rays, [rays * squares, rays * squares**2, p1, p2, rays * squares**3]
