"""The edges of drops: where the ground ends, and the camera sees lower things or nothing."""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.scene.plots import ABOVE, BELOW, GROUND, UNSURE, VOID, Footing
from rgbd_segmentation.scene.reach import NEAR

_FEWEST_BELOW = 11  # of the 11 x 5 plots around an edge: one whole row
_BRINK = 3  # unsure plots between the ground and its edge
# No depth is a drop only if it is larger than dark mats, glare and a projector's shadows are.
_VOID_LENGTH = 1.0  # metres of floor
_VOID_SHARE_ALONG, _VOID_SHARE_ACROSS = 1 / 6, 1 / 3  # of the image


@kernel
def find_edges(plots: np.ndarray, footing: Footing, max_depth: float) -> None:
    """Set `is_edge` on the plots just past the edge of each drop."""
    count, length = plots.shape
    voids = 0
    for lane in range(count):
        voids += _void_in(plots[lane], footing, max_depth) < length
    has_ground_underfoot = False
    for lane in range(count):
        for index in range(min(_BRINK, length)):
            has_ground_underfoot |= plots[lane, index].state == GROUND
        if voids > _VOID_SHARE_ACROSS * count:
            start = _void_in(plots[lane], footing, max_depth)
            if start < length:
                plots[lane, start - 1].is_edge = plots[lane, start].is_edge = True
    for lane in range(count):
        for index in range(length):
            if plots[lane, index].state != BELOW:
                continue
            for beside, along in ((0, -1), (0, 1), (-1, 0), (1, 0)):
                steps = _steps_to_ground(plots, lane, index, beside, along, has_ground_underfoot)
                if steps and _count_below(plots, lane, index) >= _FEWEST_BELOW:
                    # The last ground may hold the very edge. Far off, that is too ragged to use.
                    steps += plots[lane, index].distance < NEAR and index + steps * along >= 0
                    for step in range(steps):
                        plots[lane + step * beside, index + step * along].is_edge = True


@inline
def _steps_to_ground(
    plots: np.ndarray, lane: int, index: int, beside: int, along: int, has_ground_underfoot: bool
) -> int:
    """How many plots off the ground lies one way, past only voids and a brink; else 0."""
    unsure, steps = 0, 0
    while unsure <= _BRINK and (steps <= 2 * _BRINK or along < 0):
        lane, index, steps = lane + beside, index + along, steps + 1
        if not (0 <= lane < plots.shape[0] and 0 <= index < plots.shape[1]):
            # With no ground in view before it, the edge has passed under the camera.
            return 1 if index < 0 and not has_ground_underfoot else 0
        state = plots[lane, index].state
        if state in (ABOVE, BELOW):
            return 0
        if state == GROUND:
            return steps
        unsure += state == UNSURE
    return 0


@inline
def _count_below(plots: np.ndarray, lane: int, index: int) -> float:
    """The lower plots around one. Holes count against them, as mismatches lie among holes."""
    count = 0.0
    for other in range(max(lane - 5, 0), min(lane + 6, plots.shape[0])):
        for along in range(max(index - 2, 0), min(index + 3, plots.shape[1])):
            state = plots[other, along].state
            count += (state == BELOW) - (state == VOID) / 2
    return count


@kernel
def _void_in(lane: np.ndarray, footing: Footing, max_depth: float) -> int:
    """Where a lane's last ground gives way to a long void near the robot; else its length."""
    start = len(lane)
    while start > 0 and lane[start - 1].state != GROUND:
        start -= 1
    stop = start
    while stop < len(lane) and lane[stop].state == VOID and not lane[stop].is_ignored:
        stop += 1
    if start == 0 or stop - start < _VOID_SHARE_ALONG * len(lane):
        return len(lane)
    near, far = _range(lane[start].dip, footing), _range(lane[stop - 1].dip, footing)
    is_in_range = math.hypot(near, footing.offset) < 0.8 * max_depth
    return start if near < NEAR and far - near > _VOID_LENGTH and is_in_range else len(lane)


@inline
def _range(dip: float, footing: Footing) -> float:
    """How far from the robot a ray meets the floor."""
    return footing.offset * math.sqrt(max(1 - dip * dip, 0.0)) / dip if dip > 0 else math.inf
