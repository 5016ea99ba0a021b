"""The camera's pose in the map: the frame that stays put, in which tracks are remembered.

A given pose does not drift from frame to frame as the estimated motion does, but it may come late,
or jump when the robot relocalises. So it counts only while the two agree.
"""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.geometry.motions import inverse, product, travel

_STILL = 1e-6  # what rounding leaves of two equal poses
_LEVER = 2.0  # metres to a typical surface, which turns an angle into a distance
_AGREEMENT = 0.04  # metres between the two motions: ten times the estimate's jitter
_AGREEMENT_SHARE = 0.1  # of the motion itself, on top
_JUMP = 0.1  # metres; a given pose that settles farther from the estimate has jumped


class MapPose(NamedTuple):
    to_map: np.ndarray  # 4x4, from the optical frame
    shift: float  # metres that the camera has moved since the previous frame
    turn: float  # and radians
    jolt: float  # metres by which a given pose has corrected the estimate
    is_anchored: bool  # whether poses are given, so that nothing drifts away for good
    is_lost: bool  # whether the motion since the previous frame is unknown

    @property
    def has_moved(self) -> bool:
        return self.shift + self.turn > _STILL


class MapFollower:
    """Call `expected_motion` and then `update` for each frame. `back` is as in `CameraMotion`."""

    def __init__(self) -> None:
        self._to_map = np.eye(4)
        self._world_to_map: np.ndarray | None = None
        self._last_pose: np.ndarray | None = None

    def expected_motion(self, pose: np.ndarray | None) -> np.ndarray | None:
        """`back` by the given poses, if this frame and the previous one both have one."""
        if pose is None or self._last_pose is None:
            return None
        return product(inverse(self._last_pose), pose)

    def update(self, pose: np.ndarray | None, back: np.ndarray, is_lost: bool) -> MapPose:
        """Move on by the estimated motion, and then to the given pose if that is credible."""
        expected, self._last_pose = self.expected_motion(pose), pose
        self._to_map, jolt = product(self._to_map, back), 0.0
        if pose is not None and (expected is None or _agree(expected, back)):
            given = None if self._world_to_map is None else product(self._world_to_map, pose)
            apart = math.inf if given is None else _distance(product(inverse(given), self._to_map))
            if given is not None and ((expected is None and is_lost) or apart < _JUMP):
                self._to_map, jolt, is_lost = given, apart, False
            else:
                self._world_to_map = product(self._to_map, inverse(pose))
        return MapPose(self._to_map, *travel(back), jolt, self._world_to_map is not None, is_lost)


def _agree(expected: np.ndarray, back: np.ndarray) -> bool:
    allowed = _AGREEMENT + _AGREEMENT_SHARE * min(_distance(expected), _distance(back))
    return _distance(product(inverse(expected), back)) < allowed


def _distance(motion: np.ndarray) -> float:
    shift, turn = travel(motion)
    return math.hypot(shift, _LEVER * turn)
