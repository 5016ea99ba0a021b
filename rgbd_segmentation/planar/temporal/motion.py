"""The camera's motion, from fitting this frame's patches to the previous frame's planes."""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.batches import BATCH, take
from rgbd_segmentation.compiler.simd.tables import Table, batch, new_table, one
from rgbd_segmentation.compiler.simd.tiles import count, where
from rgbd_segmentation.geometry.least_squares import UNKNOWNS, add_equations, eliminate
from rgbd_segmentation.geometry.motions import compose, invert, moved_ray, set_identity
from rgbd_segmentation.geometry.vectors import cross, dot, scaled
from rgbd_segmentation.planar.measure.grid import Grid
from rgbd_segmentation.planar.measure.surfaces import equations_of, nearness
from rgbd_segmentation.planar.temporal.previous_frame import Memory, old_labels

_SAMPLE = np.dtype([(name, np.float32) for name in ("x", "y", "w")])  # w is 0 after the last
_SAMPLES = 300  # at least; rounding the step between them gives up to four times as many
_MAX_ROUNDS = 12
FIRST_TOLERANCE = 0.06  # of the depth; it halves each round
LAST_TOLERANCE = 0.012
_SETTLED = 0.002  # radians and metres
DAMPING = 0.3  # in samples; directions that no plane constrains keep the first guess
_MIN_LANDED = 12
MIN_AGREEMENT = 0.5  # below this share of matching patches, the scene has been cut


def sample_table(cells: int) -> Table:
    return new_table(_SAMPLE, cells + BATCH)


@stage
def find_motion(
    grid: Grid,
    memory: Memory,
    back: np.ndarray,
    forward: np.ndarray,
    samples: Table,
    sums: np.ndarray,
) -> bool:
    """Update `back`, the 4x4 that takes points to the previous frame, and its inverse `forward`.

    Returns False, with `back` the identity, if the frames do not match: the scene has been cut.
    """
    size = _sample(grid, samples)
    # The first guess is that the camera goes on as before, the second that it has stopped.
    for _ in range(2):
        if _align(samples, size, memory, back, sums) >= MIN_AGREEMENT:
            invert(back, forward)
            return True
        set_identity(back)
    return False


@inline
def _sample(grid: Grid, samples: Table) -> int:
    """Copy the flat patches of a sparse lattice, and count them."""
    size, skip = 0, max(int(math.sqrt(len(grid.valid) / _SAMPLES)), 1)
    for row in range(1, len(grid.valid) // grid.stride, skip):
        for column in range(1 + row // skip % skip, grid.stride, skip):
            patch, sample = one(grid.patches, row * grid.stride + column), one(samples, size)
            sample.x, sample.y, sample.w = patch.x, patch.y, patch.w
            size += patch.is_flat
    batch(samples, size).w = 0
    return size


@inline
def _align(samples: Table, size: int, memory: Memory, back: np.ndarray, sums: np.ndarray) -> float:
    """Point-to-plane ICP. Returns the share of the patches landing on a plane that lie in it."""
    tolerance, agreement = FIRST_TOLERANCE, 0.0
    for _ in range(_MAX_ROUNDS):
        agreement = _gather(samples, size, memory, back, tolerance, sums)
        eliminate(sums)
        turn = sums[0, UNKNOWNS], sums[1, UNKNOWNS], sums[2, UNKNOWNS]
        shift = sums[3, UNKNOWNS], sums[4, UNKNOWNS], sums[5, UNKNOWNS]
        compose(back, turn, shift)
        if dot(turn, turn) + dot(shift, shift) < _SETTLED**2 and tolerance <= 2 * LAST_TOLERANCE:
            break
        tolerance = max(tolerance / 2, LAST_TOLERANCE)
    return agreement


@inline
def _gather(
    samples: Table, size: int, memory: Memory, back: np.ndarray, tolerance: float, sums: np.ndarray
) -> float:
    sums[:] = 0
    for unknown in range(UNKNOWNS):
        sums[unknown, unknown] = DAMPING
    landed = agreeing = 0
    for start in range(0, size, BATCH):
        sample = batch(samples, start)
        ray = moved_ray(back, (sample.x, sample.y, 1.0), sample.w)
        labels = old_labels(memory, ray)
        # Curved things are often people, whose own motion would pass for the camera's.
        has_landed = (sample.w > 0) & (labels != 0) & ~take(memory.facets["is_curved"], labels)
        facet = equations_of(memory.facets, labels)
        distance = where(has_landed, 1 / nearness(facet), 0)
        normal = scaled((facet.a, facet.b, facet.c), distance)
        # Every term is in shares of the depth, so far and near patches count alike.
        error = distance * sample.w - dot(normal, ray)
        trust = 1 / (1 + (error / tolerance) ** 2)
        normal = scaled(normal, trust)
        add_equations(sums, (*cross(ray, normal), *scaled(normal, sample.w), error * trust))
        landed += count(has_landed)
        agreeing += count(has_landed & (abs(error) < 2 * LAST_TOLERANCE))
    return agreeing / max(landed, _MIN_LANDED)
