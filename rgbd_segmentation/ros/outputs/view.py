"""The frame that a message is published in."""

from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import Pose
from std_msgs.msg import Header

from rgbd_segmentation.rotations import quaternion
from rgbd_segmentation.streams.moving import move_rows


class View(NamedTuple):
    """A header, and the 4x4 transform from the optical frame to its frame, or None if the same."""

    header: Header
    transform: np.ndarray | None = None

    def points(self, points: np.ndarray) -> np.ndarray:
        """One point, or Nx3."""
        if self.transform is None:
            return points
        return points @ self.transform[:3, :3].T + self.transform[:3, 3]

    def turned(self, columns: np.ndarray) -> np.ndarray:
        """A direction, or a rotation matrix."""
        return columns if self.transform is None else self.transform[:3, :3] @ columns

    def plane(self, normal: np.ndarray, offset: float) -> tuple[np.ndarray, float]:
        """The normal and offset of `normal . p + offset = 0`."""
        if self.transform is None:
            return normal, offset
        turned = self.turned(normal)
        return turned, offset - float(turned @ self.transform[:3, 3])

    def pose(self, center: np.ndarray, rotation: np.ndarray) -> Pose:
        """A box's place, as a message."""
        pose = Pose()
        p, q = pose.position, pose.orientation
        p.x, p.y, p.z = self.points(center).tolist()
        q.x, q.y, q.z, q.w = quaternion(self.turned(rotation)).tolist()
        return pose

    def rows(self, rows: np.ndarray) -> np.ndarray:
        """A cloud that begins with x, y and z. It is changed in place, unless it is read-only."""
        if self.transform is not None:
            rows = rows if rows.flags.writeable else rows.copy()
            move_rows(rows, self.transform)
        return rows
