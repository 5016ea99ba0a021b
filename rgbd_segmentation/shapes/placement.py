"""Where each object stands, and how its box is turned, from frame to frame."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.geometry.vectors import Vector
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.tracking.survey import TRACK, Surveyor


class Placement(NamedTuple):
    """The objects that are reported. It holds no earlier frame alive."""

    objects: FoundObjects
    tracks: np.ndarray  # a TRACK for each


class ObjectPlacer:
    """Follows one camera's objects, once they have their ids."""

    def __init__(self, camera: Camera, _parameters: Parameters) -> None:
        self._surveyor = Surveyor(camera, samples=160 * 120, by_border=False, gain=0.6)

    def update(
        self, frame: Frame, planes: FoundPlanes, objects: FoundObjects, up: Vector
    ) -> Placement:
        """Take in the next frame. `up` is zeros if it is unknown."""
        if not len(objects.ids):
            return Placement(objects, np.zeros(0, TRACK))
        motion = np.eye(4) if planes.motion is None else planes.motion
        supports = np.equal.outer(objects.support_ids, planes.ids) @ planes.normals
        tracks = self._surveyor.update(frame, objects.labels, objects.ids, supports, motion, up)
        return Placement(objects, tracks)
