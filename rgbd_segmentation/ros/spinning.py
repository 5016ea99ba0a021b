"""Run a small node, such as an example, so that Ctrl-C always ends it cleanly."""

import signal
import threading
from collections.abc import Callable
from typing import TypeVar

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

SomeNode = TypeVar("SomeNode", bound=Node)
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_POLL = 0.1  # seconds between looks for a signal while nothing arrives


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
