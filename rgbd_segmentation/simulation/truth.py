"""A simulated frame and its exact ground truth."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.simulation.scene import Scene
from rgbd_segmentation.simulation.solids import (
    BOTTOM,
    CUP_FLOOR,
    CUP_HOLLOW,
    CURVED,
    FACES_PER_SOLID,
    Shape,
)


class TruePlane(NamedTuple):
    """A flat face in the optical frame, with normal . p + offset = 0."""

    solid: str
    normal: np.ndarray
    offset: float


class TrueBox(NamedTuple):
    """An object's box in the optical frame. The columns of `rotation` are its axes, up last."""

    solid: str
    center: np.ndarray
    rotation: np.ndarray
    size: np.ndarray


@dataclass(frozen=True, eq=False)
class SimulatedFrame:
    """What the sensor reports, and what was there. The truth covers the sensor's holes too."""

    scene: Scene
    camera: Camera
    pose: np.ndarray  # 4x4, camera to world
    stamp: float  # seconds
    depth: np.ndarray  # HxW uint16, in units of camera.depth_scale
    color: np.ndarray | None  # HxWx3 uint8 RGB
    true_depth: np.ndarray  # HxW float32 metres, inf where the ray hits nothing
    faces: np.ndarray  # HxW int32, as Rays.cast returns them

    @cached_property
    def planes(self) -> np.ndarray:
        """HxW uint16: each flat face's `Scene.plane_id`, also where it is seen in pieces."""
        is_flat = self.faces % FACES_PER_SOLID != CURVED
        return ((self.faces + 1) * is_flat).astype(np.uint16)

    @cached_property
    def objects(self) -> np.ndarray:
        """HxW uint16: each object's `Scene.object_id`, and 0 on structure."""
        ids = [self.scene.object_id(s.name) * s.is_object for s in self.scene.solids]
        return np.array([*ids, 0], np.uint16)[self.faces // FACES_PER_SOLID]

    @cached_property
    def floor(self) -> np.ndarray:
        """HxW bool: the floor."""
        rooms = [solid.name for solid in self.scene.solids if solid.shape == Shape.ROOM]
        return np.isin(self.planes, [self.scene.plane_id(name, BOTTOM) for name in rooms])

    @cached_property
    def heights(self) -> np.ndarray:
        """HxW metres: the world z of what each pixel sees."""
        return (self.camera.rays @ self.up[:2] + self.up[2]) * self.true_depth + self.pose[2, 3]

    @property
    def up(self) -> np.ndarray:
        """The world's up in the optical frame."""
        return self.pose[2, :3]

    @cached_property
    def equations(self) -> dict[int, TruePlane]:
        """The plane behind each id in `planes`."""
        found = {}
        for plane_id in np.unique(self.planes[self.planes > 0]).tolist():
            index, face = divmod(plane_id - 1, FACES_PER_SOLID)
            axis, side = (2, -CUP_HOLLOW) if face == CUP_FLOOR else (face // 2, face % 2 * 2 - 1)
            box = self._box(index)
            offset = -box.rotation[:, axis] @ box.center - side * box.size[axis] / 2
            normal = box.rotation[:, axis] * np.sign(offset)
            found[plane_id] = TruePlane(box.solid, normal, abs(offset))
        return found

    @cached_property
    def boxes(self) -> dict[int, TrueBox]:
        """The box around each id in `objects`, hidden parts included."""
        return {i: self._box(i - 1) for i in np.unique(self.objects[self.objects > 0]).tolist()}

    def _box(self, index: int) -> TrueBox:
        solid = self.scene.solids[index]
        to_camera = np.linalg.inv(self.pose) @ solid.pose
        return TrueBox(solid.name, to_camera[:3, 3], to_camera[:3, :3], np.array(solid.size))
