"""TF, which is listened to only while something needs it."""

from functools import partial

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from rgbd_segmentation.streams.transforms import TransformTree

_STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_MOVING = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)


class TransformListener:
    """Feeds a tree from /tf and /tf_static. A robot's /tf can cost more than segmenting."""

    def __init__(self, node: Node, tree: TransformTree) -> None:
        self._node, self._tree = node, tree
        self._subscriptions: list = []

    def listen(self, wanted: bool) -> None:
        """Start or stop. Raises ImportError without tf2_msgs."""
        if wanted and not self._subscriptions:
            from tf2_msgs.msg import TFMessage

            self._subscriptions = [
                self._node.create_subscription(
                    TFMessage, topic, partial(self._tree.add, static=qos is _STATIC), qos
                )
                for topic, qos in (("/tf_static", _STATIC), ("/tf", _MOVING))
            ]
        while not wanted and self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.pop())
