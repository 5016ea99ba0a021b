"""The real-time profile's working image: about 106x80 cells, whatever the camera."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.compiler.simd.masks import window
from rgbd_segmentation.compiler.simd.tiles import SIDE, count, first, load, total, where
from rgbd_segmentation.geometry.vectors import add_to, unit
from rgbd_segmentation.gmm.casts import HALF, ONE, ZERO, single
from rgbd_segmentation.gmm.cleanup import JUMP, donors, without_flying
from rgbd_segmentation.gmm.colors import adaptive_bandwidth, luv
from rgbd_segmentation.gmm.meanshift import Window, mean_shift
from rgbd_segmentation.sensor.depth import Units, depth_units, grid_step, measured
from rgbd_segmentation.sensor.frame import Frame

_CELL_COUNT = 106 * 80
_MARGIN = 0.08  # of the width or the height
_MIN_ALIKE = 0.2  # of a cell's measured pixels; where fewer agree it is noise, and no surface
_HOLE_REACH = 2  # cells
_WINDOW = Window(reach=1, stride=1, iterations=2)
_CREASE = single(0.6)  # a change of slope across which no normal is averaged


class Cells(NamedTuple):
    """N cells in row order. Those without depth have zero points and normals."""

    columns: int
    angle: float  # a cell's width in metres, at a depth of 1 m
    points: np.ndarray  # Nx3 float32 metres
    normals: np.ndarray  # Nx3 float32, facing the camera
    colors: np.ndarray  # Nx3 float32 Luv
    modes: np.ndarray  # Nx3 float32 Luv, after mean shift
    donors: np.ndarray  # N int32: the measured cell that stands in for each, or NONE


@inline
def is_marginal(cells: Cells, cell: int) -> bool:
    """Whether a cell lies in the image's margin, which registered depth often leaves empty."""
    row, column = divmod(cell, cells.columns)
    down, across = (row + 0.5) * cells.columns / len(cells.donors), (column + 0.5) / cells.columns
    return max(abs(down - 0.5), abs(across - 0.5)) > 0.5 - _MARGIN


class Grid:
    """Square cells of `step` pixels. Pixels left over at the right and bottom belong to none."""

    def __init__(self, camera: Camera) -> None:
        self.step = min(grid_step(camera, _CELL_COUNT), *camera.shape)
        self.shape = camera.height // self.step, camera.width // self.step
        self.angle = self.step / math.sqrt(camera.fx * camera.fy)
        centres = np.indices(self.shape)[::-1].transpose(1, 2, 0) * self.step + (self.step - 1) / 2
        self.rays = camera.rays_at(centres).astype(np.float32)
        self.spacing = single(self.step / camera.fx), single(self.step / camera.fy)

    def sample(self, image: np.ndarray) -> np.ndarray:
        """An image's pixel at the middle of each cell, in row order."""
        middles = image[self.step // 2 :: self.step, self.step // 2 :: self.step]
        return middles[: self.shape[0], : self.shape[1]].ravel()

    def cells(self, frame: Frame) -> Cells:
        """Shrink a frame of at least 8x8 pixels, clean its depth and smooth its colour."""
        rows, columns = self.shape
        rgb = np.empty((rows, columns, 3), np.uint8)
        picture = frame.color.reshape(frame.camera.height, -1)  # type: ignore[union-attr]
        _shrink_color(picture, self.step, np.empty(picture.shape[1], np.uint16), rgb)
        colors = luv(rgb)
        modes = mean_shift(colors, adaptive_bandwidth(colors), _WINDOW)

        depth = np.empty(self.shape, np.float32)
        _shrink_depth(frame.depth, depth_units(frame), self.step, depth)
        depth = without_flying(depth)
        points, normals = np.zeros((2, depth.size, 3), np.float32)
        _surface(depth, self.rays, self.spacing, points, normals)
        stand_ins = donors(depth, colors, _HOLE_REACH)
        colors, modes = colors.reshape(-1, 3), modes.reshape(-1, 3)
        return Cells(columns, self.angle, points, normals, colors, modes, stand_ins)


@kernel
def _shrink_color(picture: np.ndarray, step: int, sums: np.ndarray, rgb: np.ndarray) -> None:
    """Average each cell, rows first since that vectorises."""
    per_pixel = single(1 / step**2)
    for row in range(rgb.shape[0]):
        sums[:] = 0
        for y in range(row * step, (row + 1) * step):
            line = picture[y]
            for i in range(len(sums)):
                sums[i] += line[i]
        for column in range(rgb.shape[1]):
            red = green = blue = 0
            for x in range(column * step, (column + 1) * step):
                red += sums[3 * x]
                green += sums[3 * x + 1]
                blue += sums[3 * x + 2]
            for channel, value in enumerate((red, green, blue)):
                rgb[row, column, channel] = single(value) * per_pixel + HALF


@kernel
def _shrink_depth(image: np.ndarray, units: Units, step: int, depth: np.ndarray) -> None:
    """Average the pixels that lie on the surface at each cell's middle, or at its first pixel."""
    _, _, metres_per_unit = units
    side, margin = min(step, SIDE), max(step - SIDE, 0) // 2
    for row in range(depth.shape[0]):
        y = row * step + margin
        top = min(y, image.shape[0] - SIDE)
        for column in range(depth.shape[1]):
            x = column * step + margin
            left = min(x, image.shape[1] - SIDE)
            values = load(image, top, left)
            down, right = y - top, x - left
            inside = measured(values, units) & window(down, down + side, right, right + side)
            if inside == 0:
                depth[row, column] = 0
                continue
            middle = (down + side // 2) * SIDE + right + side // 2
            pixel = middle if inside >> middle & 1 else first(inside)
            reference = single(image[top + pixel // SIDE, left + pixel % SIDE])
            alike = inside & (abs(values - reference) < reference * single(JUMP * 2 / 3))
            mean = total(where(alike, values, 0)) * metres_per_unit / single(count(alike))
            depth[row, column] = mean if count(alike) > _MIN_ALIKE * count(inside) else 0


@kernel
def _surface(
    depth: np.ndarray,
    rays: np.ndarray,
    spacing: tuple[float, float],
    points: np.ndarray,
    normals: np.ndarray,
) -> None:
    """On a plane, inverse depth is linear in the ray, and its slopes give the normal."""
    rows, columns = depth.shape
    for row in range(rows):
        for column in range(columns):
            z = depth[row, column]
            if z > 0:
                x, y = rays[row, column, 0], rays[row, column, 1]
                left = depth[row, column - 1] if column > 0 else ZERO
                right = depth[row, column + 1] if column < columns - 1 else ZERO
                above = depth[row - 1, column] if row > 0 else ZERO
                below = depth[row + 1, column] if row < rows - 1 else ZERO
                across = _slope(left, z, right, spacing[0])
                down = _slope(above, z, below, spacing[1])
                cell = row * columns + column
                add_to(points, cell, 0, (x * z, y * z, z))
                add_to(normals, cell, 0, unit((-across, -down, across * x + down * y - ONE)))


@inline
def _slope(before: float, z: float, after: float, spacing: float) -> float:
    """The relative slope of inverse depth, from the gentler side where the two sides differ."""
    back, ahead = ONE - z / before, z / after - ONE
    gentler = back if abs(back) < abs(ahead) else ahead
    is_smooth = abs(back - ahead) < _CREASE * spacing + HALF * abs(gentler)
    slope = HALF * (back + ahead) if is_smooth else gentler
    return slope / spacing if abs(slope) < single(3 * JUMP) else ZERO
