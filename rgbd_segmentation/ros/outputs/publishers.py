"""Every output topic, and how its message is built."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from rgbd_segmentation.result import Plane, Region, Result
from rgbd_segmentation.ros.outputs.arrays import cloud_message, image_message
from rgbd_segmentation.ros.outputs.markers import markers_message
from rgbd_segmentation.ros.outputs.rows import object_rows, outline_rows, plane_rows, point_rows
from rgbd_segmentation.ros.outputs.slots import Slots

# Reliable suits every kind of subscriber. A short history lets a slow one skip frames.
_QOS = QoSProfile(depth=2, reliability=ReliabilityPolicy.RELIABLE)


@dataclass
class Answer:
    """One frame's result, with what its messages share."""

    result: Result
    header: Header
    camera_info: CameraInfo
    slots: Slots
    photo: bool = False

    @cached_property
    def holders(self) -> list[Plane | None]:
        return self.slots.assign(self.result.planes)

    def image(self, image: np.ndarray, encoding: str) -> Image:
        return image_message(image, encoding, self.header)

    def table(self, rows: np.ndarray) -> PointCloud2:
        return cloud_message(rows, self.header)

    def cloud(self, regions: Iterable[Region]) -> PointCloud2:
        return self.table(self.result.cloud(regions, photo=self.photo))

    def slot_cloud(self, slot: int) -> PointCloud2:
        holder = self.holders[slot]
        return self.cloud([holder] if holder else [])

    def stamped_camera_info(self) -> CameraInfo:
        camera_info = copy.copy(self.camera_info)
        camera_info.header = self.header
        return camera_info


Builder = Callable[[Answer], Any]


def topics(plane_slots: int) -> dict[str, tuple[type, Builder]]:
    """Each topic's type and builder, in the order of publishing: labels first, pictures last."""
    table: dict[str, tuple[type, Builder]] = {
        "planes/labels": (Image, lambda a: a.image(a.result.plane_labels, "16UC1")),
        "objects/labels": (Image, lambda a: a.image(a.result.object_labels, "16UC1")),
        "planes/camera_info": (CameraInfo, Answer.stamped_camera_info),
        "objects/camera_info": (CameraInfo, Answer.stamped_camera_info),
        "objects/mask": (Image, lambda a: a.image(a.result.object_mask, "mono8")),
        "objects/records": (PointCloud2, lambda a: a.table(object_rows(a.result.objects))),
        "planes/records": (PointCloud2, lambda a: a.table(plane_rows(a.result.planes, a.holders))),
        "planes/outlines": (PointCloud2, lambda a: a.table(outline_rows(a.result.planes))),
    }
    if find_spec("vision_msgs"):
        from rgbd_segmentation.ros.outputs.detections import MESSAGE_TYPE, detections_message

        table["objects/detections"] = (
            MESSAGE_TYPE,
            lambda a: detections_message(a.result.objects, a.header),
        )
    for slot in range(plane_slots):
        table[f"planes/cloud_{slot}"] = (PointCloud2, partial(Answer.slot_cloud, slot=slot))
    return table | {
        "obstacles": (PointCloud2, lambda a: a.table(point_rows(a.result.obstacles))),
        "ground": (PointCloud2, lambda a: a.table(point_rows(a.result.ground))),
        "objects/cloud": (PointCloud2, lambda a: a.cloud(a.result.objects)),
        "planes/cloud": (PointCloud2, lambda a: a.cloud(a.result.planes)),
        "overlay": (Image, lambda a: a.image(a.result.overlay(), "rgb8")),
        "markers": (MarkerArray, lambda a: markers_message(a.result, a.header)),
    }


class Outputs:
    """A node's publishers. A message is built only while its topic has a subscriber.

    With `photo`, clouds take the picture's colours in place of their ids'.
    """

    def __init__(self, node: Node, plane_slots: int, photo: bool = False) -> None:
        self.photo = photo
        self._node = node
        self._slots = Slots()
        self._outputs: dict[str, tuple[Publisher, Builder]] = {}
        self.set_plane_slots(plane_slots)

    def set_plane_slots(self, count: int) -> None:
        """Change the number of `~/planes/cloud_N` topics. Those that remain keep their planes."""
        old, self._outputs = self._outputs, {}
        for topic, (message_type, build) in topics(count).items():
            if topic not in old:
                old[topic] = self._node.create_publisher(message_type, f"~/{topic}", _QOS), build
            self._outputs[topic] = old.pop(topic)
        for publisher, _ in old.values():
            self._node.destroy_publisher(publisher)
        self._slots.resize(count)

    def wanted(self) -> set[str]:
        """The topics that have a subscriber."""
        outputs = self._outputs.items()
        return {topic for topic, (publisher, _) in outputs if publisher.get_subscription_count()}

    def show_picture(self, wanted: set[str]) -> bool:
        """Whether any of these topics takes colours from the picture."""
        return "overlay" in wanted or (self.photo and any("/cloud" in topic for topic in wanted))

    def publish(
        self, wanted: set[str], result: Result, header: Header, camera_info: CameraInfo
    ) -> None:
        """Send a result on these topics, with the depth image's header and CameraInfo."""
        answer = Answer(result, header, camera_info, self._slots, self.photo)
        for topic, (publisher, build) in self._outputs.items():
            if topic in wanted:
                publisher.publish(build(answer))
