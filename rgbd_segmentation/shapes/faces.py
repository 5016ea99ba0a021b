"""Which planes are the flat faces of which objects."""

import math
from functools import cached_property

import numpy as np

from rgbd_segmentation.compiler.decorators import stage
from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes, rows_by_id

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
        overlaps = np.zeros((len(objects.ids), len(planes.ids)), np.int64)
        lattices = objects.labels[::step, ::step].copy(), planes.labels[::step, ::step].copy()
        _count_overlaps(*lattices, rows_by_id(objects.ids), rows_by_id(planes.ids), overlaps)
        overlaps *= step * step
        half = planes.pixel_counts / 2
        needed = np.minimum(half, _SHARED_FACE * objects.pixel_counts[:, None])
        rows, columns = np.nonzero((overlaps > needed) & (overlaps.sum(axis=0) > half))
        found = (-overlaps[rows, columns], planes.ids[columns], objects.ids[rows])
        faces: dict[int, tuple[int, ...]] = {}
        for _, plane, owner in sorted(zip(*(each.tolist() for each in found), strict=True)):
            faces[owner] = (*faces.get(owner, ()), plane)
        return faces


@stage
def _count_overlaps(
    objects: np.ndarray,
    planes: np.ndarray,
    object_rows: np.ndarray,
    plane_rows: np.ndarray,
    overlaps: np.ndarray,
) -> None:
    for row in range(len(objects)):
        for column in range(objects.shape[1]):
            owner, plane = objects[row, column], planes[row, column]
            if min(owner, plane) != 0:
                overlaps[object_rows[owner], plane_rows[plane]] += 1
