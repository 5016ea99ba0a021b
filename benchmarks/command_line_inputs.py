"""The simulated room as each kind of recording, and the barest way to read each."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.recordings.recording import RecordedFrame
from rgbd_segmentation.runtime.extras import require
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import KINECT, Simulator

_RATE = 30  # frames a second


def simulate(width: int, height: int, count: int) -> list[RecordedFrame]:
    """Frames with ground truth, through a lens as wide as a Kinect's."""
    focal = KINECT.fx * width / KINECT.width
    camera = Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)
    parts = ("depth", "color", "planes", "objects", "stamp", "pose")
    return [
        RecordedFrame(f"{number:04}", camera, **{part: getattr(frame, part) for part in parts})
        for number, frame in enumerate(Simulator(camera).frames(SCENES["room"], count, rate=_RATE))
    ]


def write_tum(path: Path, folder: Path, frames: list[RecordedFrame]) -> None:
    """A TUM folder that links to the camera and images of these frames' frame folder."""
    path.mkdir()
    for name in ("camera.json", "depth", "color"):
        (path / name).symlink_to(folder / name)
    for name, kind in (("depth.txt", "depth"), ("rgb.txt", "color")):
        (path / name).write_text("".join(f"{f.stamp} {kind}/{f.name}.png\n" for f in frames))


def write_bag(path: Path, frames: list[RecordedFrame]) -> None:
    """An MCAP bag of uncompressed, registered images."""
    rosbag2, typesys = require("rosbags.rosbag2"), require("rosbags.typesys")
    store = typesys.get_typestore(typesys.Stores.ROS2_JAZZY)
    with rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin.MCAP) as writer:
        connections: dict[str, Any] = {}
        for number, frame in enumerate(frames):
            nanoseconds = number * 10**9 // _RATE
            for topic, message in _messages(store.types, frame, nanoseconds).items():
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=store)
                writer.write(connections[topic], nanoseconds, store.serialize_cdr(message, kind))


def read_images(folder: Path) -> Iterator[tuple]:
    """Each depth and colour image of a frame folder, by OpenCV alone."""
    for file in sorted((folder / "depth").iterdir()):
        color = folder / "color" / file.name
        yield cv2.imread(str(file), cv2.IMREAD_UNCHANGED), cv2.imread(str(color))


def read_bag(path: Path) -> Iterator[Any]:
    """Each depth message, by rosbags alone, which unpacks the others too."""
    with require("rosbags.highlevel").AnyReader([path]) as reader:
        for connection, _, data in reader.messages():
            message = reader.deserialize(data, connection.msgtype)
            if connection.topic == "/depth/image":
                yield message


def _messages(types: dict[str, Any], frame: RecordedFrame, nanoseconds: int) -> dict[str, Any]:
    stamp = types["builtin_interfaces/msg/Time"](*divmod(nanoseconds, 10**9))
    start = types["std_msgs/msg/Header"](stamp, "camera"), *frame.camera.shape

    def image(pixels: Any, encoding: str) -> Any:
        step, data = pixels[0].nbytes, pixels.ravel().view(np.uint8)
        return types["sensor_msgs/msg/Image"](*start, encoding, 0, step, data)

    info = types["sensor_msgs/msg/CameraInfo"](
        *start,
        distortion_model="plumb_bob",
        d=np.zeros(5),
        k=frame.camera.matrix.ravel(),
        r=np.eye(3).ravel(),
        p=np.zeros(12),
        binning_x=0,
        binning_y=0,
        roi=types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, do_rectify=False),
    )
    return {
        "/depth/camera_info": info,
        "/depth/image": image(frame.depth, "16UC1"),
        "/color/image": image(frame.color, "rgb8"),
    }
