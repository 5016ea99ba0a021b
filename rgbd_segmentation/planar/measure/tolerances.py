"""How far each patch may lie from its plane, given the sensor's noise."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.batches import take
from rgbd_segmentation.compiler.simd.tables import Row, batch, one
from rgbd_segmentation.compiler.simd.tiles import Mask
from rgbd_segmentation.planar.measure.grid import CellGrid, batches, tile_of
from rgbd_segmentation.planar.measure.patches import fit_patch
from rgbd_segmentation.sensor.noise import LEVEL, PIXEL, TILT, bin_of
from rgbd_segmentation.sensor.noise_fit import TILT_PIXELS

MAX_SHARE = 0.02  # of the depth: the most noise that is allowed for
HOPELESS_SHARE = 0.04  # this is no sensor's noise, and allowing for any would find chance planes
MIN_PATCH_PIXELS = 10
FLAT = 7.0  # a patch is flat if its scatter is under this many pixel variances
# These allow for what the measured noise leaves out. They gave the most correct planes on ABW, NYU
# and the simulated ramps.
LEVEL_TAILS, TILT_TAILS = 4.0, 1.6  # times the measured variance, since real noise is not Gaussian
ROUGHNESS = 0.5  # pixel variances in a cell's level, since real surfaces are not exactly flat
JITTER = 0.25  # pixels of sideways error, which adds noise on slanted surfaces
LEVEL_JITTER = 0.45  # the share of that noise which does not average out over a cell
TILT_LENIENCY = 2.5  # variances; creases are rounded, which tilts the cells beside them
# Sensors warp a plane by more than their noise, so a patch's level gets extra variances,
WARP_VARIANCES = 1.0
WARP_SHARE = 0.01  # but at most this share of the depth, so that a noisy sensor still sees steps.
CORNER_WARP = 10.0  # times as much again in the corners, so the middle of the image sets the plane
STEP_SHARE = 0.01  # A gap is a step if it exceeds this share of the depth
STEP_VARIANCES = 9.0  # and this many variances.


@stage
def weigh_patches(grid: CellGrid) -> None:
    for start in batches(grid):
        _weigh(batch(grid.patches, start), batch(grid.lens, start), grid.noise)


@inline
def refit_patch(grid: CellGrid, cell: int, mask: Mask) -> None:
    """Make a cell's patch these pixels."""
    patch, lens = one(grid.patches, cell), one(grid.lens, cell)
    if mask != patch.mask:
        fit_patch(patch, tile_of(grid, cell), mask, lens)
        _weigh(patch, lens, grid.noise)


@inline
def _weigh(patch: Row, lens: Row, noise: np.ndarray) -> None:
    """Set a patch's tolerances, and whether it is flat."""
    index = bin_of(patch.w)
    measured, most = take(noise[PIXEL], index), (MAX_SHARE * patch.w) ** 2 + 1e-20
    of_pixel = min(measured, most)
    of_level = min(LEVEL_TAILS * take(noise[LEVEL], index) + ROUGHNESS * measured, most)
    of_tilt = min(TILT_TAILS * take(noise[TILT], index), TILT_PIXELS * most)
    jitter = JITTER**2 * ((patch.a * lens.xu) ** 2 + (patch.b * lens.yv) ** 2)
    level = of_level + LEVEL_JITTER * jitter
    warp = min(WARP_VARIANCES * of_level, (WARP_SHARE * patch.w) ** 2)
    patch.noise = of_pixel + jitter
    patch.level_weight = 1 / (level + warp * (1 + CORNER_WARP * lens.rim))
    patch.tilt_weight = of_pixel / (TILT_LENIENCY * of_tilt * patch.noise)
    patch.step_limit = max((STEP_SHARE * patch.w) ** 2, STEP_VARIANCES * level)
    is_smooth = patch.scatter < FLAT * min(patch.noise, most)
    is_smooth &= measured < (HOPELESS_SHARE * patch.w) ** 2
    patch.is_flat = is_smooth & (patch.pixels >= MIN_PATCH_PIXELS)
