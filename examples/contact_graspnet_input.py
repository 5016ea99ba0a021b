"""Save one frame as Contact-GraspNet's input, and exit. Needs pipeline:=gmm.

python3 contact_graspnet_input.py scene.npz --ros-args -r depth/image:=/kinect/depth/image_raw
"""

import argparse
from pathlib import Path

import numpy as np
from cv_bridge import CvBridge
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.utilities import remove_ros_args
from sensor_msgs.msg import CameraInfo, Image

from rgbd_segmentation.ros.clients import run_node, subscribe_together


class FrameSaver(Node):
    def __init__(self, path: Path) -> None:
        super().__init__("contact_graspnet_input")
        self.path, self.is_done = path, False
        topics = {
            "rgbd_segmentation/objects/labels": Image,
            "rgbd_segmentation/objects/camera_info": CameraInfo,
            "depth/image": Image,
        }
        subscribe_together(self, topics, self.save, qos={"depth/image": qos_profile_sensor_data})

    def save(self, labels: Image, info: CameraInfo, depth: Image) -> None:
        bridge = CvBridge()
        metres = bridge.imgmsg_to_cv2(depth).astype(np.float32)
        metres *= 1.0 if depth.encoding == "32FC1" else 0.001
        np.savez(
            self.path,
            depth=np.nan_to_num(metres, posinf=0, neginf=0),
            K=np.reshape(info.k, (3, 3)),
            segmap=bridge.imgmsg_to_cv2(labels).astype(np.int32),
        )
        self.is_done = True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a new .npz file")
    path = parser.parse_args(remove_ros_args()[1:]).file
    if path.exists() or path.suffix != ".npz":
        parser.error(f"{path} must be a .npz file that does not exist yet")
    run_node(lambda: FrameSaver(path), until=lambda saver: saver.is_done)


if __name__ == "__main__":
    main()
