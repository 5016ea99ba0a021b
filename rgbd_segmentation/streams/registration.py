"""Colour as the depth camera would see it."""

import math

import cv2
import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import kernel

_FAR = np.float32(10.0)  # metres at which pixels without depth take their colour
_HIDDEN_BEYOND = np.float32(1.05)  # times the nearest depth on the same colour ray
_OUTSIDE = -1
_TABLE_SIDE = 256  # entries; interpolation then errs by hundredths of a pixel
_WIDEST_RAY = 4.0  # 76 degrees; any wider, and the table would be too coarse


class Registration:
    """Looks up each depth pixel's colour. What the colour camera cannot see is black."""

    def __init__(self, depth_camera: Camera, color_camera: Camera) -> None:
        self.cameras = depth_camera, color_camera
        self._rays = np.moveaxis(depth_camera.rays, 2, 0).reshape(2, -1).copy()
        width, height = color_camera.width, color_camera.height
        self._pinhole, self._lens_table = _tabulate(color_camera)
        # Cells no finer than depth pixels, or the background would show through the foreground.
        self._cell_shift = max(0, math.ceil(math.log2(color_camera.fx / depth_camera.fx)))
        cells = (height >> self._cell_shift) + 1, (width >> self._cell_shift) + 1
        self._nearest = np.empty(cells, np.float32)
        self._metres = np.empty(self._rays.shape[1], np.float32)
        self._positions = np.empty_like(self._rays)
        self._pixels = np.empty(2 * len(self._metres), np.int16)

    def __call__(self, depth: np.ndarray, color: np.ndarray, to_color: np.ndarray) -> np.ndarray:
        """RGB at depth's size. `to_color` (4x4) takes points to the colour camera's frame."""
        camera, color_camera = self.cameras
        camera.to_metres(depth.reshape(-1), out=self._metres)
        motion = tuple(map(np.float32, to_color[:3].flat))
        _project(self._metres, self._rays, motion, self._pinhole, self._positions)
        if self._lens_table is not None:
            _look_up(self._lens_table, self._positions)
        _round_inside(self._positions, color_camera.shape, self._pixels)
        self._nearest.fill(np.inf)
        _drop_hidden(self._metres, self._cell_shift, self._nearest, self._pixels)
        return cv2.remap(color, self._pixels.reshape(*camera.shape, 2), None, cv2.INTER_NEAREST)


def _tabulate(camera: Camera) -> tuple[tuple[np.float32, ...], np.ndarray | None]:
    """The fx, fy, cx and cy that take a ray to its pixel, and no table.

    With a lens, they take it to its place in a table of pixel positions.
    """
    if not camera.is_distorted:
        return tuple(map(np.float32, (camera.fx, camera.fy, camera.cx, camera.cy))), None
    sides = (np.linspace(-1, side, 9) for side in (camera.width, camera.height))
    seen = camera.rays_at(np.dstack(np.meshgrid(*sides))).reshape(-1, 2)
    seen = seen.clip(-_WIDEST_RAY, _WIDEST_RAY)
    low, high = seen.min(axis=0) - 0.01, seen.max(axis=0) + 0.01
    rays = np.dstack(np.meshgrid(*np.linspace(low, high, _TABLE_SIDE).T))
    table = camera.pixels_at(rays).astype(np.float32)
    table[~camera.is_calibrated_at(rays)] = np.nan
    scale = (_TABLE_SIDE - 1) / (high - low)
    return tuple(map(np.float32, (*scale, *(-low * scale)))), table


@kernel
def _project(
    metres: np.ndarray, rays: np.ndarray, motion: tuple, pinhole: tuple, positions: np.ndarray
) -> None:
    """Fill `positions` (2xN) with where the pinhole sees each depth pixel, or NaN if behind it."""
    xx, xy, xz, tx, yx, yy, yz, ty, zx, zy, zz, tz = motion
    fx, fy, cx, cy = pinhole
    for i in range(len(metres)):
        inverse = np.float32(1) / (metres[i] if metres[i] > 0 else _FAR)
        x, y = rays[0, i], rays[1, i]
        z = zx * x + zy * y + zz + tz * inverse
        scale = np.float32(1) / z if z > 0 else np.float32(np.nan)
        positions[0, i] = fx * (xx * x + xy * y + xz + tx * inverse) * scale + cx
        positions[1, i] = fy * (yx * x + yy * y + yz + ty * inverse) * scale + cy


@kernel
def _look_up(table: np.ndarray, positions: np.ndarray) -> None:
    """Replace places in the table by what it holds there, interpolated, or by NaN outside it."""
    last = np.float32(len(table) - 1)
    for i in range(positions.shape[1]):
        x, y = positions[0, i], positions[1, i]
        inside = (x >= 0) & (x < last) & (y >= 0) & (y < last)
        column, row = (np.int32(x), np.int32(y)) if inside else (np.int32(0), np.int32(0))
        right, down = x - np.float32(column), y - np.float32(row)
        for axis in range(2):
            top, bottom = table[row, column, axis], table[row + 1, column, axis]
            top += right * (table[row, column + 1, axis] - top)
            bottom += right * (table[row + 1, column + 1, axis] - bottom)
            positions[axis, i] = top + down * (bottom - top) if inside else np.float32(np.nan)


@kernel
def _round_inside(positions: np.ndarray, shape: tuple[int, int], pixels: np.ndarray) -> None:
    """Fill `pixels` with each position's column and row in the colour image, in turn."""
    height, width, half = np.float32(shape[0]), np.float32(shape[1]), np.float32(0.5)
    for i in range(positions.shape[1]):
        u, v = positions[0, i] + half, positions[1, i] + half
        inside = (u >= 0) & (u < width) & (v >= 0) & (v < height)
        pixels[2 * i] = np.int32(u if inside else np.float32(_OUTSIDE))
        pixels[2 * i + 1] = np.int32(v if inside else np.float32(_OUTSIDE))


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
