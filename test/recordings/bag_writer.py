"""Small bags of every format, written by rosbags."""

import struct
from contextlib import contextmanager

import numpy as np
import pytest

from benchmarks.stream_messages import cloud
from rgbd_segmentation.recordings.images import encode

FORMATS = ("ros1", "sqlite3", "mcap")


@contextmanager
def writing(path, kind="mcap", compression=None):
    """Yield a BagWriter. A ROS 1 bag gets the suffix .bag; see its `path`."""
    typesys = pytest.importorskip("rosbags.typesys")
    if kind == "ros1":
        path = path.with_suffix(".bag")
        writer = pytest.importorskip("rosbags.rosbag1").Writer(path)
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
        types = typesys.get_typestore(typesys.Stores.ROS1_NOETIC)
        definition = "geometry_msgs/TransformStamped[] transforms"
        types.register(typesys.get_types_from_msg(definition, "tf2_msgs/msg/TFMessage"))
    else:
        rosbag2 = pytest.importorskip("rosbags.rosbag2")
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[kind.upper()])
        if compression:
            mode = rosbag2.CompressionMode[compression]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
        types = typesys.get_typestore(typesys.Stores.ROS2_JAZZY)
    with writer:
        yield BagWriter(path, writer, types, kind == "ros1")


class BagWriter:
    def __init__(self, path, writer, types, is_ros1):
        self.path, self._writer, self._types, self._is_ros1 = path, writer, types, is_ros1
        self._connections = {}

    def new(self, name, *values):
        return self._types.types[name.replace("/", "/msg/")](*values)

    def add(self, topic, time, message, trailer=b""):
        serialize = self._types.serialize_ros1 if self._is_ros1 else self._types.serialize_cdr
        data = bytes(serialize(message, message.__msgtype__))
        self.add_serialized(topic, time, message.__msgtype__, data + trailer)

    def add_serialized(self, topic, time, message_type, data):
        if topic not in self._connections:
            connection = self._writer.add_connection(topic, message_type, typestore=self._types)
            self._connections[topic] = connection
        self._writer.write(self._connections[topic], round(time * 1e9), data)

    def header(self, stamp, frame):
        time = self.new("builtin_interfaces/Time", *divmod(round(stamp * 1e9), 10**9))
        return self.new("std_msgs/Header", *[0] * self._is_ros1, time, frame)

    def image(self, topic, stamp, pixels, frame="camera", delay=0.0, trailer=b""):
        """Add an Image, or a CompressedImage if the topic's name says so."""
        header = self.header(stamp, frame)
        encoding = "rgb8" if pixels.ndim == 3 else {2: "16UC1", 1: "mono8"}[pixels.itemsize]
        if "/compressed" in topic:
            is_depth = topic.endswith("Depth")
            form = "16UC1; compressedDepth" if is_depth else f"{encoding}; png compressed bgr8"
            data = struct.pack("12x") * is_depth + encode(pixels, ".png")
            message = self.new(
                "sensor_msgs/CompressedImage", header, form, np.frombuffer(data, "u1")
            )
        else:
            layout = (*pixels.shape[:2], encoding, 0, pixels[0].nbytes, pixels.ravel().view("u1"))
            message = self.new("sensor_msgs/Image", header, *layout)
        self.add(topic, stamp + delay, message, trailer)

    def info(self, topic, stamp, camera, frame="camera"):
        lens = "plumb_bob", np.array(camera.distortion, float)
        matrices = camera.matrix.ravel(), np.eye(3).ravel(), np.c_[camera.matrix, [0] * 3].ravel()
        roi = self.new("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        values = self.header(stamp, frame), *camera.shape, *lens, *matrices, 0, 0, roi
        self.add(topic, stamp, self.new("sensor_msgs/CameraInfo", *values))

    def cloud(self, topic, stamp, points, frame="camera"):
        given = vars(cloud(points))
        fields = [self.new("sensor_msgs/PointField", *vars(f).values()) for f in given["fields"]]
        data = np.frombuffer(given["data"], "u1")
        given |= {"header": self.header(stamp, frame), "fields": fields, "data": data}
        self.add(topic, stamp, self.new("sensor_msgs/PointCloud2", *given.values()))

    def link(self, stamp, parent, child, position, rotation=(0, 0, 0, 1), delay=0.0):
        """Add a transform to /tf."""
        parts = (
            self.new("geometry_msgs/Vector3", *position),
            self.new("geometry_msgs/Quaternion", *rotation),
        )
        values = self.header(stamp, parent), child, self.new("geometry_msgs/Transform", *parts)
        links = [self.new("geometry_msgs/TransformStamped", *values)]
        self.add("/tf", stamp + delay, self.new("tf2_msgs/TFMessage", links))

    def shift(self, x):
        """A Transform along x."""
        parts = (
            self.new("geometry_msgs/Vector3", x, 0, 0),
            self.new("geometry_msgs/Quaternion", 0, 0, 0, 1),
        )
        return self.new("geometry_msgs/Transform", *parts)
