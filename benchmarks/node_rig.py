"""Runs a launch plan without `ros2 launch`, on this machine alone, and listens to it."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import rclpy
import yaml
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from rgbd_segmentation.ros.launching import NAME, Process
from rgbd_segmentation.ros.middleware import profile_variables
from rgbd_segmentation.streams.pairing import stamp_seconds

_SPARE_DOMAINS = range(215, 233)  # Valid on Linux, and far from where robots are.
_START_TIMEOUT = 600.0


def keep_private() -> None:
    """Keep this process and its children on loopback, and out of any robot's domain."""
    os.environ["ROS_DOMAIN_ID"] = str(_SPARE_DOMAINS[os.getpid() % len(_SPARE_DOMAINS)])
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ.update(profile_variables(os.environ))


def ros_arguments(process: Process, folder: Path) -> list[str]:
    """The command-line arguments that launch_ros would give. They name a file in `folder`."""
    file = folder / f"{process.executable}.yaml"
    file.write_text(yaml.safe_dump({"/**": {"ros__parameters": process.parameters}}))
    rules = {"__ns": "/" + process.namespace.lstrip("/")} | process.remappings
    remappings = [word for name, to in rules.items() for word in ("-r", f"{name}:={to}")]
    return ["--ros-args", "--params-file", str(file), *remappings]


@contextmanager
def running(process: Process, **options: object) -> Iterator[subprocess.Popen]:
    """Start the installed executable, or else the source tree's, and end it with Ctrl-C."""
    name = process.executable
    installed = shutil.which(name, path=Path(sys.executable).parent)
    source = f"from {NAME}.ros.executables import {name}; raise SystemExit({name}())"
    command = [installed] if installed else [sys.executable, "-c", source]
    with tempfile.TemporaryDirectory() as folder:
        child = subprocess.Popen([*command, *ros_arguments(process, Path(folder))], **options)
        try:
            yield child
        finally:
            child.send_signal(signal.SIGINT)
            try:
                child.wait(30)
            finally:
                child.kill()


class Listener(Node):
    """Notes when each frame was sent, and how long its labels took to arrive."""

    def __init__(self, process: Process) -> None:
        super().__init__("listener", namespace=process.namespace)
        self.sent: list[float] = []
        self.latencies: dict[float, float] = {}  # seconds, by stamp
        self.label_bytes = 0
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)
        info_topic = process.remappings["depth/camera_info"]
        self.create_subscription(CameraInfo, info_topic, self._on_info, 100)
        self.create_subscription(Image, f"{NAME}/planes/labels", self._on_labels, 10)

    def spin_until(self, done: Callable[[], object], timeout: float) -> None:
        """Return once `done()` holds or the time is up."""
        deadline = time.monotonic() + timeout
        while not done() and time.monotonic() < deadline:
            self._spinner.spin_once(timeout_sec=0.1)

    def await_labels(self, *children: subprocess.Popen) -> None:
        """Return at the first labels, however long compiling takes."""
        self.spin_until(lambda: self.latencies or any(c.poll() for c in children), _START_TIMEOUT)
        if not self.latencies:
            raise SystemExit("The node published nothing; its log is above.")

    def measure(self, seconds: float) -> tuple[int, list[float]]:
        """How many frames are sent in the coming seconds, and the latencies of those answered."""
        first = len(self.sent)
        self.spin_until(lambda: False, seconds)
        stamps = set(self.sent[first:])
        last = max(stamps, default=0)
        self.spin_until(lambda: last in self.latencies, 0.2)
        return len(stamps), [self.latencies[stamp] for stamp in stamps & self.latencies.keys()]

    def _on_info(self, message: CameraInfo) -> None:
        self.sent.append(stamp_seconds(message))

    def _on_labels(self, message: Image) -> None:
        self.label_bytes = len(message.data)
        self.latencies[stamp_seconds(message)] = time.time() - stamp_seconds(message)


@contextmanager
def listening(process: Process) -> Iterator[Listener]:
    """A listener to the node that `process` starts, in a private ROS."""
    keep_private()
    rclpy.init()
    listener = Listener(process)
    try:
        yield listener
    finally:
        listener.destroy_node()
        rclpy.try_shutdown()
