"""Bridges the grid of gaps in depth that was projected into a finer image.

Such gaps lie between samples of one surface, and say nothing of the scene. Left open, they would
cut every surface into specks.
"""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.geometry.planes import Real
from rgbd_segmentation.sensor.depth import Units, is_valid, metres

_WIDEST = 4  # pixels; so depth may be five times coarser than the image
_STEP_SHARE = 0.015  # of the depth, for each pixel: more is a jump edge, which stays sharp
_LINES = _WIDEST + 1  # sampled each way
_PITCHES = 60  # a multiple of every pitch up to five
# Gaps for each measured pixel. Most real dense depth has under 0.005, and a grid 0.1 or more.
_GAPPY = 0.02


def bridge_gaps(depth: np.ndarray, units: Units) -> np.ndarray | None:
    """If the image is full of narrow gaps, fill them in place, and return the measured pixels."""
    if _gap_share(depth, units) < _GAPPY:
        return None
    is_measured = is_valid(depth, units)
    _bridge_image(depth, units)
    return is_measured


@kernel
def _gap_share(depth: np.ndarray, units: Units) -> float:
    height, width = depth.shape
    across = down = 0, 0
    for line in range(1, _LINES + 1):
        across = _count_gaps(depth[_place(line, height)], units, across)
        down = _count_gaps(depth[:, _place(line, width)], units, down)
    return max(across[0] / (across[1] + 1 / _GAPPY), down[0] / (down[1] + 1 / _GAPPY))


@inline
def _place(line: int, side: int) -> int:
    """Each line is a pixel further along the grid's pitch, so one of them misses its gaps."""
    return min(line * side // (_LINES + 1) // _PITCHES * _PITCHES + line, side - 1)


@inline
def _count_gaps(line: np.ndarray, units: Units, counts: tuple[int, int]) -> tuple[int, int]:
    """Add to the counts of narrow gaps within one surface, and of measured pixels."""
    (gaps, measured), last, before = counts, -_WIDEST - 2, np.float32(0)
    for place in range(len(line)):
        z, span = metres(line[place], units), place - last
        if z:
            gaps += (span > 1) & (span <= _WIDEST + 1) & _is_one_surface(before, z, span)
            measured, last, before = measured + 1, place, z
    return gaps, measured


@kernel
def _bridge_image(depth: np.ndarray, units: Units) -> None:
    for row in range(depth.shape[0]):
        _bridge_line(depth[row], units)
    for column in range(depth.shape[1]):
        _bridge_line(depth[:, column], units)


@inline
def _bridge_line(line: np.ndarray, units: Units) -> None:
    last, rounding = -_WIDEST - 2, 0.5 if line.itemsize == 2 else 0.0  # uint16 is rounded down
    for place in range(len(line)):
        if not metres(line[place], units):
            continue
        span = place - last
        if 1 < span <= _WIDEST + 1:
            before, after = np.float32(line[last]), np.float32(line[place])
            is_smooth = _is_one_surface(before, after, span)
            for step in range(1, span):
                share = step / span if is_smooth else 1.0 * (2 * step > span)
                line[last + step] = before + share * (after - before) + rounding
        last = place


@inline
def _is_one_surface(before: Real, after: Real, span: int) -> bool:
    return abs(after - before) < _STEP_SHARE * span * before
