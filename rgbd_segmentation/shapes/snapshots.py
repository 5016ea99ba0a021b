"""An object's samples are kept for as long as it looks the same.

So its box holds still, and is not fitted again. Whether it looks the same is judged from its mask
and its mean depth, so that never depends on which boxes were read.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.scene.extents import SPREAD
from rgbd_segmentation.scene.samples import Samples
from rgbd_segmentation.scene.supports import Support, contact_tolerance, main_neighbour
from rgbd_segmentation.shapes.boxes import Box
from rgbd_segmentation.shapes.estimates import Estimate, estimate

_AROUND = np.hstack([-SPREAD, SPREAD]).astype(float)  # in the order of an extent's bounds
_SIGNS = np.repeat([-1.0, 1.0], SPREAD.shape[1])
# Growing, moving, stretching and turning show in these harmonics of how far a mask reaches each
# way, and a ragged edge mostly in the others.
_HARMONICS = np.exp(1j * np.outer(np.arctan2(_AROUND[1], _AROUND[0]), (0, 1, 2, 4)))
_HARMONICS *= np.array([1, 2, 2, 4]) / len(_HARMONICS)
# The tolerance for a change is the larger of these. A still, simulated stereo camera's masks pass
# it in one frame of ten.
_CHANGE_PIXELS, _CHANGE_METRES = 2.0, 0.002
_RELIEF = 0.05  # share of the range of its depths
_PLAIN_CHANGE = 2.5  # tolerances; a smaller change may be a flicker of the mask
_TURNED = 0.5  # tolerances
# A moving camera's colour and depth are out of step. The tolerance grows by this share of the
# distance that the object sweeps across the image in a frame.
_OUT_OF_STEP = 0.25
_PATIENCE = 3  # frames for which a smaller one must last
_PLAIN_STEP = math.radians(0.5)  # a turn of the camera in one frame that is not noise
_NEW_VIEW = math.radians(8)  # a turn of the camera that may show more of an object
_SAME_LENGTH = 0.01  # metres by which two fits of one object may differ
_SAME_AXIS = math.cos(math.radians(2.5))


class Snapshot:
    """One frame's view of an object, in that frame's coordinates. It holds no image alive.

    `first` is the object's first snapshot from the same place, whose lengths it keeps if it can.
    """

    def __init__(
        self,
        samples: Samples,
        extent: np.void,
        supports: tuple[Support, ...],
        x_axis: np.ndarray,
        up: np.ndarray,
        first: "Snapshot | None" = None,
    ) -> None:
        self.first = first
        self.samples, self.supports, self.x_axis, self.up = samples, supports, x_axis, up
        self.reach, self.depth = _reach(extent), float(extent["depth"])
        self.ray_tolerance = max(
            _CHANGE_PIXELS * samples.pixel_angle, _CHANGE_METRES / samples.middle[2]
        )

    @cached_property
    def estimate(self) -> Estimate:
        """The object's shape, box and support."""
        new = estimate(self.samples, self.supports, self.x_axis, self.up)
        if self.first is None:
            return new
        old, (center, rotation, size) = self.first.estimate, new.box
        growth = old.box.size - size
        if (new.shape, new.is_complete) != (old.shape, old.is_complete) or abs(
            growth
        ).max() > _SAME_LENGTH:
            return new
        if new.support is not None:  # The base stays on it.
            center = center + rotation[:, 2] * (rotation[:, 2] @ new.support.normal * growth[2] / 2)
        return new._replace(box=Box(center, rotation, old.box.size))

    @cached_property
    def depth_tolerance(self) -> float:
        """The metres by which its mean depth may vary, as its steep sides come and go."""
        depths = self.samples.points[:, 2]
        relief = depths.max() - depths.min() if len(depths) else 0.0
        return float(_CHANGE_METRES + self.samples.deviation + _RELIEF * relief)

    @cached_property
    def neighbour(self) -> Support | None:
        """Of the planes that face up, the one that borders it most."""
        return main_neighbour(self.samples, self.supports)

    @cached_property
    def landmarks(self) -> np.ndarray:
        """The mask's outermost point in each direction, and last the object's middle."""
        edges, middle = self.samples.edges, self.samples.middle
        along = edges["ray"][:, :2] @ _AROUND
        outermost = along.argmax(axis=0)
        rays, depths = edges["ray"][outermost], edges["depth"][outermost]
        rays[:, :2] += ((self.reach - along.max(axis=0)) * _AROUND).T
        return np.concatenate([rays * np.where(depths, depths, middle[2])[:, None], middle[None]])


class Placed(NamedTuple):
    """An object in this frame: a snapshot, and how the camera has moved since."""

    snapshot: Snapshot
    reach: np.ndarray  # These two are how it should look by now.
    depth: float
    motion: np.ndarray = np.eye(4)  # from the snapshot's frame to this one
    doubts: int = 0  # frames in a row in which it has looked a little different

    def estimate(self, supports: tuple[Support, ...]) -> Estimate:
        """The snapshot's estimate, brought to this frame and to its planes."""
        shape, box, support, is_complete = self.snapshot.estimate
        center = self.carried(box.center)
        if support is not None:
            height = support.heights(box.center)
            tolerance = contact_tolerance(self.snapshot.samples)
            # Planes split and join, so the same surface may have another id by now.
            same = [each for each in supports if each.id == support.id] or [
                each
                for each in supports
                if not (each.is_on_object or support.is_on_object)
                and abs(each.heights(center) - height) < tolerance
            ]
            support = same[0] if same else None
        box = Box(center, self.motion[:3, :3] @ box.rotation, box.size)
        return Estimate(shape, box, support, is_complete)

    def first_from_here(self, step: np.ndarray) -> Snapshot | None:
        """The object's first snapshot since the camera came to rest, or None if it is moving."""
        is_still = np.allclose(step @ self.motion, np.eye(4), atol=_CHANGE_METRES)
        return (self.snapshot.first or self.snapshot) if is_still else None

    def carried(self, points: np.ndarray) -> np.ndarray:
        """Points of the snapshot's frame, in this one."""
        return points @ self.motion[:3, :3].T + self.motion[:3, 3]

    def followed(
        self, extent: np.void, supports: tuple[Support, ...], x_axis: np.ndarray, step: np.ndarray
    ) -> "Placed | None":
        """This object in the next frame, after a step of the camera. None if it has changed."""
        reach, depth = _reach(extent), float(extent["depth"])
        placed, change = self, self._change(reach, depth)
        # A still camera's measured steps are noise, which must not add up.
        is_turning = _turns_more(step, _PLAIN_STEP)
        if is_turning or change > 0.5:
            moved = self._after(step)
            change_if_moved = moved._change(reach, depth)
            if change_if_moved < max(change, is_turning):
                sweep = abs(moved.reach - self.reach).max() / self.snapshot.ray_tolerance
                placed, change = moved, change_if_moved / (1 + _OUT_OF_STEP * sweep)
        doubts = self.doubts + 1 if change > 1 else 0
        has_changed = (
            change > _PLAIN_CHANGE
            or doubts >= _PATIENCE
            or (change > _TURNED and placed._has_turned(reach, x_axis))
            or (placed is not self and _turns_more(placed.motion, _NEW_VIEW))
            or placed._has_other_supports(supports)
        )
        return None if has_changed else placed._replace(doubts=doubts)

    def _after(self, step: np.ndarray) -> "Placed":
        snapshot, motion = self.snapshot, step @ self.motion
        landmarks = snapshot.landmarks @ motion[:3, :3].T + motion[:3, 3]
        rays = landmarks[:-1, :2] / np.maximum(landmarks[:-1, 2:], _CHANGE_METRES)
        retreat = landmarks[-1, 2] - snapshot.samples.middle[2]
        depth = snapshot.depth and snapshot.depth + retreat
        return Placed(snapshot, np.einsum("ij,ji->i", rays, _AROUND), depth, motion)

    def _change(self, reach: np.ndarray, depth: float) -> float:
        """By how many tolerances the object differs from how it should look."""
        across = max(abs((reach - self.reach) @ _HARMONICS).tolist()) / self.snapshot.ray_tolerance
        along = abs(depth - self.depth) / self.snapshot.depth_tolerance
        return max(across, along) if depth and self.depth else across

    def _has_turned(self, reach: np.ndarray, x_axis: np.ndarray) -> bool:
        """Mask and axis are each too noisy to tell a small turn, so both must show it."""
        is_axis_off = x_axis @ self.motion[:3, :3] @ self.snapshot.x_axis < _SAME_AXIS
        twist = abs((reach - self.reach) @ _HARMONICS[:, 2:]).max()
        return is_axis_off and twist > _TURNED * self.snapshot.ray_tolerance

    def _has_other_supports(self, supports: tuple[Support, ...]) -> bool:
        """Whether the plane beside it is gone, or has sunk, as when a gripper lifts it."""
        snapshot = self.snapshot
        old, middle = snapshot.neighbour, snapshot.samples.middle
        if old is None:
            known = {support.id for support in snapshot.supports}
            return any(not (each.id in known or each.is_on_object) for each in supports)
        new = next((support for support in supports if support.id == old.id), None)
        if new is None:
            return True
        rise = new.heights(self.carried(middle)) - old.heights(middle)
        return abs(rise) > contact_tolerance(snapshot.samples)


def _reach(extent: np.void) -> np.ndarray:
    return extent["bounds"].ravel() * _SIGNS


def _turns_more(motion: np.ndarray, radians: float) -> bool:
    return motion[0, 0] + motion[1, 1] + motion[2, 2] < 1 + 2 * math.cos(radians)
