"""How far each patch may lie from its plane, given the sensor's noise."""

import numpy as np

from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.planar.grid import Grid
from rgbd_segmentation.planar.noise import LEVEL, MAX_SHARE, PIXEL, TILT, bin_of
from rgbd_segmentation.simd.tiles import count

MIN_PATCH_PIXELS = 10
FLAT = 7.0  # a patch is flat if its scatter is under this many pixel variances
JITTER = 0.25  # pixels of sideways error, which adds noise on slanted surfaces
LEVEL_JITTER = 0.45  # the share of that noise which does not average out over a cell
TILT_LENIENCY = 2.5  # variances; creases are rounded, which tilts the cells beside them
# Sensors warp a plane by more than their noise, so a patch's level gets extra variances,
WARP_VARIANCES = 1.5
WARP_SHARE = 0.007  # but at most this share of the depth, so that a noisy sensor still sees steps.
CORNER_WARP = 10.0  # times as much again in the corners, so the middle of the image sets the plane
STEP_SHARE = 0.01  # A gap is a step if it exceeds this share of the depth
STEP_VARIANCES = 9.0  # and this many variances.


@kernel
def weigh_patches(grid: Grid, patches: np.ndarray, noise_table: np.ndarray) -> None:
    for cell in range(len(patches)):
        weigh(patches[cell], grid.lens[cell], noise_table)


@inline
def weigh(patch: np.record, lens: np.record, noise_table: np.ndarray) -> None:
    """Set a patch's tolerances, and whether it is flat."""
    if patch.mask == 0:
        patch.is_flat = False
        return
    noise = noise_table[bin_of(patch.w)]
    jitter = JITTER**2 * ((patch.a * lens.xu) ** 2 + (patch.b * lens.yv) ** 2)
    level = noise[LEVEL] + LEVEL_JITTER * jitter
    warp = min(WARP_VARIANCES * noise[LEVEL], (WARP_SHARE * patch.w) ** 2)
    patch.noise = noise[PIXEL] + jitter
    patch.level_weight = 1 / (level + warp * (1 + CORNER_WARP * lens.rim))
    patch.tilt_weight = noise[PIXEL] / (TILT_LENIENCY * noise[TILT] * patch.noise)
    patch.step_limit = max((STEP_SHARE * patch.w) ** 2, STEP_VARIANCES * level)
    is_smooth = patch.scatter < FLAT * min(patch.noise, (MAX_SHARE * patch.w) ** 2)
    patch.is_flat = is_smooth & (count(patch.mask) >= MIN_PATCH_PIXELS)
