"""Save one frame as Contact-GraspNet's input, and exit. Needs pipeline:=gmm.

python3 contact_graspnet_input.py scene.npz --ros-args -r depth/image:=/kinect/depth/image_raw
"""

import argparse
from collections import deque
from pathlib import Path

import numpy as np
from cv_bridge import CvBridge
from rclpy.node import Node
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from rclpy.utilities import remove_ros_args
from sensor_msgs.msg import CameraInfo, Image

from rgbd_segmentation.ros.spinning import run_node


class FrameSaver(Node):
    def __init__(self, path: Path) -> None:
        super().__init__("contact_graspnet_input")
        self.path = path
        self.labels = self.recent(Image, "rgbd_segmentation/objects/labels", 5)
        self.infos = self.recent(CameraInfo, "rgbd_segmentation/objects/camera_info", 5)
        self.depths = self.recent(Image, "depth/image", qos_profile_sensor_data)

    def recent(self, message_type: type, topic: str, qos: QoSProfile | int) -> deque:
        messages = deque(maxlen=30)
        subscription = self.create_subscription(
            message_type, topic, lambda message: messages.append(message), qos
        )
        self.get_logger().info(f"Waiting for {subscription.topic_name}")
        return messages

    def try_to_save(self) -> bool:
        """Save labels once the depth image and the CameraInfo of their stamp have come too."""
        for labels in self.labels:
            depths = [depth for depth in self.depths if depth.header == labels.header]
            infos = [info for info in self.infos if info.header == labels.header]
            if depths and infos:
                save(self.path, labels, depths[0], infos[0])
                return True
        return False


def save(path: Path, labels: Image, depth: Image, info: CameraInfo) -> None:
    bridge = CvBridge()
    metres = bridge.imgmsg_to_cv2(depth).astype(np.float32)
    metres *= 1.0 if depth.encoding == "32FC1" else 0.001
    np.savez(
        path,
        depth=np.nan_to_num(metres, posinf=0, neginf=0),
        K=np.reshape(info.k, (3, 3)),
        segmap=bridge.imgmsg_to_cv2(labels).astype(np.int32),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a new .npz file")
    path = parser.parse_args(remove_ros_args()[1:]).file
    if path.exists() or path.suffix != ".npz":
        parser.error(f"{path} must be a .npz file that does not exist yet")
    run_node(lambda: FrameSaver(path), until=FrameSaver.try_to_save)


if __name__ == "__main__":
    main()
