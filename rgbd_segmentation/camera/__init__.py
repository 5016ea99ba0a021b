"""The depth camera: image size, intrinsics, lens and depth unit."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from rgbd_segmentation.camera.lens import FISHEYE_LENGTHS, STANDARD_LENGTHS, Lens, lens_of

MAX_SIDE = 4096
MAX_PIXELS = 4096 * 3072
# A focal length under this many pixels, in an image many times as wide, is in another unit.
_SHORTEST_FOCAL = 10
_WIDEST_VIEW = 40  # focal lengths across the image
# Wide lenses leave the corners unused, and their calibrations may fold there. The corners
# outside a square image's circle are 21 % of it.
_MAX_FOLDED_SHARE = 0.25
_ROWS_AT_ONCE = 32  # of `rays`, so that the lens's temporary arrays stay in the cache


def check_image_size(width: int, height: int) -> None:
    """Raise ValueError unless an image of this size is supported."""
    if min(width, height) < 1 or max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise ValueError(f"image size is {width}x{height}; it must be from 1x1 to 4096x3072")


@dataclass(frozen=True)
class Camera:
    """A pinhole camera with any of OpenCV's lens models. Pixel centres are at whole coordinates.

    `depth_scale` is metres per unit of integer depth. `distortion` is in OpenCV's order,
    k1 k2 p1 p2 [k3 [k4 k5 k6 [s1 s2 s3 s4 [tau_x tau_y]]]], or empty. With `fisheye`, it is the
    k1 k2 k3 k4 of `cv2.fisheye`, which ROS calls equidistant. `fy` is negative if y points up
    the image.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    depth_scale: float = 0.001
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    def __post_init__(self) -> None:
        for name in ("width", "height"):
            size = _finite(name, getattr(self, name))
            if not size.is_integer():
                raise ValueError(f"{name} is {size}; it must be a whole number of pixels")
            object.__setattr__(self, name, int(size))
        check_image_size(self.width, self.height)
        for name in ("fx", "fy", "cx", "cy", "depth_scale"):
            object.__setattr__(self, name, _finite(name, getattr(self, name)))
        for name in ("fx", "depth_scale"):
            if getattr(self, name) <= 0:
                raise ValueError(f"{name} is {getattr(self, name)}; it must be above 0")
        values = tuple(_finite("distortion", value) for value in np.ravel(self.distortion))
        object.__setattr__(self, "distortion", values)
        self._check_focal_lengths()
        self._check_lens()

    @property
    def shape(self) -> tuple[int, int]:
        """The (height, width) of a depth image."""
        return self.height, self.width

    @property
    def matrix(self) -> np.ndarray:
        """The 3x3 intrinsic matrix K."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    @property
    def is_distorted(self) -> bool:
        """Whether the lens bends rays, so that the intrinsic matrix alone does not describe it."""
        return self.fisheye or any(self.distortion)

    def metres_per_unit(self, depth: np.ndarray) -> float:
        """Integer depth is in units of `depth_scale`, and floating-point depth in metres."""
        return 1.0 if depth.dtype.kind == "f" else self.depth_scale

    def to_metres(self, depth: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Depth as float32 metres, in a new array or in `out`. 0, NaN and infinities stay."""
        with np.errstate(all="ignore"):
            return np.multiply(depth, self.metres_per_unit(depth), out=out, dtype=np.float32)

    @cached_property
    def rays(self) -> np.ndarray:
        """Each pixel's (x/z, y/z), as a read-only HxWx2 float32 array."""
        rays = np.empty((*self.shape, 2), np.float32)
        for top in range(0, self.height, _ROWS_AT_ONCE):
            rows = np.arange(top, min(top + _ROWS_AT_ONCE, self.height))
            rays[rows] = self.rays_at(np.dstack(np.meshgrid(np.arange(self.width), rows)))
        rays.flags.writeable = False
        return rays

    @cached_property
    def uncalibrated(self) -> np.ndarray | None:
        """The pixels beyond the lens model's reach, as HxW bool, or None if there are none.

        Their rays are finite but invented, so their depth must not be used.
        """
        if not self.is_distorted:
            return None
        beyond = ~self.is_calibrated_at(self.rays)
        return beyond if beyond.any() else None

    def is_calibrated_at(self, rays: np.ndarray) -> np.ndarray:
        """Whether the lens model holds for the rays (x/z, y/z), of shape (..., 2)."""
        reach = self._lens.reach if self.is_distorted else math.inf
        return np.hypot(rays[..., 0], rays[..., 1]) <= reach

    def rays_at(self, pixels: np.ndarray) -> np.ndarray:
        """The (x/z, y/z) seen at pixel positions (u, v), with the lens undone. Shape (..., 2).

        They are finite for any position, also outside the image.
        """
        points = (np.asarray(pixels, np.float64) - (self.cx, self.cy)) / (self.fx, self.fy)
        return _as_pairs(self._lens.undistort, points) if self.is_distorted else points

    def pixels_at(self, rays: np.ndarray) -> np.ndarray:
        """The pixel positions (u, v) that see the rays (x/z, y/z). Shape (..., 2).

        This is the inverse of `rays_at`, so a ray outside the view never lands in the image.
        """
        rays = np.asarray(rays, np.float64)
        points = _as_pairs(self._lens.distort, rays) if self.is_distorted else rays
        return points * (self.fx, self.fy) + (self.cx, self.cy)

    @property
    def _lens(self) -> Lens:
        return lens_of(self.distortion, self.fisheye)

    def _check_focal_lengths(self) -> None:
        if self.fy == 0:
            raise ValueError("fy is 0.0; it must be a focal length in pixels")
        for name, focal, side in (("fx", self.fx, "width"), ("fy", self.fy, "height")):
            if abs(focal) < min(_SHORTEST_FOCAL, getattr(self, side) / _WIDEST_VIEW):
                raise ValueError(
                    f"{name} is {focal:g}, which looks normalised or in millimetres; it must be in "
                    "pixels, so multiply normalised fx and cx by the width, and fy and cy by the "
                    "height"
                )

    def _check_lens(self) -> None:
        if not isinstance(self.fisheye, bool):
            raise ValueError(f"fisheye is {self.fisheye!r}; it must be true or false")
        *lengths, longest = FISHEYE_LENGTHS if self.fisheye else STANDARD_LENGTHS
        if len(self.distortion) not in (*lengths, longest):
            subject = "for a fisheye it" if self.fisheye else "it"
            raise ValueError(
                f"distortion has {len(self.distortion)} values; {subject} "
                f"must have {', '.join(map(str, lengths))} or {longest}"
            )
        if not (self.is_distorted and self._lens.folds):
            return
        shares = np.linspace(1 / 32, 31 / 32, 16)
        pixels = np.dstack(np.meshgrid(shares * self.width, shares * self.height))
        folded = 1 - self.is_calibrated_at(self.rays_at(pixels)).mean()
        if folded > _MAX_FOLDED_SHARE:
            raise ValueError(
                f"distortion is {list(self.distortion)}, which folds back and leaves {folded:.0%} "
                "of the image without rays; check the order of the values, or calibrate again "
                "with the target in the image's corners too"
            )


def _as_pairs(function: Callable[[np.ndarray], np.ndarray], pairs: np.ndarray) -> np.ndarray:
    """Apply a function of complex numbers to float64 (x, y) pairs."""
    numbers = np.ascontiguousarray(pairs).reshape(-1).view(np.complex128)
    return function(numbers).view(np.float64).reshape(pairs.shape)


def _finite(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} is {value!r}; it must be a finite number")
    return float(value)
