"""Where TF says that the camera is: which way is up, how high it is, and its pose."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.pairing import stamp_seconds
from rgbd_segmentation.streams.parameters import TfParameters
from rgbd_segmentation.streams.transforms import TransformTree

_FOOTPRINT = "base_footprint"  # By REP 120 it is on the floor. An arm's base_link is on its table.
_BODY = "base_link"


class _Lateness(NamedTuple):
    """What to do about a transform that has not come yet. Both are in seconds."""

    patience: float  # for which an image waits
    tolerance: float  # by which the newest sample may then be too old


# An old pose misplaces everything, while an old tilt of a robot's head is nearly right.
_OF_POSE, _OF_MOUNT = _Lateness(1.0, 0.1), _Lateness(0.05, 0.5)


class Location(NamedTuple):
    """What TF says of one image. Whatever it does not say is None."""

    up: np.ndarray | None = None
    camera_height: float | None = None
    pose: np.ndarray | None = None  # from the optical frame to world_frame
    mount: np.ndarray | None = None  # from the optical frame to `base`
    base: str = ""
    problems: tuple[str, ...] = ()  # for each named frame that has no answer, why, and the fix

    def keywords(self) -> dict[str, Any]:
        """The arguments for `Segmenter.process`."""
        return {"up": self.up, "camera_height": self.camera_height, "pose": self.pose}


@dataclass(frozen=True)
class Locator:
    """Locates depth images in a tree. With `on_ground`, the robot's base is looked for too."""

    tree: TransformTree
    frames: TfParameters
    parameters: Parameters
    on_ground: bool = True

    def locate(self, depth: Message, optical_pose: np.ndarray | None = None) -> Location:
        """A frame that the user named replaces `up` and `camera_height`. The base does not.

        `optical_pose` is that of `Images`, for a cloud whose frame is not the optical one.
        """
        problems: list[str] = []
        pose = self._named("world_frame", depth, _OF_POSE, problems)
        upright = self._named("gravity_frame", depth, _OF_MOUNT, problems)
        base, mount = self._mount(depth)
        if optical_pose is not None:
            found = pose, upright, mount
            pose, upright, mount = (m if m is None else m @ optical_pose for m in found)
        up, height = None, 0.0
        if mount is not None and self._is_on_floor(base):
            up = None if any(self.parameters.up) or pose is not None else mount[2, :3]
            height = 0.0 if self.parameters.camera_height else mount[2, 3]
        if upright is not None:
            up = upright[2, :3]
            height = upright[2, 3] if self._is_on_floor(self.frames.gravity_frame) else height
        return Location(up, height if height > 0 else None, pose, mount, base, tuple(problems))

    def patience(self, depth: Message) -> float:
        """For how long after its arrival an image should wait for late transforms, in seconds.

        It is 0 once they are in the tree, and when they are too far behind to be worth the wait.
        """
        source, stamp = depth.header.frame_id, stamp_seconds(depth)
        waits = (
            lateness.patience
            for target, lateness in self._targets(source)
            if 0 < stamp - self.tree.known_until(target, source) <= _OF_POSE.patience
        )
        return max(waits, default=0.0)

    def has_reached(self, depth: Message) -> bool:
        """Whether the tree knows every frame that is looked for, up to this image's time."""
        source, stamp = depth.header.frame_id, stamp_seconds(depth)
        return all(self.tree.known_until(to, source) >= stamp for to, _ in self._targets(source))

    def needs_moving_frames(self, source: str) -> bool:
        """Whether /tf_static leaves anything open about images in this frame."""
        return any(self.tree.known_until(to, source) < math.inf for to, _ in self._targets(source))

    def _targets(self, source: str) -> list[tuple[str, _Lateness]]:
        frames = self.frames
        targets = [(frames.world_frame, _OF_POSE), (frames.gravity_frame, _OF_MOUNT)]
        if self.on_ground:
            targets.append((self._base(source), _OF_MOUNT))
        return [(target, lateness) for target, lateness in targets if target]

    def _named(
        self, parameter: str, depth: Message, lateness: _Lateness, problems: list[str]
    ) -> np.ndarray | None:
        if not (frame := getattr(self.frames, parameter)):
            return None
        try:
            return self._lookup(frame, depth, lateness)
        except ValueError as error:
            fix = "publish that transform, or name another frame"
            problems.append(f"{parameter} is unused: {error}; {fix}")
            return None

    def _mount(self, depth: Message) -> tuple[str, np.ndarray | None]:
        if not self.on_ground or not (base := self._base(depth.header.frame_id)):
            return "", None
        try:
            return base, self._lookup(base, depth, _OF_MOUNT)
        except ValueError:  # Not every camera is on a robot.
            return base, None

    def _base(self, source: str) -> str:
        """`base_frame`, or where TF lacks it, a frame that is named as a robot's base is."""
        chosen, upright = self.frames.base_frame, self.frames.gravity_frame
        if chosen != _FOOTPRINT:
            return chosen
        names = [upright] * upright.endswith(_FOOTPRINT) + [chosen]
        names += [upright] * upright.endswith(_BODY) + [_BODY]
        return next((n for n in names if self.tree.known_until(n, source) > -math.inf), chosen)

    def _is_on_floor(self, frame: str) -> bool:
        is_chosen = frame == self.frames.base_frame and not frame.endswith(_BODY)
        return is_chosen or frame.endswith(_FOOTPRINT)

    def _lookup(self, target: str, depth: Message, lateness: _Lateness) -> np.ndarray:
        source, stamp = depth.header.frame_id, stamp_seconds(depth)
        return self.tree.lookup(target, source, stamp, lateness.tolerance)
