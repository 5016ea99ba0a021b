"""Publish a top-down grasp of the nearest object that the gripper can span, on `grasp`.

The pose's z axis is the way in, and its fingers close along y. Needs pipeline:=gmm.
"""

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

from rgbd_segmentation.records import read_objects
from rgbd_segmentation.ros.spinning import run_node
from rgbd_segmentation.rotations import quaternion


class TopDownGrasp(Node):
    def __init__(self) -> None:
        super().__init__("top_down_grasp")
        self.opening = self.declare_parameter("opening", 0.14).value
        self.finger_reach = self.declare_parameter("finger_reach", 0.03).value
        self.publisher = self.create_publisher(PoseStamped, "grasp", 1)
        self.create_subscription(PointCloud2, "rgbd_segmentation/objects/records", self.plan, 1)

    def plan(self, message: PointCloud2) -> None:
        # Only a support makes sure that a box's z axis is up.
        standing = [box for box in read_objects(message) if box.support_id]
        fitting = [box for box in standing if min(box.size[:2]) < self.opening]
        if not fitting:
            return
        box = min(fitting, key=lambda box: np.linalg.norm(box.center))
        up, closing = box.rotation[:, 2], box.rotation[:, box.size[:2].argmin()]
        grip = box.center + up * max(box.size[2] / 2 - self.finger_reach, 0)
        rotation = np.column_stack([np.cross(closing, -up), closing, -up])

        grasp = PoseStamped(header=message.header)
        p, q = grasp.pose.position, grasp.pose.orientation
        p.x, p.y, p.z = grip.tolist()
        q.x, q.y, q.z, q.w = quaternion(rotation).tolist()
        self.publisher.publish(grasp)


if __name__ == "__main__":
    run_node(TopDownGrasp)
