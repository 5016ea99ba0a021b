"""Entry points. Heavy imports wait until Ctrl-C is handled."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from rgbd_segmentation.ros.middleware import profile_variables
from rgbd_segmentation.runtime.allocator import keep_freed_memory

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_STOP_TIMEOUT = 1.0  # seconds
_LONGEST_SLEEP = 0.6  # seconds before Ctrl-C is noticed; the node's timer comes sooner


def segmentation_node() -> int:
    """Segment a camera's stream."""

    def create() -> Any:
        from rgbd_segmentation.ros.node import SegmentationNode

        # Numba leaves so many objects behind that each full collection would cost several frames.
        return SegmentationNode(on_compiled=gc.freeze)

    return _run(create)


def demo_camera() -> int:
    """Publish the simulator, or a frame folder, as a driver would."""

    def create() -> Any:
        from rgbd_segmentation.ros.demo.camera import DemoCamera

        return DemoCamera()

    return _run(create)


def _run(create: Callable[[], Any]) -> int:
    stopping = threading.Event()
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: stopping.set())
    _configure_process()
    try:
        import rclpy
        from rclpy.executors import SingleThreadedExecutor
        from rclpy.signals import SignalHandlerOptions
    except ImportError as error:
        print(f"This needs ROS 2; source its setup.bash first ({error})", file=sys.stderr)
        return 1

    # rclpy's own handler would end the context under a thread that is publishing.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = create()
    except (ValueError, OSError) as error:
        rclpy.logging.get_logger("rgbd_segmentation").fatal(str(error))
        return 2
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not stopping.is_set() and node.is_alive():
        executor.spin_once(timeout_sec=_LONGEST_SLEEP)
    # Under `ros2 launch`, Ctrl-C arrives twice.
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    stopped = node.stop(_STOP_TIMEOUT)
    rclpy.shutdown()
    status = 0 if stopping.is_set() else 1
    if not stopped:
        os._exit(status)  # Python's own exit can crash under a thread that is compiling.
    node.destroy_node()
    return status


def _configure_process() -> None:
    """Settings that a node must leave alone, since it may share its process with others."""
    os.environ.update(profile_variables(os.environ))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    keep_freed_memory()
    # Numba would load SciPy's BLAS, which no kernel uses: 17 MB, and a slower start.
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]
    import cv2

    cv2.setNumThreads(1)  # Its pool would spin on cores that the robot needs.
