"""Planes and objects as the rows that `records` reads."""

from collections.abc import Sequence

import numpy as np

from rgbd_segmentation.records import (
    FACES_KEPT,
    NO_SLOT,
    OBJECT_ROW,
    OUTLINE_ROW,
    PLANE_ROW,
    POINT_ROW,
)
from rgbd_segmentation.result import Object, Plane, Region
from rgbd_segmentation.ros.outputs.view import View
from rgbd_segmentation.rotations import quaternion
from rgbd_segmentation.scene.names import KINDS
from rgbd_segmentation.shapes.names import SHAPES


def object_rows(objects: Sequence[Object], view: View) -> np.ndarray:
    """An `OBJECT_ROW` for each object."""
    rows = [
        (
            *_region_row(found, found.center, view),
            found.support_id,
            SHAPES.index(found.shape),
            found.is_complete,
            found.confidence,
            found.age,
            *(found.plane_ids + (0,) * FACES_KEPT)[:FACES_KEPT],
        )
        for found in objects
    ]
    return np.array(rows, OBJECT_ROW)


def plane_rows(
    planes: Sequence[Plane], slot_holders: Sequence[Plane | None], view: View
) -> np.ndarray:
    """A `PLANE_ROW` for each plane."""
    slots = {holder.id: slot for slot, holder in enumerate(slot_holders) if holder}
    return np.array([_plane_row(p, slots.get(p.id, NO_SLOT), view) for p in planes], PLANE_ROW)


def outline_rows(planes: Sequence[Plane], view: View) -> np.ndarray:
    """An `OUTLINE_ROW` for each corner. Ring 0 is a plane's outline, and the rest its holes."""
    rings = [
        (polygon, (plane.id, ring))
        for plane in planes
        for ring, polygon in enumerate((plane.outline, *plane.holes))
    ]
    if not rings:
        return np.zeros(0, OUTLINE_ROW)
    polygons, names = zip(*rings, strict=True)
    rows = np.empty(sum(map(len, polygons)), OUTLINE_ROW)
    rows["x"], rows["y"], rows["z"] = np.concatenate(polygons).T
    rows["label"], rows["ring"] = np.repeat(names, [*map(len, polygons)], axis=0).T
    return view.rows(rows)


def point_rows(points: np.ndarray) -> np.ndarray:
    """Nx3 float32 points as rows of x, y and z."""
    return points.ravel().view(POINT_ROW)


def _plane_row(plane: Plane, slot: int, view: View) -> tuple[float, ...]:
    normal, offset = view.plane(plane.normal, plane.offset)
    return (
        *_region_row(plane, plane.centroid, view),
        *view.points(plane.center).tolist(),
        *normal.tolist(),
        offset,
        plane.area,
        plane.rms,
        KINDS.index(plane.kind),
        slot,
        plane.normal_error,
        plane.offset_error,
    )


def _region_row(region: Region, position: np.ndarray, view: View) -> tuple[float, ...]:
    orientation = quaternion(view.turned(region.rotation)).tolist()
    place = view.points(position).tolist()
    return *place, region.id, region.pixel_count, *orientation, *region.size.tolist()
