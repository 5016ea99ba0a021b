"""For a small node that reads the outputs, as the examples do: whole frames, and a clean exit."""

import signal
import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

import rclpy
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions

SomeNode = TypeVar("SomeNode", bound=Node)
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_POLL = 0.1  # seconds between looks for a signal while nothing arrives
_QUEUE = 5  # messages; a slow client skips frames, and does not fall behind
_FRAMES_KEPT = 30  # that still lack a message; a camera's image comes long before its labels


def subscribe_together(
    node: Node,
    topics: Mapping[str, type],
    callback: Callable[..., None],
    qos: Mapping[str, QoSProfile] | None = None,
) -> None:
    """Call back with a message of each topic, in order, whenever all have one of the same stamp.

    `topics` gives their message types. They are reliable, but for those that `qos` names.
    """
    waiting: dict[tuple[int, int], dict[str, Any]] = {}

    def receive(topic: str, message: Any) -> None:
        stamp = message.header.stamp.sec, message.header.stamp.nanosec
        waiting.setdefault(stamp, {})[topic] = message
        if len(waiting[stamp]) == len(topics):
            callback(*map(waiting.pop(stamp).get, topics))
        elif len(waiting) > _FRAMES_KEPT:
            del waiting[next(iter(waiting))]

    for topic, message_type in topics.items():
        profile = (qos or {}).get(topic, _QUEUE)
        subscription = node.create_subscription(
            message_type, topic, partial(receive, topic), profile
        )
        node.get_logger().info(f"Waiting for {subscription.topic_name}")


def run_node(
    create: Callable[[], SomeNode], until: Callable[[SomeNode], bool] = lambda _: False
) -> None:
    """Start rclpy, create a node, and spin it until Ctrl-C, SIGTERM or `until(node)`.

    Under `rclpy.spin`, Ctrl-C raises wherever the program happens to be, and inside rclpy's
    C++ that turns into a RuntimeError. Here a signal only leaves a mark, read between callbacks.
    """
    stopping = threading.Event()
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: stopping.set())
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = create()
        while not (stopping.is_set() or until(node)):
            rclpy.spin_once(node, timeout_sec=_POLL)
        node.destroy_node()
    finally:
        for number in _STOP_SIGNALS:  # Under `ros2 launch`, Ctrl-C arrives twice.
            signal.signal(number, signal.SIG_IGN)
        rclpy.shutdown()
