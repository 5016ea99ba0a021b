"""The turn about a fixed axis that lines a rectangle up with a shape."""

import math
from typing import Any

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.geometry.vectors import Vector, cross, dot, plus, scaled

# Of turns whose perimeters are within about _BROAD of the best, a rectangle's agree to 0.96.
_BROAD = 0.05
_ROUND, _SQUARE = 0.5, 0.8


def directions(count: int) -> np.ndarray:
    """Unit 2-vectors spread over half a turn, from the x axis on: 2 x count float32."""
    angles = np.arange(count) * np.pi / count
    return np.array([np.cos(angles), np.sin(angles)], np.float32)


@inline
def seen_along(point: Vector, x_axis: Vector, z_axis: Vector) -> tuple[Any, Any]:
    """A point's float32 x and y, to someone who looks along the z axis."""
    return np.float32(dot(point, x_axis)), np.float32(dot(point, cross(z_axis, x_axis)))


@inline
def widen(low: np.ndarray, high: np.ndarray, spread: np.ndarray, x: float, y: float) -> None:
    """Stretch a shape's bounds along each of the `directions` in `spread` to take in a point."""
    for i in range(len(low)):
        along = x * spread[0, i] + y * spread[1, i]
        low[i], high[i] = min(along, low[i]), max(along, high[i])


@inline
def turned(x_axis: Vector, z_axis: Vector, turn: float) -> Vector:
    """An x axis after a turn about the z axis."""
    return plus(scaled(x_axis, math.cos(turn)), scaled(cross(z_axis, x_axis), math.sin(turn)))


@kernel
def best_turn(widths: np.ndarray, spread: np.ndarray, noise: float) -> float:
    """The turn, within 45 degrees, to the shortest rectangle around a shape. 0 if it is round.

    `widths` are the shape's along the `directions` in `spread`, and `noise` a share of them.
    Least area would not do: it ties for the L that two sides of a box make.
    """
    best = _mean_turn(widths, spread, noise)
    squareness = (abs(_mean_turn(widths, spread, _BROAD)) - _ROUND) / (_SQUARE - _ROUND)
    return math.atan2(best.imag, best.real) / 4 * min(max(squareness, 0.0), 1.0)


@kernel
def _mean_turn(widths: np.ndarray, spread: np.ndarray, noise: float) -> complex:
    """The mean of exp(4i turn), weighted to short perimeters. Unlike a minimum, it never jumps."""
    quarter = len(widths) // 2
    shortest = math.inf
    for i in range(quarter):
        shortest = min(shortest, widths[i] + widths[i + quarter])
    if not shortest > 0:
        return 0j
    total, mean = 0.0, 0j
    for i in range(quarter):
        weight = math.exp((1 - (widths[i] + widths[i + quarter]) / shortest) / noise)
        turn = complex(spread[0, i], spread[1, i])
        mean += weight * turn * turn * turn * turn
        total += weight
    return mean / total
