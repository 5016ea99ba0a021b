"""The turn about a fixed axis that lines a rectangle up with a shape."""

import math

import numpy as np

from rgbd_segmentation.jit import kernel

# Below this agreement between the good turns, a shape counts as round; above the next, as square.
_ROUND, _SQUARE = 0.35, 0.7


def directions(count: int) -> np.ndarray:
    """Unit 2-vectors spread over half a turn, from the x axis on: 2 x count float32."""
    angles = np.arange(count) * np.pi / count
    return np.array([np.cos(angles), np.sin(angles)], np.float32)


@kernel
def best_turn(widths: np.ndarray, spread: np.ndarray, noise: float) -> float:
    """The turn, within 45 degrees, to the shortest rectangle around a shape. 0 if it is round.

    `widths` are the shape's along the `directions` in `spread`. The answer is a mean over turns,
    weighted by how short their perimeters are against `noise`, so that it never jumps between two
    that are equally good. Area would not do: it ties for the L that two sides of a box make.
    """
    quarter = len(widths) // 2
    shortest = math.inf
    for i in range(quarter):
        shortest = min(shortest, widths[i] + widths[i + quarter])
    total, mean = 0.0, 0j
    for i in range(quarter):
        weight = math.exp((shortest - widths[i] - widths[i + quarter]) / noise)
        doubled = complex(spread[0, i], spread[1, i]) * complex(spread[0, i], spread[1, i])
        mean += weight * doubled * doubled  # A rectangle repeats four times in a turn.
        total += weight
    squareness = (abs(mean) / total - _ROUND) / (_SQUARE - _ROUND)
    return math.atan2(mean.imag, mean.real) / 4 * min(max(squareness, 0.0), 1.0)
