"""The real-time profile's working image: about 160x120 cells, whatever the camera."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.frame import Frame
from rgbd_segmentation.gmm.casts import single
from rgbd_segmentation.gmm.cleanup import JUMP, donors, without_flying
from rgbd_segmentation.gmm.colors import adaptive_bandwidth, color_cube, luv
from rgbd_segmentation.gmm.meanshift import Window, mean_shift
from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.regions.vectors import add_to, scaled, unit

_CELL_COUNT = 160 * 120
_HOLE_REACH = 3  # cells
_WINDOW = Window(reach=1, stride=1, iterations=2)
_CREASE = 0.6  # a change of slope, in cell widths, across which no normal is averaged


class Cells(NamedTuple):
    """N cells in row order. Those without depth have zero points and normals."""

    columns: int
    angle: float  # a cell's width in metres, at a depth of 1 m
    points: np.ndarray  # Nx3 float32 metres
    normals: np.ndarray  # Nx3 float32, facing the camera
    colors: np.ndarray  # Nx3 float32 Luv
    modes: np.ndarray  # Nx3 float32 Luv, after mean shift
    donors: np.ndarray  # N int32: the measured cell that stands in for each, or NONE


class Grid:
    """Square cells of `step` pixels. Pixels left over at the right and bottom belong to none."""

    def __init__(self, camera: Camera) -> None:
        step = round(math.sqrt(camera.width * camera.height / _CELL_COUNT))
        self.step = max(1, min(step, *camera.shape))
        self.shape = camera.height // self.step, camera.width // self.step
        self.angle = self.step / math.sqrt(camera.fx * camera.fy)
        centres = np.indices(self.shape)[::-1].transpose(1, 2, 0) * self.step + (self.step - 1) / 2
        self.rays = camera.rays_at(centres).astype(np.float32)
        self.spacing = self.step / camera.fx, self.step / camera.fy

    def sample(self, image: np.ndarray) -> np.ndarray:
        """An image's pixel at the middle of each cell, in row order."""
        middles = image[self.step // 2 :: self.step, self.step // 2 :: self.step]
        return middles[: self.shape[0], : self.shape[1]].ravel()

    def cells(self, frame: Frame) -> Cells:
        """Shrink a frame, clean its depth and smooth its colour."""
        rows, columns = self.shape
        covered = frame.color[: rows * self.step, : columns * self.step]  # type: ignore[index]
        cube = color_cube(cv2.resize(covered, (columns, rows), interpolation=cv2.INTER_AREA))
        colors = luv(cube)
        modes = mean_shift(colors, adaptive_bandwidth(cube), _WINDOW)

        depth = np.empty(self.shape, np.float32)
        _shrink(frame.metres, self.step, depth)
        depth = without_flying(depth)
        points, normals = np.zeros((2, depth.size, 3), np.float32)
        _surface(depth, self.rays, self.spacing, points, normals)
        stand_ins = donors(depth, colors, _HOLE_REACH)
        colors, modes = colors.reshape(-1, 3), modes.reshape(-1, 3)
        return Cells(columns, self.angle, points, normals, colors, modes, stand_ins)


@kernel
def _shrink(metres: np.ndarray, step: int, depth: np.ndarray) -> None:
    """Average the pixels that lie on the surface at each cell's middle."""
    for row in range(depth.shape[0]):
        top = np.uint64(row * step)
        for column in range(depth.shape[1]):
            left = np.uint64(column * step)
            middle = metres[top + np.uint64(step // 2), left + np.uint64(step // 2)]
            total = count = single(0)
            for y in range(top, top + np.uint64(step)):
                for x in range(left, left + np.uint64(step)):
                    z = metres[y, x]
                    middle = middle if middle > 0 else z
                    is_alike = single(abs(z - middle) < single(JUMP / 2) * middle)
                    total += is_alike * z
                    count += is_alike
            depth[row, column] = total / max(count, single(1))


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
                left = depth[row, column - 1] if column > 0 else 0
                right = depth[row, column + 1] if column < columns - 1 else 0
                above = depth[row - 1, column] if row > 0 else 0
                below = depth[row + 1, column] if row < rows - 1 else 0
                across = _slope(left, z, right, spacing[0])
                down = _slope(above, z, below, spacing[1])
                normal = unit((-across, -down, across * x + down * y - 1))
                add_to(points, row * columns + column, 0, scaled((x, y, single(1)), z))
                add_to(normals, row * columns + column, 0, normal)


@inline
def _slope(before: float, z: float, after: float, spacing: float) -> float:
    """The relative slope of inverse depth, from the gentler side where the two sides differ."""
    back, ahead = 1 - z / before, z / after - 1
    if abs(back - ahead) < _CREASE * spacing + 0.5 * min(abs(back), abs(ahead)):
        return (back + ahead) / (2 * spacing)
    gentler = back if abs(back) < abs(ahead) else ahead
    return gentler / spacing if abs(gentler) < 2 * JUMP else 0.0
