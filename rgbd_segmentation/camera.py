"""The depth camera: image size, intrinsics, lens and depth unit."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import cv2
import numpy as np

MAX_SIDE = 4096
MAX_PIXELS = 4096 * 3072
_DISTORTION_LENGTHS = (0, 4, 5, 8)
_UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-4)


def check_image_size(width: int, height: int) -> None:
    """Raise ValueError unless an image of this size is supported."""
    if min(width, height) < 1 or max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise ValueError(f"image size is {width}x{height}; it must be from 1x1 to 4096x3072")


@dataclass(frozen=True)
class Camera:
    """A pinhole camera with OpenCV's lens model. Pixel centres are at whole coordinates.

    `depth_scale` is metres per unit of integer depth. `distortion` is in OpenCV's order,
    k1 k2 p1 p2 [k3 [k4 k5 k6]], or empty.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    depth_scale: float = 0.001
    distortion: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        for name in ("width", "height"):
            size = _finite(name, getattr(self, name))
            if not size.is_integer():
                raise ValueError(f"{name} is {size}; it must be a whole number of pixels")
            object.__setattr__(self, name, int(size))
        check_image_size(self.width, self.height)
        for name in ("fx", "fy", "cx", "cy", "depth_scale"):
            object.__setattr__(self, name, _finite(name, getattr(self, name)))
        for name in ("fx", "fy", "depth_scale"):
            if getattr(self, name) <= 0:
                raise ValueError(f"{name} is {getattr(self, name)}; it must be above 0")
        values = tuple(_finite("distortion", value) for value in np.ravel(self.distortion))
        if len(values) not in _DISTORTION_LENGTHS:
            raise ValueError(f"distortion has {len(values)} values; it must have 0, 4, 5 or 8")
        object.__setattr__(self, "distortion", values)

    @property
    def shape(self) -> tuple[int, int]:
        """The (height, width) of a depth image."""
        return self.height, self.width

    @property
    def matrix(self) -> np.ndarray:
        """The 3x3 intrinsic matrix K."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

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
        columns, rows = np.meshgrid(np.arange(self.width), np.arange(self.height))
        rays = self.rays_at(np.dstack([columns, rows])).astype(np.float32)
        rays.flags.writeable = False
        return rays

    def rays_at(self, pixels: np.ndarray) -> np.ndarray:
        """The (x/z, y/z) seen at pixel positions (u, v), with the lens undone. Shape (..., 2)."""
        pixels = np.asarray(pixels, np.float64)
        if not any(self.distortion) or pixels.size == 0:
            return (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        # OpenCV 5 folded the variant that takes a stopping rule into the plain function.
        undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
        rays = undistort(
            pixels.reshape(-1, 1, 2),
            self.matrix,
            np.array(self.distortion),
            R=None,
            P=None,
            criteria=_UNDISTORT_UNTIL,
        )
        return rays.reshape(pixels.shape)

    def pixels_at(self, rays: np.ndarray) -> np.ndarray:
        """The pixel positions (u, v) that see the rays (x/z, y/z). Shape (..., 2)."""
        rays = np.asarray(rays, np.float64)
        if not any(self.distortion) or rays.size == 0:
            return rays * (self.fx, self.fy) + (self.cx, self.cy)
        points = np.column_stack([rays.reshape(-1, 2), np.ones(rays.size // 2)])
        still, distortion = np.zeros(3), np.array(self.distortion)
        pixels, _ = cv2.projectPoints(points, still, still, self.matrix, distortion)
        return pixels.reshape(rays.shape)


def _finite(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} is {value!r}; it must be a finite number")
    return float(value)
