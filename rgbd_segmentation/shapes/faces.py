"""Which planes are the flat faces of which objects."""

import math
from functools import cached_property

import numpy as np

from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes

_LEAST_SAMPLES = 30  # of the smallest plane, on the grid of pixels that are compared
_WIDEST_STEP = 4
_SHARED_FACE = 0.2  # of an object; the level lids of packed cartons may be one plane


class Faces:
    """Compares one frame's two label images, on first use."""

    def __init__(self, planes: FoundPlanes, objects: FoundObjects) -> None:
        self._planes, self._objects = planes, objects

    def of(self, object_id: int) -> tuple[int, ...]:
        """The ids of an object's faces, from most pixels on it to fewest."""
        return self._by_object.get(object_id, ())

    @cached_property
    def _by_object(self) -> dict[int, tuple[int, ...]]:
        planes, objects = self._planes, self._objects
        step = max(int(math.sqrt(min(planes.pixel_counts, default=0) / _LEAST_SAMPLES)), 1)
        step = min(step, _WIDEST_STEP)
        object_labels, plane_labels = objects.labels[::step, ::step], planes.labels[::step, ::step]
        is_shared = (object_labels != 0) & (plane_labels != 0)
        keys = object_labels[is_shared].astype(np.uint32) << 16 | plane_labels[is_shared]
        keys, counts = np.unique(keys, return_counts=True)
        object_ids, plane_ids, overlaps = keys >> 16, keys & 0xFFFF, step * step * counts
        on_objects = np.bincount(plane_ids, overlaps)
        plane_sizes = dict(zip(planes.ids.tolist(), planes.pixel_counts.tolist(), strict=True))
        object_sizes = dict(zip(objects.ids.tolist(), objects.pixel_counts.tolist(), strict=True))
        faces: dict[int, tuple[int, ...]] = {}
        for row in np.argsort(-overlaps, kind="stable"):
            owner, plane = int(object_ids[row]), int(plane_ids[row])
            half = plane_sizes[plane] / 2
            needed = min(half, _SHARED_FACE * object_sizes[owner])
            if on_objects[plane] > half and overlaps[row] > needed:
                faces[owner] = (*faces.get(owner, ()), plane)
        return faces
