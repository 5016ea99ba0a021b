"""Save one frame as Contact-GraspNet's input, and exit. Needs pipeline:=gmm.

python3 contact_graspnet_input.py scene.npz --ros-args -r depth/image:=/kinect/depth/image_raw
"""

import argparse
from collections import deque
from pathlib import Path

import numpy as np
import rclpy
from cv_bridge import CvBridge
from rclpy.node import Node
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from rclpy.utilities import remove_ros_args
from sensor_msgs.msg import CameraInfo, Image


def recent(node: Node, message_type: type, topic: str, qos: QoSProfile | int) -> deque:
    messages = deque(maxlen=30)
    subscription = node.create_subscription(message_type, topic, lambda m: messages.append(m), qos)
    node.get_logger().info(f"Waiting for {subscription.topic_name}")
    return messages


def one_frame(node: Node) -> tuple[Image, Image, CameraInfo]:
    """Wait for labels, and for the depth image and CameraInfo that have their stamp."""
    labels = recent(node, Image, "rgbd_segmentation/objects/labels", 5)
    infos = recent(node, CameraInfo, "rgbd_segmentation/objects/camera_info", 5)
    depths = recent(node, Image, "depth/image", qos_profile_sensor_data)
    while True:
        rclpy.spin_once(node)
        for label in labels:
            same = [[m for m in queue if m.header == label.header] for queue in (depths, infos)]
            if all(same):
                return label, same[0][0], same[1][0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a new .npz file")
    path = parser.parse_args(remove_ros_args()[1:]).file
    if path.exists() or path.suffix != ".npz":
        parser.error(f"{path} must be a .npz file that does not exist yet")
    rclpy.init()
    labels, depth, info = one_frame(Node("contact_graspnet_input"))

    bridge = CvBridge()
    metres = bridge.imgmsg_to_cv2(depth).astype(np.float32)
    metres *= 1.0 if depth.encoding == "32FC1" else 0.001
    np.savez(
        path,
        depth=np.nan_to_num(metres, posinf=0, neginf=0),
        K=np.reshape(info.k, (3, 3)),
        segmap=bridge.imgmsg_to_cv2(labels).astype(np.int32),
    )


if __name__ == "__main__":
    main()
