"""Publish a top-down grasp of an object that is safe to pick, on `grasp`. Needs pipeline:=gmm.

python3 top_down_grasp.py --ros-args -p workspace:="[0.2, -0.4, 0.0, 0.8, 0.4, 0.5]"

The workspace is the low x y z of a box and then the high, in metres. It and the grasp are in the
node's world_frame, or without one in the optical frame. The grasp's z axis is the way in, and its
fingers close along y. Whether the arm can get there is for a motion planner to say.
"""

import numpy as np
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

from rgbd_segmentation import Parameters
from rgbd_segmentation.records import ObjectRecord, read_objects, read_planes
from rgbd_segmentation.ros.clients import run_node, subscribe_together
from rgbd_segmentation.rotations import quaternion

LEAST_CONFIDENCE = 0.5  # that it is one whole object
UPRIGHT = np.cos(np.radians(15))  # Whatever leans more rests on something else too.


def free_standing(objects: list[ObjectRecord]) -> list[ObjectRecord]:
    """The objects whose whole size is known, that stand on something, and that carry nothing.

    The robot's own fingers have no support, so they are never among these.
    """
    supports = {found.support_id for found in objects}
    return [
        found
        for found in objects
        if found.is_complete
        and found.support_id
        and found.confidence >= LEAST_CONFIDENCE
        and supports.isdisjoint(found.plane_ids)
    ]


def grasp_of(box: ObjectRecord, up: np.ndarray, opening: float, reach: float) -> np.ndarray | None:
    """A 4x4 grasp across the box's narrow side, or None if it leans or is too wide."""
    uprightness = np.abs(up @ box.rotation)
    vertical = uprightness.argmax()  # A cylinder may lie on its side.
    narrow = min({0, 1, 2} - {vertical}, key=lambda axis: box.size[axis])
    if uprightness[vertical] < UPRIGHT or box.size[narrow] >= opening:
        return None
    across = np.cross(up, box.rotation[:, narrow])
    across /= np.linalg.norm(across)
    grasp = np.eye(4)
    grasp[:3, :3] = np.column_stack([across, np.cross(across, up), -up])
    grasp[:3, 3] = box.center + up * max(box.size[vertical] / 2 - reach, 0)
    return grasp


class TopDownGrasp(Node):
    def __init__(self) -> None:
        super().__init__("top_down_grasp")
        self.opening = self.declare_parameter("opening", 0.14).value
        self.finger_reach = self.declare_parameter("finger_reach", 0.03).value
        any_numbers = ParameterDescriptor(dynamic_typing=True)
        workspace = self.declare_parameter("workspace", [0.0] * 6, any_numbers).value
        # It is checked like the node's own, in which zeros mean everywhere.
        self.workspace = np.reshape(Parameters(workspace=workspace).workspace, (2, 3))
        self.publisher = self.create_publisher(PoseStamped, "grasp", 1)
        topics = {
            "rgbd_segmentation/objects/records": PointCloud2,
            "rgbd_segmentation/planes/records": PointCloud2,
        }
        subscribe_together(self, topics, self.plan)

    def is_in_workspace(self, point: np.ndarray) -> bool:
        low, high = self.workspace
        return not self.workspace.any() or bool((low <= point).all() and (point <= high).all())

    def plan(self, objects: PointCloud2, planes: PointCloud2) -> None:
        """Grasp the object nearest to the workspace's middle, or else to the frame's origin."""
        normals = {plane.id: plane.normal for plane in read_planes(planes)}
        boxes = [b for b in free_standing(read_objects(objects)) if self.is_in_workspace(b.center)]
        boxes.sort(key=lambda box: np.linalg.norm(box.center - self.workspace.mean(axis=0)))
        for box in boxes:
            grasp = grasp_of(box, normals[box.support_id], self.opening, self.finger_reach)
            if grasp is not None:
                message = PoseStamped(header=objects.header)
                p, q = message.pose.position, message.pose.orientation
                p.x, p.y, p.z = grasp[:3, 3].tolist()
                q.x, q.y, q.z, q.w = quaternion(grasp[:3, :3]).tolist()
                self.publisher.publish(message)
                return
        self.get_logger().info(
            f"None of the {objects.width} objects is complete, free-standing, in the workspace "
            "and narrow enough",
            throttle_duration_sec=10,
        )


if __name__ == "__main__":
    run_node(TopDownGrasp)
