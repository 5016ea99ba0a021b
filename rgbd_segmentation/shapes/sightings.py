"""An object's samples are kept for as long as it looks the same, and so its box holds still.

Whether it does is judged from the samples alone, so it never depends on which boxes were read.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.geometry.yaw import directions
from rgbd_segmentation.scene.samples import Samples
from rgbd_segmentation.scene.supports import Support, contact_tolerance
from rgbd_segmentation.shapes.boxes import Box
from rgbd_segmentation.shapes.estimates import Estimate, estimate

_SPREAD = np.hstack([directions(16), -directions(16)]).astype(float)  # round the silhouette
# Moving, growing, stretching and turning show in these harmonics of how far a silhouette reaches
# each way, and a ragged edge mostly in the others.
_WAVES = np.exp(1j * np.outer(np.arange(32) * np.pi / 16, (0, 1, 2, 4))) * (1, 2, 2, 4) / 32
_LEAST_CHANGE = 0.002  # metres
_CHANGE_PIXELS = 2.0
_PLAIN_CHANGE = 2.5  # tolerances; a smaller change may be a flicker of the mask
_PATIENCE = 4  # frames for which a smaller one must last
_PLAIN_STEP = 1 + 2 * np.cos(np.radians(0.5))
_SAME_AXIS = np.cos(np.radians(2.5))
_NEW_VIEW = 1 + 2 * np.cos(np.radians(5))  # the trace of a turn that may show more of an object
_NEW_NEIGHBOUR = 0.25  # share of the silhouette


class Sighting:
    """One frame's view of an object. It holds no image alive."""

    def __init__(
        self, samples: Samples, supports: tuple[Support, ...], x_axis: np.ndarray, up: np.ndarray
    ) -> None:
        self.samples, self.supports, self.x_axis, self._up = samples, supports, x_axis, up

    @cached_property
    def estimate(self) -> Estimate:
        """The object's shape, box and support, in the optical frame of that time."""
        return estimate(self.samples, self.supports, self.x_axis, self._up)

    @cached_property
    def landmarks(self) -> np.ndarray:
        """The silhouette's outermost point in each direction, and last the middle."""
        edges, middle = self.samples.edges, self.samples.middle
        outermost = edges[(edges["ray"][:, :2] @ _SPREAD).argmax(axis=0)]
        depths = np.where(outermost["depth"] > 0, outermost["depth"], middle[2])
        return np.vstack([outermost["ray"] * depths[:, None], middle])


class Placed(NamedTuple):
    """An object in this frame: a sighting, and how the camera has moved since."""

    sighting: Sighting
    motion: np.ndarray = np.eye(4)  # as measured, from the sighting's frame to this one
    doubts: int = 0  # frames in a row in which it has looked a little different

    def estimate(self, supports: tuple[Support, ...]) -> Estimate:
        """The sighting's estimate, brought to this frame and its planes."""
        shape, box, support, is_complete = self.sighting.estimate
        box = Box(_moved(box.center, self.motion), self.motion[:3, :3] @ box.rotation, box.size)
        if support is not None:
            height = support.heights(self.sighting.estimate.box.center)
            tolerance = contact_tolerance(self.sighting.samples)
            # Planes split and join, so the same surface may have another id by now.
            same = [s for s in supports if abs(s.heights(box.center) - height) < tolerance]
            same = [s for s in same if s.id == support.id] or [
                s for s in same if not (s.is_on_object or support.is_on_object)
            ]
            support = same[0] if same else None
        return Estimate(shape, box, support, is_complete)

    def landmarks(self) -> np.ndarray:
        """The sighting's, brought to this frame."""
        return _moved(self.sighting.landmarks, self.motion)

    def followed(
        self, samples: Samples, supports: tuple[Support, ...], x_axis: np.ndarray, step: np.ndarray
    ) -> "Placed | None":
        """This object in the next frame, after a step of the camera. None if it has changed."""
        reach = (samples.edges["ray"][:, :2] @ _SPREAD).max(axis=0)
        landmarks, motion = self.landmarks(), self.motion
        change = _change(landmarks, reach, samples)
        # A still camera's measured steps are noise, which would add up.
        is_turning = step[:3, :3].trace() < _PLAIN_STEP
        if is_turning or change > 0.5:
            change_if_moved = _change(_moved(landmarks, step), reach, samples)
            if change_if_moved < max(change, is_turning):
                change, motion = change_if_moved, step @ motion
        has_turned = x_axis @ motion[:3, :3] @ self.sighting.x_axis < _SAME_AXIS and change > 0.5
        doubts = self.doubts + 1 if change > 1 else 0
        if change > _PLAIN_CHANGE or doubts >= _PATIENCE or motion[:3, :3].trace() < _NEW_VIEW:
            return None
        if has_turned or _has_other_supports(self.sighting, samples, supports):
            return None
        return Placed(self.sighting, motion, doubts)


def _moved(points: np.ndarray, motion: np.ndarray) -> np.ndarray:
    return points @ motion[:3, :3].T + motion[:3, 3]


def _change(landmarks: np.ndarray, reach: np.ndarray, samples: Samples) -> float:
    """By how many tolerances an object differs from where its landmarks should be."""
    depth, rim = samples.middle[2], landmarks[:-1]
    expected = (rim[:, :2] / np.maximum(rim[:, 2:], 1e-6) @ _SPREAD).max(axis=0)
    across = abs((reach - expected) @ _WAVES).max()
    return max(
        across / max(_CHANGE_PIXELS * samples.pixel_angle, _LEAST_CHANGE / depth),
        abs(depth - landmarks[-1, 2]) / (_LEAST_CHANGE + samples.deviation),
    )


def _has_other_supports(old: Sighting, samples: Samples, supports: tuple[Support, ...]) -> bool:
    """Whether a new plane borders the object, or it has risen, as in a gripper with the camera."""
    known, neighbours = {support.id: support for support in old.supports}, samples.edges["plane"]
    for support in supports:
        if np.count_nonzero(neighbours == support.id) > _NEW_NEIGHBOUR * len(neighbours):
            if support.id not in known:
                return True
            rise = support.heights(samples.middle) - known[support.id].heights(old.samples.middle)
            if abs(rise) > contact_tolerance(samples):
                return True
    return False
