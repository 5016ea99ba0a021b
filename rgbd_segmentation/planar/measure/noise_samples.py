"""Samples the sensor's noise from a frame's patches, so that no sensor needs tuning."""

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.tables import Row, batch, one
from rgbd_segmentation.compiler.simd.tiles import SIDE, count
from rgbd_segmentation.planar.measure.grid import CellGrid, batches
from rgbd_segmentation.planar.measure.patches import tilt
from rgbd_segmentation.planar.measure.terraces import disparity_step
from rgbd_segmentation.sensor.noise import LEVEL, PIXEL, TILT, Noise, rough_log2
from rgbd_segmentation.sensor.noise_fit import NoiseSamples, Rounding, fit_noise

_SAMPLES = 400
_MIN_SAMPLE_PIXELS = 40
# Cells between those compared, which must not share a blob of noise. A surface is broad if it is
# flat for twice that each way: at 3 m, 55 cm in all, which is wider than a person.
_MAX_SPAN, _SPAN_ANGLE = 3, 0.055  # radians
_BROAD_KINK = 0.06  # of the depth: twice what the roughest stereo gives a floor


class NoiseMeter:
    """Follows one sensor's noise."""

    def __init__(self, camera: Camera) -> None:
        self._span = min(max(round(_SPAN_ANGLE * camera.fx / SIDE), 1), _MAX_SPAN)
        self._samples = NoiseSamples.with_room(2 * _SAMPLES)
        self._terraces = np.zeros((2, _SAMPLES), np.float32)
        self._noise = np.zeros((0, 0), np.float32)

    def measure(self, grid: CellGrid, is_new_scene: bool) -> Noise:
        """A new noise table, fitted to this frame."""
        earlier = self._noise[:0] if is_new_scene else self._noise
        self._noise = np.empty_like(grid.noise)
        _measure(grid, self._span, self._samples, self._terraces, earlier, self._noise)
        return self._noise


@stage
def _measure(
    grid: CellGrid,
    span: int,
    samples: NoiseSamples,
    terraces: np.ndarray,
    earlier: Noise,
    noise: Noise,
) -> None:
    usable = 0
    for start in batches(grid):
        usable += count(batch(grid.patches, start).valid_pixels >= _MIN_SAMPLE_PIXELS)
    skip = usable // _SAMPLES | 1  # odd, so that the samples do not line up in columns
    depth_unit = 1 / np.float64(grid.units_per_metre) if len(grid.integers) else 0.0
    rounding = Rounding(disparity_step(grid, skip, terraces), depth_unit)
    fit_noise(samples, _sample(grid, span, skip, samples), rounding, earlier, noise)


@inline
def _sample(grid: CellGrid, span: int, skip: int, samples: NoiseSamples) -> int:
    """Measure cells against those around them in a cross, and count them."""
    taken, patches, down = 0, grid.patches, span * grid.stride
    for cell in range(down, len(patches) - down, skip):
        patch = one(patches, cell)
        left, right = one(patches, cell - span), one(patches, cell + span)
        above, below = one(patches, cell - down), one(patches, cell + down)
        fewest = min(patch.pixels, left.pixels, right.pixels, above.pixels, below.pixels)
        if fewest < _MIN_SAMPLE_PIXELS or taken == len(samples.w):
            continue
        kinks = _kink(left, patch, right) ** 2 + _kink(above, patch, below) ** 2
        other = right if taken % 2 else below
        samples.w[taken], samples.is_broad[taken] = (
            rough_log2(patch.w),
            _is_broad(grid, cell, 2 * span),
        )
        samples.variances[PIXEL, taken] = rough_log2(patch.scatter)
        samples.variances[LEVEL, taken] = rough_log2(kinks / 2)
        samples.variances[TILT, taken] = rough_log2(tilt(patch, other.a, other.b))
        taken += 1
    return taken


@inline
def _is_broad(grid: CellGrid, cell: int, span: int) -> bool:
    patch, reach = one(grid.patches, cell), span * grid.stride
    is_broad = reach <= cell < len(grid.patches) - reach
    for step in (span, reach):
        if is_broad:
            before, after = one(grid.patches, cell - step), one(grid.patches, cell + step)
            is_broad = abs(before.w + after.w - 2 * patch.w) < _BROAD_KINK * patch.w
    return is_broad


@inline
def _kink(before: Row, patch: Row, after: Row) -> float:
    """The second difference of three patches' levels, less what their uneven spacing adds."""
    x, y = before.x + after.x - 2 * patch.x, before.y + after.y - 2 * patch.y
    return before.w + after.w - 2 * patch.w - patch.a * x - patch.b * y
