"""TF's two topics. A robot's /tf can cost more than segmenting, so it is heard only on demand."""

import time
from collections.abc import Callable
from importlib.util import find_spec

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from rgbd_segmentation.ros.inputs.receiver import Receiver
from rgbd_segmentation.ros.inputs.topic import CONNECTING
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.transforms import TransformTree

_STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_MOVING = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)


class TransformListener:
    """Feeds a tree, and calls `on_news` after each message. Without tf2_msgs it does nothing."""

    def __init__(
        self, node: Node, receiver: Receiver, tree: TransformTree, on_news: Callable[[], None]
    ) -> None:
        self.is_installed = find_spec("tf2_msgs") is not None
        self.connected_by = 0.0  # on `time.monotonic`; until then, more frames may turn up
        self._node, self._receiver, self._tree, self._on_news = node, receiver, tree, on_news
        self._moving: Subscription | None = None
        self._subscribe("/tf_static", _STATIC)

    def listen_to_moving_frames(self, wanted: bool) -> None:
        """Start or stop."""
        if wanted and not self._moving:
            self._moving = self._subscribe("/tf", _MOVING)
            if self._moving and any(map(self._node.count_publishers, ("/tf", "/tf_static"))):
                self.connected_by = time.monotonic() + CONNECTING
        elif self._moving and not wanted:
            self._receiver.unsubscribe(self._moving)
            self._moving = None

    def _subscribe(self, topic: str, qos: QoSProfile) -> Subscription | None:
        if not self.is_installed:
            return None
        from tf2_msgs.msg import TFMessage

        def add(message: Message) -> None:
            self._tree.add(message, static=qos is _STATIC)
            self._on_news()

        return self._receiver.subscribe(TFMessage, topic, add, qos)
