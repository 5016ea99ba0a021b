"""All that a result takes from earlier frames. It is small, and holds none of them alive."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import stage
from rgbd_segmentation.geometry.vectors import Vector, dot, rotated
from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes
from rgbd_segmentation.scene.kinds import NO_FLOOR, classify
from rgbd_segmentation.scene.up import NOWHERE, up_from_scene
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.tracking.survey import TRACK, Surveyor

_STILL = np.eye(4)
_NO_TRACKS = np.zeros(0, TRACK)


class Bearings(NamedTuple):
    """How one frame's regions lie."""

    up: Vector  # a unit vector, or NOWHERE
    floor: int  # the row of the floor's largest piece, or NO_FLOOR
    planes: np.ndarray  # a TRACK for each
    objects: np.ndarray


class Compass:
    """Carries axes, kinds, up and the floor's place along with the camera's motion."""

    def __init__(self, camera: Camera) -> None:
        self._planes = Surveyor(camera, samples=64 * 48, by_border=True, gain=0.2)
        self._objects = Surveyor(camera, samples=160 * 120, by_border=False, gain=0.6)
        self._up = NOWHERE
        self._camera_height = math.nan

    def update(
        self,
        frame: Frame,
        planes: FoundPlanes,
        objects: FoundObjects,
        up: Vector,
        camera_height: float = 0.0,
    ) -> Bearings:
        """Take in the next frame. An `up` of NOWHERE, or a height of 0, is left to the scene."""
        ids, normals, offsets, counts = (
            planes.ids,
            planes.normals,
            planes.offsets,
            planes.pixel_counts,
        )
        motion = _STILL if planes.motion is None else planes.motion
        if planes.motion is None:
            self._up, self._camera_height = NOWHERE, math.nan

        carried, rise = _carry_up(self._up, motion)
        self._camera_height += rise
        if up == NOWHERE:
            up = up_from_scene(normals, offsets, counts, carried)
        self._up = up

        plane_tracks = self._planes.update(frame, planes.labels, ids, normals, motion)
        height = camera_height or self._camera_height
        floor = classify(plane_tracks, offsets, counts, up, height, camera_height > 0)
        if floor != NO_FLOOR:
            self._camera_height = float(offsets[floor])

        object_tracks = _NO_TRACKS
        if len(objects.ids):
            supports = np.equal.outer(objects.support_ids, ids) @ normals
            object_tracks = self._objects.update(
                frame, objects.labels, objects.ids, supports, motion, up
            )
        return Bearings(up, floor, plane_tracks, object_tracks)


@stage
def _carry_up(up: Vector, motion: np.ndarray) -> tuple[Vector, float]:
    """Up after the camera's motion, and how far the camera rose."""
    up = rotated(up, motion)
    return up, -dot(up, (motion[0, 3], motion[1, 3], motion[2, 3]))
