"""A stand-in for a camera driver: the simulator, or a frame folder in a loop."""

import itertools
import threading
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from importlib.util import find_spec
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from rgbd_segmentation.parameters import Checked, parameter
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.ros.declarations import declare, given_values, unknown_names
from rgbd_segmentation.ros.outputs.arrays import image_message
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import Simulator
from rgbd_segmentation.streams.calibration import info_fields

_MILLIMETRE = 0.001
_POLL = 0.02  # seconds


@dataclass(frozen=True)
class DemoParameters(Checked):
    """What `demo_camera` publishes. They are read once, at the start."""

    folder: str = parameter("", "A frame folder to replay. If empty, the simulator is used.")
    scene: str = parameter("room", "The simulator's scene.", choices=tuple(SCENES))
    rate: float = parameter(30.0, "How many frames to publish in a second.", limits=(0.01, 1000.0))
    frame_id: str = parameter("kinect_depth", "The images' optical frame.")


class DemoCamera(Node):
    """Publishes on the topics that the segmentation node subscribes to, while anyone does."""

    def __init__(self) -> None:
        super().__init__("demo_camera")
        given = given_values(self)
        names = {field.name for field in fields(DemoParameters)} & given.keys()
        self._chosen = DemoParameters(**{name: given[name] for name in names})
        declare(self, fields(DemoParameters), asdict(self._chosen), read_only=True)
        for sentence in unknown_names(self):
            self.get_logger().warning(sentence)
        self._folder = FrameFolder(self._chosen.folder) if self._chosen.folder else None
        self._senders = {
            stream: (
                self.create_publisher(CameraInfo, f"{stream}/camera_info", 5),
                self.create_publisher(Image, f"{stream}/image", 5),
            )
            for stream in ("color", "depth")
        }
        self._mount = None
        if find_spec("tf2_msgs"):
            from rgbd_segmentation.ros.demo.mount import DemoMount

            self._mount = DemoMount(self, self._chosen.frame_id)
        self._stopping = threading.Event()
        self._streamer = threading.Thread(target=self._stream, daemon=True)
        self._streamer.start()

    def is_alive(self) -> bool:
        """Whether it is streaming, or waiting for a subscriber."""
        return self._streamer.is_alive()

    def stop(self, timeout: float) -> bool:
        """Whether the stream ended in time."""
        self._stopping.set()
        self._streamer.join(timeout)
        return not self.is_alive()

    def _frames(self) -> Iterator:
        if self._folder:
            return itertools.chain.from_iterable(itertools.repeat(self._folder))
        return Simulator().frames(SCENES[self._chosen.scene], rate=self._chosen.rate)

    def _stream(self) -> None:
        source = self._chosen.folder or f"the simulated {self._chosen.scene}"
        self.get_logger().info(f"Publishing {source} at {self._chosen.rate:g} Hz")
        period, due = 1 / self._chosen.rate, 0.0
        try:
            for frame in self._frames():
                self._await_subscriber()
                # Keep to the beat after a small delay, and never catch up in a burst.
                due = max(due + period, time.monotonic() - period / 2)
                if self._stopping.wait(due - time.monotonic()):
                    return
                self._publish(frame)
                # Leave a small machine's cores to the subscribers before making the next frame.
                self._stopping.wait(period / 4)
        except (ValueError, OSError) as error:
            self.get_logger().fatal(str(error))

    def _await_subscriber(self) -> None:
        publishers = [publisher for pair in self._senders.values() for publisher in pair]
        while not any(publisher.get_subscription_count() for publisher in publishers):
            if self._stopping.wait(_POLL):
                return

    def _publish(self, frame: Any) -> None:
        camera, depth, color = frame.camera, frame.depth, frame.color
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self._chosen.frame_id)
        if self._mount and not self._folder:  # A recording's poses do not say where the floor is.
            self._mount.publish(frame.pose, header)
        if camera.metres_per_unit(depth) != _MILLIMETRE:
            depth = camera.to_metres(depth)
        images = {"color": (color, "rgb8")} if color is not None else {}
        images["depth"] = depth, "16UC1" if depth.dtype == np.uint16 else "32FC1"
        info = CameraInfo(header=header, **info_fields(camera))
        for stream, (image, encoding) in images.items():
            info_publisher, image_publisher = self._senders[stream]
            info_publisher.publish(info)
            image_publisher.publish(image_message(image, encoding, header))
