"""The least that any Python node must do: take depth, and send labels and a cloud of given sizes.

python -m benchmarks.node_bare DEPTH_TOPIC LABEL_BYTES CLOUD_BYTES
"""

import sys
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import Image, PointCloud2

from rgbd_segmentation.ros.launching import NAME
from rgbd_segmentation.runtime.allocator import keep_freed_memory


def main() -> None:
    topic, label_bytes, cloud_bytes = sys.argv[1:]
    keep_freed_memory()  # as the node does
    rclpy.init()
    node = rclpy.create_node(NAME)
    labels, cloud = Image(), PointCloud2()
    labels.data.frombytes(bytes(int(label_bytes)))
    cloud.data.frombytes(bytes(int(cloud_bytes)))
    label_publisher = node.create_publisher(Image, "~/planes/labels", 2)
    cloud_publisher = node.create_publisher(PointCloud2, "~/planes/cloud_0", 2)

    def answer(depth: Image) -> None:
        labels.header = cloud.header = depth.header
        label_publisher.publish(labels)
        cloud_publisher.publish(cloud)

    node.create_subscription(Image, topic, answer, 3)
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
