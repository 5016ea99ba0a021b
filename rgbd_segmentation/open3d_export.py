"""A result as Open3D geometry. Open3D is an optional extra."""

from typing import TYPE_CHECKING, Any

import numpy as np

from rgbd_segmentation.extras import require

if TYPE_CHECKING:
    from rgbd_segmentation.result import Object, Plane, Result

Geometry = Any


def geometries(result: "Result") -> list[Geometry]:
    """A PointCloud for each plane and then each object, a LineSet for each plane's outline and
    holes, and an OrientedBoundingBox for each object. All have their id's colour.
    """
    require("open3d")
    return [
        *(point_cloud(result, plane) for plane in result.planes),
        *(point_cloud(result, found) for found in result.objects),
        *map(_outline, result.planes),
        *map(_box, result.objects),
    ]


def point_cloud(result: "Result", region: "Plane | Object", *, photo: bool = False) -> Geometry:
    """One plane's or object's points, in its id's colour or with `photo` in the picture's."""
    open3d = require("open3d")
    cloud = open3d.geometry.PointCloud(
        open3d.utility.Vector3dVector(result.points(region).astype(float))
    )
    if not photo:
        return cloud.paint_uniform_color(np.divide(region.color, 255))
    # Each point's four bytes are blue, green, red and 0.
    red_green_blue = result.cloud([region], photo=True)["rgb"].view((np.uint8, 4))[:, 2::-1]
    cloud.colors = open3d.utility.Vector3dVector(red_green_blue / 255)
    return cloud


def _outline(plane: "Plane") -> Geometry:
    open3d = require("open3d")
    rings = [plane.outline, *plane.holes]
    ends = np.cumsum([len(ring) for ring in rings])
    corners = np.split(np.arange(ends[-1], dtype=np.int32), ends[:-1])
    edges = np.concatenate([np.column_stack([ring, np.roll(ring, -1)]) for ring in corners])
    lines = open3d.geometry.LineSet(
        open3d.utility.Vector3dVector(np.concatenate(rings).astype(float)),
        open3d.utility.Vector2iVector(edges),
    )
    return lines.paint_uniform_color(np.divide(plane.color, 255))


def _box(found: "Object") -> Geometry:
    box = require("open3d").geometry.OrientedBoundingBox(
        np.array(found.center), np.array(found.rotation), np.array(found.size)
    )
    box.color = np.divide(found.color, 255)
    return box
