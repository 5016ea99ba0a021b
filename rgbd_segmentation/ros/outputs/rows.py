"""Planes and objects as the rows that `records` reads."""

from collections.abc import Sequence

import numpy as np

from rgbd_segmentation.records import NO_SLOT, OBJECT_ROW, OUTLINE_ROW, PLANE_ROW, POINT_ROW
from rgbd_segmentation.result import Object, Plane, Region
from rgbd_segmentation.rotations import quaternion
from rgbd_segmentation.scene.names import KINDS


def object_rows(objects: Sequence[Object]) -> np.ndarray:
    """An `OBJECT_ROW` for each object."""
    return np.array([(*_region_row(o, o.center), o.support_id) for o in objects], OBJECT_ROW)


def plane_rows(planes: Sequence[Plane], slot_holders: Sequence[Plane | None]) -> np.ndarray:
    """A `PLANE_ROW` for each plane."""
    slots = {holder.id: slot for slot, holder in enumerate(slot_holders) if holder}
    rows = [
        (
            *_region_row(plane, plane.centroid),
            *plane.center.tolist(),
            *plane.normal.tolist(),
            plane.offset,
            plane.area,
            plane.rms,
            KINDS.index(plane.kind),
            slots.get(plane.id, NO_SLOT),
        )
        for plane in planes
    ]
    return np.array(rows, PLANE_ROW)


def outline_rows(planes: Sequence[Plane]) -> np.ndarray:
    """An `OUTLINE_ROW` for each corner. Ring 0 is a plane's outline, and the rest its holes."""
    rows = [
        (*corner, plane.id, ring)
        for plane in planes
        for ring, polygon in enumerate((plane.outline, *plane.holes))
        for corner in polygon.tolist()
    ]
    return np.array(rows, OUTLINE_ROW)


def point_rows(points: np.ndarray) -> np.ndarray:
    """Nx3 float32 points as rows of x, y and z."""
    return points.ravel().view(POINT_ROW)


def _region_row(region: Region, position: np.ndarray) -> tuple[float, ...]:
    orientation = quaternion(region.rotation)
    return *position.tolist(), region.id, region.pixel_count, *orientation, *region.size.tolist()
