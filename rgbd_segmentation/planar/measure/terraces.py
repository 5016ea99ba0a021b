"""The step between a sensor's levels of disparity, read from the terraces that it leaves.

Coarse disparity with little noise turns a slope into terraces that are flat within themselves, so
that no cell's scatter shows it. They differ from real steps in that all are of one height.
"""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.tables import one
from rgbd_segmentation.compiler.simd.tiles import Mask, Tile, count, total, where
from rgbd_segmentation.planar.measure.grid import CellGrid, tile_of

_STEP, _W = range(2)  # the rows of the room for terraces
_MIN_TERRACE_SHARE = 0.02  # of the sampled cells
_FINE_STEP = 0.0035  # 1/m; a Kinect's is 0.00285. Up to here, no real step could be told apart.
_COARSEST_STEP = 0.15  # 1/m: whole pixels, at a focal length of 220 and a baseline of 3 cm
_SAME_STEP = 0.15  # as a share; rounding to millimetres changes a step this much at close range
_MOSTLY = 0.7  # of the terraces must have a coarse step
_MIN_LEVELS = 2.5  # steps that coarse terraces must span


@inline
def disparity_step(grid: CellGrid, skip: int, terraces: np.ndarray) -> float:
    """In 1/m, or 0 if there are no terraces. `terraces` is room for two rows of numbers."""
    size = cells = 0
    for cell in range(grid.stride, len(grid.valid), skip):
        patch = one(grid.patches, cell)
        if patch.pixels > 0 and size < terraces.shape[1]:
            step = _step_within(tile_of(grid, cell) - patch.w, grid.valid[cell])
            terraces[_STEP, size], terraces[_W, size] = step, patch.w
            size, cells = size + (0 < step < _COARSEST_STEP), cells + 1
    steps, levels = terraces[_STEP, :size], terraces[_W, :size]
    step = _usual(steps)
    alike, low, high, fine, fine_steps = 0, np.inf, 0.0, 0, 0.0
    for index in range(size):
        if abs(steps[index] - step) < _SAME_STEP * step:
            alike, low, high = alike + 1, min(low, levels[index]), max(high, levels[index])
        if steps[index] < _FINE_STEP:
            fine, fine_steps = fine + 1, fine_steps + steps[index]
    fewest = _MIN_TERRACE_SHARE * cells
    if alike > max(_MOSTLY * size, fewest) and high - low > _MIN_LEVELS * step:
        return step
    return fine_steps / fine if fine > fewest else 0.0


@inline
def _step_within(centred: Tile, mask: Mask) -> float:
    """The gap in a tile that holds exactly two values, else 0."""
    upper = mask & (centred > 0)
    if upper == 0 or upper == mask:
        return 0.0
    high = total(where(upper, centred, 0)) / count(upper)
    low = total(where(mask & ~upper, centred, 0)) / count(mask & ~upper)
    error = where(mask, centred - where(upper, high, low), 0)
    return high - low if total(error * error) < (0.01 * (high - low)) ** 2 else 0.0


@inline
def _usual(values: np.ndarray) -> float:
    """About the median of positive values, by a mean that forgets those far from it."""
    usual = 0.0
    for _ in range(8):
        weights = weighted = 1e-30
        for value in values:
            weight = 1 / (abs(value - usual) + 0.01 * value)
            weights, weighted = weights + weight, weighted + weight * value
        usual = weighted / weights
    return usual
