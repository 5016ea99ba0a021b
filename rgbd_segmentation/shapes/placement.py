"""Which objects are reported, and what their boxes are made from, from frame to frame."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.geometry.vectors import Vector
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes
from rgbd_segmentation.scene.samples import Samples, sample_objects
from rgbd_segmentation.scene.supports import Support, possible_supports, up_from_objects
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.shapes.estimates import Estimate, estimate
from rgbd_segmentation.tracking.survey import Surveyor


class Sighting(NamedTuple):
    """What an object's estimate is made from."""

    samples: Samples
    supports: tuple[Support, ...]
    x_axis: np.ndarray
    up: np.ndarray

    def estimate(self) -> Estimate:
        """The object's shape, box and support."""
        return estimate(*self)


class Placement(NamedTuple):
    """The objects that are reported. It holds no earlier frame alive."""

    objects: FoundObjects
    sightings: list[Sighting]


class ObjectPlacer:
    """Follows one camera's objects, once they have their ids."""

    def __init__(self, camera: Camera, _parameters: Parameters) -> None:
        self._surveyor = Surveyor(camera, samples=160 * 120, by_border=False, gain=0.6)

    def update(
        self, frame: Frame, planes: FoundPlanes, objects: FoundObjects, up: Vector
    ) -> Placement:
        """Take in the next frame. `up` is zeros if it is unknown."""
        if not len(objects.ids):
            return Placement(objects, [])
        samples = sample_objects(frame, planes, objects)
        vertical = np.array(up) if any(up) else up_from_objects(planes, objects, samples)
        supports = possible_supports(planes, objects, vertical)
        motion = np.eye(4) if planes.motion is None else planes.motion
        z_axes = np.tile(vertical, (len(samples), 1))
        tracks = self._surveyor.update(frame, objects.labels, objects.ids, z_axes, motion)
        rows = zip(samples, tracks["x_axis"], strict=True)
        return Placement(objects, [Sighting(each, supports, x, vertical) for each, x in rows])
