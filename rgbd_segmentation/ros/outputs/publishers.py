"""Every output topic, and how its message is built."""

import threading
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

from rclpy.node import Node
from rclpy.publisher import Publisher, PublisherEventCallbacks
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2
from visualization_msgs.msg import MarkerArray

from rgbd_segmentation.ros.outputs.answer import Answer
from rgbd_segmentation.ros.outputs.laser import scan_message
from rgbd_segmentation.ros.outputs.markers import markers_message
from rgbd_segmentation.ros.outputs.rows import object_rows, outline_rows, plane_rows
from rgbd_segmentation.ros.outputs.slots import Slots
from rgbd_segmentation.ros.parameters import Settings

GROUND_TOPICS = frozenset({"scan", "obstacles", "ground"})
# Those that need no pose, and those that need one only to tell what is inside a workspace.
_OF_THE_SENSOR = GROUND_TOPICS | {"planes/labels", "planes/camera_info", "objects/camera_info"}
_OF_THE_WORKSPACE = frozenset({"objects/labels", "objects/mask", "background", "overlay"})
_HISTORY = 2  # lets a slow subscriber skip frames

Builder = Callable[[Answer], Any]


def topics(plane_slots: int) -> dict[str, tuple[type, Builder]]:
    """Each topic's type and builder, in the order of publishing: labels first, pictures last."""
    table: dict[str, tuple[type, Builder]] = {
        "planes/labels": (Image, lambda a: a.image(a.result.plane_labels, "16UC1")),
        "objects/labels": (Image, lambda a: a.image(a.result.object_labels, "16UC1")),
        "planes/camera_info": (CameraInfo, Answer.stamped_camera_info),
        "objects/camera_info": (CameraInfo, Answer.stamped_camera_info),
        "objects/mask": (Image, lambda a: a.image(a.result.object_mask, "mono8")),
        "scan": (LaserScan, scan_message),
        "obstacles": (PointCloud2, lambda a: a.thinned(a.result.obstacles)),
        "ground": (PointCloud2, lambda a: a.thinned(a.result.ground)),
        "objects/records": (PointCloud2, lambda a: a.table(object_rows(a.result.objects, a.world))),
        "planes/records": (
            PointCloud2,
            lambda a: a.table(plane_rows(a.result.planes, a.holders, a.world)),
        ),
        "planes/outlines": (PointCloud2, lambda a: a.table(outline_rows(a.result.planes, a.world))),
    }
    if find_spec("vision_msgs"):
        from rgbd_segmentation.ros.outputs.detections import MESSAGE_TYPE, detections_message

        table["objects/detections"] = (
            MESSAGE_TYPE,
            lambda a: detections_message(a.result.objects, a.world),
        )
    for slot in range(plane_slots):
        table[f"planes/cloud_{slot}"] = (PointCloud2, partial(Answer.slot_cloud, slot=slot))
    return table | {
        "background": (PointCloud2, lambda a: a.thinned(a.result.background)),
        "objects/cloud": (PointCloud2, lambda a: a.cloud(a.result.objects)),
        "planes/cloud": (PointCloud2, lambda a: a.table(a.plane_points)),
        "overlay": (Image, lambda a: a.image(a.result.overlay(), "rgb8")),
        "markers": (MarkerArray, markers_message),
    }


def shows_picture(wanted: set[str], settings: Settings) -> bool:
    """Whether any of these topics takes colours from the picture."""
    photo = settings.node.cloud_colors == "photo"
    return "overlay" in wanted or (photo and any("/cloud" in topic for topic in wanted))


def create_publisher(node: Node, message_type: type, topic: str, history: int) -> Publisher:
    """A reliable publisher, which suits every kind of subscriber.

    It has no QoS event handlers, since the executor would poll each of them whenever it wakes.
    """
    silent = PublisherEventCallbacks(use_default_callbacks=False)
    return node.create_publisher(message_type, topic, history, event_callbacks=silent)


class Outputs:
    """A node's publishers, for any thread. A message is built only while it has a subscriber."""

    def __init__(self, node: Node, plane_slots: int) -> None:
        self._node = node
        self._slots = Slots()
        self._publishing = threading.Lock()
        self._counting = threading.Lock()  # A slow frame must not hold up `wanted`.
        self._outputs: dict[str, tuple[Publisher, Builder]] = {}
        self.set_plane_slots(plane_slots)

    def set_plane_slots(self, count: int) -> None:
        """Change the number of `~/planes/cloud_N` topics. Those that remain keep their planes."""
        with self._publishing, self._counting:
            old, self._outputs = self._outputs, {}
            for topic, (message_type, build) in topics(count).items():
                if topic not in old:
                    publisher = create_publisher(self._node, message_type, f"~/{topic}", _HISTORY)
                    old[topic] = publisher, build
                self._outputs[topic] = old.pop(topic)
            for publisher, _ in old.values():
                self._node.destroy_publisher(publisher)
            self._slots.resize(count)
            # The handles' own, since these are asked in every frame.
            self._counters = {
                topic: publisher.handle.get_subscription_count
                for topic, (publisher, _) in self._outputs.items()
            }

    def wanted(self) -> set[str]:
        """The topics that have a subscriber."""
        with self._counting:
            return {topic for topic, count in self._counters.items() if count()}

    def publish(self, wanted: set[str], answer: Answer) -> None:
        """Send an answer on these topics, but not on those that would be wrong without a pose."""
        if answer.lacks_pose:
            has_workspace = any(answer.settings.segmenter.workspace)
            wanted = wanted & (_OF_THE_SENSOR | (set() if has_workspace else _OF_THE_WORKSPACE))
        answer.slots, answer.needs_all_planes = self._slots, "planes/cloud" in wanted
        with self._publishing:
            for topic, (publisher, build) in self._outputs.items():
                if topic in wanted and (message := build(answer)) is not None:
                    publisher.publish(message)
