"""Which planes are the flat faces of which objects."""

import math
from functools import cached_property

import numpy as np

from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes, rows_by_id
from rgbd_segmentation.regions.overlaps import overlaps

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
        owners, flats = _sampled_rows(objects, step), _sampled_rows(planes, step)
        shared = step * step * overlaps(owners, len(objects.ids), flats, len(planes.ids))
        half = planes.pixel_counts / 2
        needed = np.minimum(half, _SHARED_FACE * objects.pixel_counts[:, None])
        rows, columns = np.nonzero((shared > needed) & (shared.sum(axis=0) > half))
        found = (-shared[rows, columns], planes.ids[columns], objects.ids[rows])
        faces: dict[int, tuple[int, ...]] = {}
        for _, plane, owner in sorted(zip(*(each.tolist() for each in found), strict=True)):
            faces[owner] = (*faces.get(owner, ()), plane)
        return faces


def _sampled_rows(found: FoundObjects | FoundPlanes, step: int) -> np.ndarray:
    """For each pixel of a grid, its region's place among the ids, or NONE."""
    row_of = rows_by_id(found.ids)
    row_of[0] = NONE
    return row_of.take(found.labels[::step, ::step]).ravel()
