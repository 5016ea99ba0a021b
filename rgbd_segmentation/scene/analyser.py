"""Which way is up, what each plane is, and where the floor lies, from frame to frame."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import stage
from rgbd_segmentation.geometry.vectors import Vector, dot, rotated
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.regions.found import FoundPlanes
from rgbd_segmentation.scene.ground import Terrain, split_ground
from rgbd_segmentation.scene.kinds import FLOOR, NO_FLOOR, classify
from rgbd_segmentation.scene.names import KINDS
from rgbd_segmentation.scene.up import NOWHERE, up_from_scene
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.tracking.survey import Surveyor

_STILL = np.eye(4)


class Surroundings(NamedTuple):
    """How one frame's planes lie. It is small, and holds no earlier frame alive."""

    up: Vector  # a unit vector, or NOWHERE
    floor: int  # the row of the floor's largest piece, or NO_FLOOR
    planes: np.ndarray  # a TRACK for each
    floor_problem: str = ""  # why the ground is unknown or doubtful, and the fix

    def kinds(self) -> list[str]:
        """The kind of each plane."""
        return [KINDS[kind] for kind in self.planes["kind"].tolist()]

    def terrain(self, frame: Frame, planes: FoundPlanes) -> Terrain:
        """The ground and the obstacles of this frame."""
        if self.floor == NO_FLOOR:
            return split_ground(frame, planes.labels, [], NOWHERE, math.inf)
        pieces = planes.ids[self.planes["kind"] == FLOOR].tolist()
        normal, offset = planes.normals[self.floor].tolist(), float(planes.offsets[self.floor])
        return split_ground(frame, planes.labels, pieces, tuple(normal), offset)


class SceneAnalyser:
    """Carries axes, kinds, up and the floor's place along with the camera's motion."""

    def __init__(self, camera: Camera, _parameters: Parameters) -> None:
        self._planes = Surveyor(camera, samples=64 * 48, by_border=True, gain=0.2)
        self._up = NOWHERE
        self._camera_height = math.nan

    def update(
        self, frame: Frame, planes: FoundPlanes, up: Vector, camera_height: float = 0.0
    ) -> Surroundings:
        """Take in the next frame. An `up` of NOWHERE, or a height of 0, is left to the scene."""
        normals, offsets, counts = planes.normals, planes.offsets, planes.pixel_counts
        motion = _STILL if planes.motion is None else planes.motion
        if planes.motion is None:
            self._up, self._camera_height = NOWHERE, math.nan
        carried, rise = _carry_up(self._up, motion)
        self._camera_height += rise
        if up == NOWHERE:
            up = up_from_scene(normals, offsets, counts, carried)
        self._up = up
        tracks = self._planes.update(frame, planes.labels, planes.ids, normals, motion)
        height = camera_height or self._camera_height
        floor = classify(tracks, offsets, counts, up, height, camera_height > 0)
        if floor != NO_FLOOR:
            self._camera_height = float(offsets[floor])
        return Surroundings(up, floor, tracks)


@stage
def _carry_up(up: Vector, motion: np.ndarray) -> tuple[Vector, float]:
    """Up after the camera's motion, and how far the camera rose."""
    up = rotated(up, motion)
    return up, -dot(up, (motion[0, 3], motion[1, 3], motion[2, 3]))
