"""Points, outlines and boxes as Open3D geometry. Open3D is an optional extra."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rgbd_segmentation.runtime.extras import require

Geometry = Any
Color = tuple[int, int, int]


def point_cloud(cloud: np.ndarray) -> Geometry:
    """A PointCloud of an array with the fields x, y, z and rgb."""
    open3d = require("open3d")
    points = np.column_stack([cloud["x"], cloud["y"], cloud["z"]]).astype(float)
    geometry = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    # Each point's four bytes are blue, green, red and 0.
    red_green_blue = cloud["rgb"].view((np.uint8, 4))[:, 2::-1]
    geometry.colors = open3d.utility.Vector3dVector(red_green_blue / 255)
    return geometry


def line_set(rings: Sequence[np.ndarray], color: Color) -> Geometry:
    """A LineSet of closed Nx3 polygons."""
    open3d = require("open3d")
    ends = np.cumsum([len(ring) for ring in rings])
    corners = np.split(np.arange(ends[-1], dtype=np.int32), ends[:-1])
    edges = np.concatenate([np.column_stack([ring, np.roll(ring, -1)]) for ring in corners])
    lines = open3d.geometry.LineSet(
        open3d.utility.Vector3dVector(np.concatenate(rings).astype(float)),
        open3d.utility.Vector2iVector(edges),
    )
    return lines.paint_uniform_color(np.divide(color, 255))


def oriented_box(
    center: np.ndarray, rotation: np.ndarray, size: np.ndarray, color: Color
) -> Geometry:
    """An OrientedBoundingBox."""
    box = require("open3d").geometry.OrientedBoundingBox(*map(np.array, (center, rotation, size)))
    box.color = np.divide(color, 255)
    return box
