"""Which triangle each pixel of a pinhole camera sees, and how near it is."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel

NOTHING = -1
_DEGENERATE = 1e-9  # square pixels; a smaller triangle is only rounding error


class Raster(NamedTuple):
    """Two HxW images."""

    nearness: np.ndarray  # float32 inverse depth, 0 where there is nothing
    triangles: np.ndarray  # int32 indices, or NOTHING


def rasterise(
    vertices: np.ndarray, triangles: np.ndarray, focal: float, shape: tuple[int, int]
) -> Raster:
    """Draw triangles whose Nx3 vertices are in the optical frame of a centred pinhole."""
    raster = Raster(np.zeros(shape, np.float32), np.full(shape, NOTHING, np.int32))
    lens = np.array([[focal, 0, (shape[1] - 1) / 2], [0, focal, (shape[0] - 1) / 2], [0, 0, 1]])
    _draw(vertices @ lens.T, triangles, *raster)
    return raster


@kernel
def _draw(
    vertices: np.ndarray, triangles: np.ndarray, nearness: np.ndarray, seen: np.ndarray
) -> None:
    """Edges are tested in homogeneous pixels, so nothing needs clipping (Olano and Greer)."""
    height, width = nearness.shape
    for index in range(len(triangles)):
        a, b = vertices[triangles[index, 0]], vertices[triangles[index, 1]]
        c = vertices[triangles[index, 2]]
        volume = _determinant(a, b, c)
        if max(a[2], b[2], c[2]) <= 0 or abs(volume) < _DEGENERATE * max(a[2], b[2], c[2]) ** 3:
            continue
        edges = _edge(b, c, volume), _edge(c, a, volume), _edge(a, b, volume)
        top, bottom = 0.0, height - 1.0
        if min(a[2], b[2], c[2]) > 0:
            top = max(top, min(a[1] / a[2], b[1] / b[2], c[1] / c[2]))
            bottom = min(bottom, max(a[1] / a[2], b[1] / b[2], c[1] / c[2]))
        for row in range(math.ceil(min(top, height)), math.floor(max(bottom, -1.0)) + 1):
            left, right, start, slope = 0.0, width - 1.0, 0.0, 0.0
            for across, down, constant in edges:
                value = down * row + constant
                start, slope = start + value, slope + across
                if across > 0:
                    left = max(left, -value / across - 1e-6)
                elif across < 0:
                    right = min(right, -value / across + 1e-6)
                elif value < 0:
                    right = -1.0
            for column in range(math.ceil(min(left, width)), math.floor(max(right, -1.0)) + 1):
                if start + slope * column > nearness[row, column]:
                    nearness[row, column], seen[row, column] = start + slope * column, index


@inline
def _edge(a: np.ndarray, b: np.ndarray, volume: float) -> tuple[float, float, float]:
    return (
        (a[1] * b[2] - a[2] * b[1]) / volume,
        (a[2] * b[0] - a[0] * b[2]) / volume,
        (a[0] * b[1] - a[1] * b[0]) / volume,
    )


@inline
def _determinant(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> float:
    x, y, z = _edge(b, c, 1.0)
    return a[0] * x + a[1] * y + a[2] * z
