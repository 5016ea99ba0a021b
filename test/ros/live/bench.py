"""A real node, and a peer that plays its driver and its subscribers."""

import itertools
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TransformStamped
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2, PointField

from benchmarks import stream_messages as messages
from benchmarks.node_rig import ros_arguments, running
from rgbd_segmentation.camera import Camera
from rgbd_segmentation.ros.launching import NAME, plan
from rgbd_segmentation.ros.node import SegmentationNode
from rgbd_segmentation.ros.outputs.publishers import topics
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import Simulator
from rgbd_segmentation.streams.pairing import stamp_seconds

CAMERA = Camera(320, 240, 262.0, 262.0, 159.5, 119.5)
FRAME = Simulator(CAMERA).render(SCENES["box"])
RELIABLE = QoSProfile(depth=10)
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_KINDS = {"k": CameraInfo, "format": CompressedImage, "fields": PointCloud2, "encoding": Image}
_COMPILE_TIMEOUT = 600
_TIMEOUT = 30
_numbers = itertools.count()


def frame_fields(frame=FRAME, frame_id="optical"):
    """What a well-behaved driver sends for a simulated frame, by the node's input."""
    return {
        "depth/camera_info": messages.info(frame.camera, frame_id=frame_id),
        "color/image": messages.image(frame.color, "rgb8", frame_id=frame_id),
        "depth/image": messages.image(frame.depth, "16UC1", frame_id=frame_id),
    }


def fill(message, fields):
    """Copy nested fields into a real message."""
    for name, value in vars(fields).items():
        if isinstance(value, SimpleNamespace):
            fill(getattr(message, name), value)
        elif name == "fields":
            message.fields = [fill(PointField(), field) for field in value]
        elif name == "data":
            message.data.frombytes(value)
        else:
            setattr(message, name, value)
    return message


@contextmanager
def spinning(node):
    executor, done = SingleThreadedExecutor(), threading.Event()
    executor.add_node(node)

    def spin():
        while not done.is_set():
            executor.spin_once(timeout_sec=0.05)

    thread = threading.Thread(target=spin)
    thread.start()
    try:
        yield node
    finally:
        done.set()
        thread.join()
        executor.shutdown()
        node.destroy_node()


class Bench(ExitStack):
    """The node runs in this process, or with `own_process` as `self.child`.

    Keywords are launch arguments. `parameters` go to the node past the launch file's checks.
    """

    def __init__(self, folder, capfd, *, own_process=False, parameters=None, **arguments):
        super().__init__()
        self.namespace = f"/bench_{next(_numbers)}"
        arguments = {"camera": "openni2", "node_namespace": self.namespace} | arguments
        self.process = plan({name: str(value) for name, value in arguments.items()})[0]
        for name, value in (parameters or {}).items():
            self.process.parameters[name.format(namespace=self.namespace)] = value
        self.stamp = 1000.0
        self.received, self.publishers, self.statuses = {}, {}, []
        self._capfd, self._log, self._broadcasters = capfd, "", {}
        self.peer = self.enter_context(spinning(Node("peer", namespace=self.namespace)))
        self.peer.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        if own_process:
            self.child = self.enter_context(running(self.process, stdin=subprocess.DEVNULL))
        else:
            self.node = self.enter_context(
                spinning(SegmentationNode(ros_arguments(self.process, folder)))
            )
            self.callback(self.node.stop, _COMPILE_TIMEOUT)

    @property
    def log(self):
        """All that has been logged."""
        self._log += self._capfd.readouterr().err
        return self._log

    def wait(self, condition, sending=None, **options):
        """Return the condition's value once it holds, sending these fields meanwhile."""
        deadline = time.monotonic() + _TIMEOUT
        while not (value := condition()):
            if self.log.count("Compiling") > self.log.count("Ready after"):
                deadline = time.monotonic() + _TIMEOUT
            assert time.monotonic() < deadline, f"timed out; the log:\n{self.log}"
            if sending:
                self.send(sending, **options)
            time.sleep(0.03)
        return value

    def listen(self, topic):
        """The list that an output's messages are added to."""
        if topic not in self.received:
            self.received[topic] = []
            message_type, _ = topics(plane_slots=64)[topic]
            add = self.received[topic].append
            self.peer.create_subscription(message_type, f"{NAME}/{topic}", add, 100)
        return self.received[topic]

    def send(self, fields, *, qos=RELIABLE, offsets=None):
        """Publish one frame on the node's inputs, or on other topics, 1/30 s after the last.

        `offsets` are added to some topics' stamps; None there is a stamp of zero.
        """
        self.stamp += 1 / 30
        for name, values in fields.items():
            offset = (offsets or {}).get(name, 0)
            stamp = messages.header(0 if offset is None else self.stamp + offset).stamp
            kind = next(kind for field, kind in _KINDS.items() if hasattr(values, field))
            message = fill(kind(), values)
            fill(message.header.stamp, stamp)
            if name not in self.publishers:
                topic = self.process.remappings.get(name, name)
                self.publishers[name] = self.peer.create_publisher(type(message), topic, qos)
            self.publishers[name].publish(message)

    def broadcast(self, fields, topic="/tf_static"):
        """Publish a `stream_messages.transform`."""
        from tf2_msgs.msg import TFMessage

        if topic not in self._broadcasters:
            self._broadcasters[topic] = self.peer.create_publisher(TFMessage, topic, LATCHED)
        stamped = fill(TransformStamped(), *fields.transforms)
        self._broadcasters[topic].publish(TFMessage(transforms=[stamped]))

    def stop_driver(self):
        while self.publishers:
            self.peer.destroy_publisher(self.publishers.popitem()[1])

    def answer(self, fields=None, topic="planes/labels", *, until=lambda _: True, **options):
        """Send a frame again and again, and return an output made from it that `until` accepts."""
        received, since = self.listen(topic), self.stamp + 0.001
        received.clear()

        def answered():
            fresh = (m for m in received[::-1] if since < stamp_seconds(m) < self.stamp + 0.001)
            return next(filter(until, fresh), None)

        return self.wait(answered, fields or frame_fields(), **options)

    def complaint(self, *words, sending=None, **options):
        """Wait until one log line and a diagnostic status both hold these words."""

        def holds(text):
            return all(word in text for word in words)

        def found():
            statuses = (s for s in self.statuses if any(holds(pair.value) for pair in s.values))
            return any(map(holds, self.log.splitlines())) and next(statuses, None)

        return self.wait(found, sending, **options)

    def figures(self):
        """The values of a status published from now on."""
        count = len(self.statuses)
        self.wait(lambda: len(self.statuses) > count + 1)
        return {pair.key: pair.value for pair in self.statuses[-1].values}

    def ask(self, service_type, name, **fields):
        """The future of a service's response."""
        client = self.peer.create_client(service_type, f"{NAME}/{name}")
        self.wait(client.service_is_ready)
        return client.call_async(service_type.Request(**fields))

    def call(self, service_type, name, *, sending=None, **fields):
        future = self.ask(service_type, name, **fields)
        self.wait(future.done, sending)
        return future.result()

    def set(self, **values):
        parameters = [Parameter(name, value=v).to_parameter_msg() for name, v in values.items()]
        name = "set_parameters_atomically"
        return self.call(SetParametersAtomically, name, parameters=parameters).result

    def _on_diagnostics(self, message):
        self.statuses += [s for s in message.status if f"/{s.name}" == f"{self.namespace}/{NAME}"]
