"""The demo camera's TF, as a robot that stands still and moves its head would publish it."""

import math

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from rgbd_segmentation.rotations import pose_matrix, quaternion

_BASE = "base_footprint"
_OPTICAL_IN_LINK = pose_matrix((0, 0, 0), (-0.5, 0.5, -0.5, 0.5))  # by REP 103


class DemoMount:
    """Importable only where tf2_msgs is installed."""

    def __init__(self, node: Node, optical_frame: str) -> None:
        self._link = f"{optical_frame}_link"
        self._to_base: np.ndarray | None = None
        self._moving = node.create_publisher(TFMessage, "/tf", 100)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        header = Header(stamp=node.get_clock().now().to_msg(), frame_id=self._link)
        static = node.create_publisher(TFMessage, "/tf_static", latched)
        static.publish(_message(header, optical_frame, _OPTICAL_IN_LINK))

    def publish(self, pose: np.ndarray, header: Header) -> None:
        """Take the optical frame's pose in a world whose floor is at z = 0.

        The robot stands under the first pose, and faces the way it looks.
        """
        if self._to_base is None:
            half_turn = math.atan2(pose[1, 2], pose[0, 2]) / 2
            heading = 0, 0, math.sin(half_turn), math.cos(half_turn)
            self._to_base = np.linalg.inv(pose_matrix((*pose[:2, 3], 0), heading))
        link = self._to_base @ pose @ _OPTICAL_IN_LINK.T
        self._moving.publish(_message(Header(stamp=header.stamp, frame_id=_BASE), self._link, link))


def _message(header: Header, child: str, pose: np.ndarray) -> TFMessage:
    stamped = TransformStamped(header=header, child_frame_id=child)
    t, q = stamped.transform.translation, stamped.transform.rotation
    t.x, t.y, t.z = pose[:3, 3].tolist()
    q.x, q.y, q.z, q.w = quaternion(pose[:3, :3]).tolist()
    return TFMessage(transforms=[stamped])
