"""An object's samples are kept for as long as it looks the same.

So its box holds still, and is not fitted again.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.scene.samples import Samples
from rgbd_segmentation.scene.supports import Support, contact_tolerance
from rgbd_segmentation.shapes.boxes import Box
from rgbd_segmentation.shapes.estimates import Estimate, estimate

_SAME_LENGTH = 0.01  # metres by which two fits of one object may differ


class Snapshot:
    """One frame's view of an object, in that frame's coordinates. It holds no image alive.

    `first` is the object's first snapshot from the same place, whose lengths it keeps if it can.
    """

    def __init__(
        self,
        samples: Samples,
        supports: tuple[Support, ...],
        x_axis: np.ndarray,
        up: np.ndarray,
        first: "Snapshot | None" = None,
    ) -> None:
        self.first = first
        self.samples, self.supports, self.x_axis, self.up = samples, supports, x_axis, up

    @cached_property
    def estimate(self) -> Estimate:
        """The object's shape, box and support."""
        new = estimate(self.samples, self.supports, self.x_axis, self.up)
        if self.first is None:
            return new
        old, (center, rotation, size) = self.first.estimate, new.box
        growth = old.box.size - size
        is_alike = (new.shape, new.is_complete) == (old.shape, old.is_complete)
        if not is_alike or abs(growth).max() > _SAME_LENGTH:
            return new
        if new.support is not None:  # The base stays on it.
            center = center + rotation[:, 2] * (rotation[:, 2] @ new.support.normal * growth[2] / 2)
        return new._replace(box=Box(center, rotation, old.box.size))


class Placed(NamedTuple):
    """An object in this frame: a snapshot, and how the camera has moved since."""

    snapshot: Snapshot
    motion: np.ndarray  # 4x4, from the snapshot's frame to this one

    def estimate(self, supports: tuple[Support, ...]) -> Estimate:
        """The snapshot's estimate, brought to this frame and to its planes."""
        shape, box, support, is_complete = self.snapshot.estimate
        turn = self.motion[:3, :3]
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
        box = Box(center, turn.dot(box.rotation), box.size)
        return Estimate(shape, box, support, is_complete)

    def carried(self, point: np.ndarray) -> np.ndarray:
        """A point of the snapshot's frame, in this one."""
        return self.motion[:3, :3].dot(point) + self.motion[:3, 3]
