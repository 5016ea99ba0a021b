"""Colour as the depth camera would see it."""

import math

import cv2
import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import inline, kernel

_FAR = np.float32(10.0)  # metres at which pixels without depth take their colour
_HIDDEN_BEYOND = np.float32(1.05)  # times the nearest depth on the same colour ray
_OUTSIDE = -1


class Registration:
    """Looks up each depth pixel's colour. What the colour camera cannot see is black."""

    def __init__(self, depth_camera: Camera, color_camera: Camera) -> None:
        self.cameras = depth_camera, color_camera
        self._rays = np.moveaxis(depth_camera.rays, 2, 0).reshape(2, -1).copy()
        coefficients = (*color_camera.distortion, *[0.0] * 8)[:8]
        width, height = color_camera.width, color_camera.height
        corners = color_camera.rays_at(np.array([[0, 0], [width, 0], [0, height], [width, height]]))
        # Far outside the image, a lens polynomial folds back into it.
        reach = 1.1 * (corners**2).sum(axis=1).max()
        pinhole = color_camera.fx, color_camera.fy, color_camera.cx, color_camera.cy
        self._lens = tuple(map(np.float32, (*pinhole, *coefficients, reach)))
        # Cells no finer than depth pixels, or the background would show through the foreground.
        self._cell_shift = max(0, math.ceil(math.log2(color_camera.fx / depth_camera.fx)))
        cells = (height >> self._cell_shift) + 1, (width >> self._cell_shift) + 1
        self._nearest = np.empty(cells, np.float32)
        self._metres = np.empty(self._rays.shape[1], np.float32)
        self._pixels = np.empty(2 * len(self._metres), np.int16)

    def __call__(self, depth: np.ndarray, color: np.ndarray, to_color: np.ndarray) -> np.ndarray:
        """RGB at depth's size. `to_color` (4x4) takes points to the colour camera's frame."""
        camera, color_camera = self.cameras
        camera.to_metres(depth.reshape(-1), out=self._metres)
        motion = tuple(map(np.float32, to_color[:3].flat))
        _project(self._metres, self._rays, motion, self._lens, color_camera.shape, self._pixels)
        self._nearest.fill(np.inf)
        _drop_hidden(self._metres, self._cell_shift, self._nearest, self._pixels)
        return cv2.remap(color, self._pixels.reshape(*camera.shape, 2), None, cv2.INTER_NEAREST)


@kernel
def _project(
    metres: np.ndarray,
    rays: np.ndarray,
    motion: tuple,
    lens: tuple,
    shape: tuple[int, int],
    pixels: np.ndarray,
) -> None:
    """Fill `pixels` with each depth pixel's column and row in the colour image, in turn."""
    xx, xy, xz, tx, yx, yy, yz, ty, zx, zy, zz, tz = motion
    height, width = np.float32(shape[0]), np.float32(shape[1])
    for i in range(len(metres)):
        inverse = np.float32(1) / (metres[i] if metres[i] > 0 else _FAR)
        x, y = rays[0, i], rays[1, i]
        z = zx * x + zy * y + zz + tz * inverse
        u, v, reached = _through_lens(
            (xx * x + xy * y + xz + tx * inverse) / z,
            (yx * x + yy * y + yz + ty * inverse) / z,
            lens,
        )
        inside = reached & (z > 0) & (u >= 0) & (u < width) & (v >= 0) & (v < height)
        pixels[2 * i] = np.int32(u if inside else np.float32(_OUTSIDE))
        pixels[2 * i + 1] = np.int32(v if inside else np.float32(_OUTSIDE))


@inline
def _through_lens(x: np.float32, y: np.float32, lens: tuple) -> tuple:
    """A ray's position from the image's top left corner, and whether the model holds there."""
    fx, fy, cx, cy, k1, k2, p1, p2, k3, k4, k5, k6, reach = lens
    half, one, two = np.float32(0.5), np.float32(1), np.float32(2)
    r2 = x * x + y * y
    radial = (one + r2 * (k1 + r2 * (k2 + r2 * k3))) / (one + r2 * (k4 + r2 * (k5 + r2 * k6)))
    u = fx * (x * radial + two * p1 * x * y + p2 * (r2 + two * x * x)) + cx
    v = fy * (y * radial + two * p2 * x * y + p1 * (r2 + two * y * y)) + cy
    return u + half, v + half, r2 <= reach


@kernel
def _drop_hidden(metres: np.ndarray, shift: int, nearest: np.ndarray, pixels: np.ndarray) -> None:
    """Send outside the pixels that the colour camera sees something nearer in front of."""
    for i in range(len(metres)):
        if pixels[2 * i] != _OUTSIDE and metres[i] > 0:
            cell = pixels[2 * i + 1] >> shift, pixels[2 * i] >> shift
            nearest[cell] = min(nearest[cell], metres[i])
    for i in range(len(metres)):
        cell = pixels[2 * i + 1] >> shift, pixels[2 * i] >> shift
        if pixels[2 * i] != _OUTSIDE and np.inf > metres[i] > nearest[cell] * _HIDDEN_BEYOND:
            pixels[2 * i] = _OUTSIDE
