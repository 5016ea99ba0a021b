"""Positions and boxes as geometry messages."""

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3

from rgbd_segmentation.result import Region
from rgbd_segmentation.rotations import quaternion


def point_messages(points: np.ndarray) -> list[Point]:
    """The rows of an Nx3 array."""
    return [Point(x=x, y=y, z=z) for x, y, z in points.tolist()]


def pose_message(region: Region) -> Pose:
    """The centre and axes of a region's box."""
    x, y, z, w = map(float, quaternion(region.rotation))
    (center,) = point_messages(region.center[None])
    return Pose(position=center, orientation=Quaternion(x=x, y=y, z=z, w=w))


def size_message(region: Region) -> Vector3:
    """The full lengths of a region's box."""
    x, y, z = region.size.tolist()
    return Vector3(x=x, y=y, z=z)
