"""A set of solids under a lamp, with the ids that its ground truth uses."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rgbd_segmentation.simulation.paths import View, look_at
from rgbd_segmentation.simulation.raycast import Rays
from rgbd_segmentation.simulation.shading import LAMP_FOCAL, LAMP_SIDE
from rgbd_segmentation.simulation.solids import (
    FACES_PER_SOLID,
    TOP,
    Shape,
    Solid,
    Vector,
    as_records,
)


@dataclass(frozen=True)
class Scene:
    """Solids with different names, and a view that shows them.

    The lamp shines on the origin through the room's walls. The editing methods return a new
    scene in which every solid keeps its ids.
    """

    solids: tuple[Solid, ...]
    view: View
    lamp: Vector = (-3.4, -2.6, 6.5)
    removed: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        names = [solid.name for solid in self.solids]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"several solids are named {min(repeated)!r}; names must differ")

    def __getitem__(self, name: str) -> Solid:
        return self.solids[self._index(name)]

    def adding(self, *solids: Solid) -> "Scene":
        """This scene with more solids."""
        return replace(self, solids=self.solids + solids)

    def without(self, *names: str) -> "Scene":
        """This scene with some solids taken away."""
        return replace(self, removed=self.removed | {self[name].name for name in names})

    def moving(self, name: str, at: Vector, yaw: float | None = None) -> "Scene":
        """This scene with one solid put somewhere else."""
        old = self[name]
        new = replace(old, at=at, yaw=old.yaw if yaw is None else yaw)
        return replace(self, solids=tuple(new if s is old else s for s in self.solids))

    def object_id(self, name: str) -> int:
        """A solid's value in the true object labels."""
        return self._index(name) + 1

    def plane_id(self, name: str, face: int = TOP) -> int:
        """A face's value in the true plane labels. A room's floor is its BOTTOM."""
        return self._index(name) * FACES_PER_SOLID + face + 1

    @cached_property
    def present(self) -> list[int]:
        """The indices of the solids that have not been removed."""
        return [i for i, solid in enumerate(self.solids) if solid.name not in self.removed]

    @cached_property
    def world_to_solids(self) -> np.ndarray:
        """An Nx4x4 transform into each solid's own frame."""
        return np.linalg.inv(np.reshape([solid.pose for solid in self.solids], (-1, 4, 4)))

    @cached_property
    def lamp_pose(self) -> np.ndarray:
        """The lamp, as a camera."""
        return look_at(self.lamp, (0, 0, 0))

    @cached_property
    def lamp_depth(self) -> np.ndarray:
        """The depth image that the lamp sees: whatever lies behind it is in shadow."""
        steps = (np.arange(LAMP_SIDE, dtype=np.float32) - LAMP_SIDE / 2) / LAMP_FOCAL
        records = as_records(self.solids, self.world_to_solids @ self.lamp_pose)
        casters = [i for i in self.present if self.solids[i].shape != Shape.ROOM]
        return Rays(np.dstack(np.meshgrid(steps, steps))).cast(records, casters)[0]

    def _index(self, name: str) -> int:
        names = [solid.name for solid in self.solids]
        if name not in names:
            raise ValueError(f"no solid is named {name!r}; this scene has {', '.join(names)}")
        return names.index(name)
