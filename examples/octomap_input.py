"""Join the obstacles and the ground into the one cloud that octomap_server takes: see octomap.yaml.

An octomap forgets a thing only when rays pass through its place, and most such rays end on the
ground. But it marks the end of every ray, unless that lies beyond its sensor_model.max_range.
So each point of the ground is moved far out along its ray, where it clears and does not mark.
"""

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

from rgbd_segmentation.records import POINT_ROW, read_cloud
from rgbd_segmentation.ros.clients import run_node, subscribe_together
from rgbd_segmentation.ros.outputs.arrays import cloud_message

FAR = 20.0  # metres; more than sensor_model.max_range


def joined(obstacles: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Nx3 points that mark the obstacles, and clear the way to the ground."""
    return np.vstack([obstacles, FAR * ground / np.linalg.norm(ground, axis=1, keepdims=True)])


def points_of(cloud: PointCloud2) -> np.ndarray:
    return np.column_stack([read_cloud(cloud)[axis] for axis in "xyz"])


class OctomapInput(Node):
    def __init__(self) -> None:
        super().__init__("octomap_input")
        self.publisher = self.create_publisher(PointCloud2, "cloud_in", 1)
        topics = {
            "rgbd_segmentation/obstacles": PointCloud2,
            "rgbd_segmentation/ground": PointCloud2,
        }
        subscribe_together(self, topics, self.join)

    def join(self, obstacles: PointCloud2, ground: PointCloud2) -> None:
        points = joined(points_of(obstacles), points_of(ground))
        rows = np.rec.fromarrays(points.T, dtype=POINT_ROW)
        self.publisher.publish(cloud_message(rows, obstacles.header))


if __name__ == "__main__":
    run_node(OctomapInput)
