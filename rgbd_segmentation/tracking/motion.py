"""The camera's motion, from fitting this frame's patches to the previous frame's planes."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.batches import BATCH, take
from rgbd_segmentation.compiler.simd.tables import Table, batch
from rgbd_segmentation.compiler.simd.tiles import Tile, count, total, where
from rgbd_segmentation.geometry.least_squares import UNKNOWNS, add_equations, eliminate
from rgbd_segmentation.geometry.motions import compose, inverse, moved_ray
from rgbd_segmentation.geometry.planes import (
    equations_of,
    inverse_distance,
)
from rgbd_segmentation.geometry.vectors import Vector, cross, dot, scaled
from rgbd_segmentation.tracking.cell_lookup import CellLookup, cells_seeing
from rgbd_segmentation.tracking.map_pose import MapFollower, MapPose

SAMPLE = np.dtype([(name, np.float32) for name in ("x", "y", "w")])  # w is 0 after the last
_MAX_ROUNDS = 12
FIRST_TOLERANCE = 0.06  # of the depth; it halves each round
LAST_TOLERANCE = 0.012
_SETTLED = 0.002  # radians and metres
DAMPING = 0.3  # in samples; directions that no plane constrains keep the first guess
_MIN_LANDED = 12
MIN_AGREEMENT = 0.5  # below this share of matching patches, the scene has been cut
# To overrule a given pose, another motion must match this share, and lead by this much.
SURE_AGREEMENT, CLEAR_LEAD = 0.8, 0.1
SIGNIFICANT = (
    40.0  # variances that a motion must explain; noise gives 6, and blobs of it twice that
)
MIN_UNHIDDEN = 0.1  # the share of the patches that must still show the old scene
_STILL = np.eye(4)


class PlaneImage(NamedTuple):
    """The plane that each cell of a frame saw."""

    lookup: CellLookup
    labels: np.ndarray  # by cell, 0 for none
    lifts: np.ndarray  # by cell: its inverse depth less its plane's, since sensors warp planes
    planes: np.ndarray  # by label: records with an equation, `is_curved` and `is_moving`


class CameraMotion(NamedTuple):
    """4x4 matrices. After a scene cut `back` is the identity, and `forward` is None."""

    back: np.ndarray  # takes this frame's points to the previous frame
    forward: np.ndarray | None
    map_pose: MapPose


class _Fit(NamedTuple):
    """How well a motion fits the patches that land on a plane."""

    agreement: float  # the share of them that lie in it
    unhidden_agreement: float  # the same of those that are not in front of it
    gain: float  # the variances that a correction would explain


class MotionEstimator:
    """Follows one camera. Given poses start the estimate, and stand in where it fails."""

    def __init__(self) -> None:
        self._back = np.eye(4)
        self._sums = np.zeros((UNKNOWNS + 1, UNKNOWNS + 1))
        self._map = MapFollower()

    def estimate(
        self, samples: Table, size: int, previous: PlaneImage, pose: np.ndarray | None
    ) -> CameraMotion:
        """From the first `size` of a table of SAMPLEs."""
        expected = self._map.expected_motion(pose)
        agreement, back = self._best_motion((samples, size, previous), expected)
        is_lost = agreement < MIN_AGREEMENT and expected is None
        if agreement < MIN_AGREEMENT:
            back = _STILL if expected is None else expected
        self._back = back
        forward = None if is_lost else inverse(back)
        return CameraMotion(back, forward, self._map.update(pose, back, is_lost))

    def _best_motion(
        self, frames: tuple[Table, int, PlaneImage], expected: np.ndarray | None
    ) -> tuple[float, np.ndarray]:
        """`back`, after the share of the patches that agree with it."""

        def align(guess: np.ndarray) -> tuple[float, np.ndarray]:
            back = guess.copy()
            return _align(*frames, back, self._sums), back

        # Without a pose, the first guess is that the camera goes on as before.
        prior = _STILL if expected is None else expected
        agreement, back = align(self._back if expected is None else expected)
        if expected is None and agreement < MIN_AGREEMENT:
            agreement, back = align(_STILL)
        elif expected is not None and agreement < SURE_AGREEMENT:  # The pose may have jumped.
            unposed, unposed_back = align(self._back)
            if unposed > max(SURE_AGREEMENT, agreement + CLEAR_LEAD):
                return unposed, unposed_back
        # Far planes leave the estimate a centimetre unsure, and a still camera would drift.
        fit = _fit_step(*frames, prior, LAST_TOLERANCE, self._sums)
        if fit.gain < SIGNIFICANT and fit.agreement > agreement - CLEAR_LEAD / 2:
            agreement, back = max(agreement, fit.agreement), prior
        # Something may have stepped in front of most of the scene, and left the rest as it was.
        is_covered = fit.unhidden_agreement > SURE_AGREEMENT and fit.agreement > MIN_UNHIDDEN
        if agreement < MIN_AGREEMENT and is_covered:
            return fit.unhidden_agreement, prior
        return agreement, back


@inline
def labels_along(image: PlaneImage, ray: Vector) -> Tile:
    """The planes that a frame saw along a batch of its rays."""
    return take(image.labels, cells_seeing(image.lookup, ray))


@stage
def _align(
    samples: Table, size: int, previous: PlaneImage, back: np.ndarray, sums: np.ndarray
) -> float:
    """Improve `back` by point-to-plane ICP.

    Returns the share of the patches landing on a plane that lie in it.
    """
    tolerance, agreement = FIRST_TOLERANCE, 0.0
    for _ in range(_MAX_ROUNDS):
        agreement = _fit_step(samples, size, previous, back, tolerance, sums).agreement
        turn = sums[0, UNKNOWNS], sums[1, UNKNOWNS], sums[2, UNKNOWNS]
        shift = sums[3, UNKNOWNS], sums[4, UNKNOWNS], sums[5, UNKNOWNS]
        compose(back, turn, shift)
        if dot(turn, turn) + dot(shift, shift) < _SETTLED**2 and tolerance <= 2 * LAST_TOLERANCE:
            break
        tolerance = max(tolerance / 2, LAST_TOLERANCE)
    return agreement


@stage
def _fit_step(
    samples: Table,
    size: int,
    previous: PlaneImage,
    back: np.ndarray,
    tolerance: float,
    sums: np.ndarray,
) -> _Fit:
    """Leave the best correction to `back` in the last column of `sums`."""
    sums[:] = 0
    for unknown in range(UNKNOWNS):
        sums[unknown, unknown] = DAMPING
    landed, agreeing, hidden, squares = 0, 0, 0, 0.0
    for start in range(0, size, BATCH):
        sample = batch(samples, start)
        ray = moved_ray(back, (sample.x, sample.y, 1.0), sample.w)
        cells = cells_seeing(previous.lookup, ray)
        labels, lift = take(previous.labels, cells), take(previous.lifts, cells)
        # Curved things are often people, whose own motion would pass for the camera's.
        has_landed = (sample.w > 0) & (labels != 0) & ~take(previous.planes["is_curved"], labels)
        facet = equations_of(previous.planes, labels)
        distance = where(has_landed, 1 / inverse_distance(facet), 0)
        normal = scaled((facet.a, facet.b, facet.c), distance)
        # Every term is in shares of the depth, so far and near patches count alike.
        error = distance * (sample.w - lift) - dot(normal, ray)
        trust = 1 / (1 + (error / tolerance) ** 2)
        trust = where(take(previous.planes["is_moving"], labels), 0, trust)
        normal = scaled(normal, trust)
        add_equations(sums, (*cross(ray, normal), *scaled(normal, sample.w), error * trust))
        squares += total((error * trust) ** 2)
        landed += count(has_landed)
        agreeing += count(has_landed & (abs(error) < 2 * LAST_TOLERANCE))
        hidden += count(has_landed & (error > FIRST_TOLERANCE))
    eliminate(sums, UNKNOWNS)
    explained, landed = 0.0, max(landed, _MIN_LANDED)
    for unknown in range(UNKNOWNS):
        explained += sums[UNKNOWNS, unknown]
    gain = explained * landed / max(squares, 1e-12)
    return _Fit(agreeing / landed, agreeing / max(landed - hidden, _MIN_LANDED), gain)
