"""Entry points. Heavy imports wait until Ctrl-C is handled."""

import os
import signal
import sys
import threading
from importlib import import_module

from rgbd_segmentation.ros.middleware import profile_variables
from rgbd_segmentation.runtime.allocator import keep_freed_memory

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_STOP_TIMEOUT = 1.0  # seconds


def segmentation_node() -> int:
    """Segment a camera's stream."""
    return _run("node", "SegmentationNode")


def demo_camera() -> int:
    """Publish the simulator, or a frame folder, as a driver would."""
    return _run("demo_camera", "DemoCamera")


def _run(module: str, class_name: str) -> int:
    stopping = threading.Event()
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: stopping.set())
    os.environ.update(profile_variables(os.environ))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    keep_freed_memory()
    # Numba would load SciPy's BLAS, which no kernel uses: 17 MB, and a slower start.
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]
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
        node = getattr(import_module(f"rgbd_segmentation.ros.{module}"), class_name)()
    except (ValueError, OSError) as error:
        rclpy.logging.get_logger("rgbd_segmentation").fatal(str(error))
        return 2
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not stopping.is_set() and node.worker.is_alive():
        executor.spin_once(timeout_sec=0.2)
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
