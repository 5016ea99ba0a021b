"""Where the RealSense SDK's messages depart from their declared types."""

import re
from collections.abc import Callable
from types import SimpleNamespace

import numpy as np

from rgbd_segmentation.recordings.bags.salvage import Stored
from rgbd_segmentation.rotations import quaternion
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.calibration import plain_info

# Its ROS 1 bags append a depth unit to each image, beyond what the definition declares.
_IMAGE_END = "/image/data"
_TRAILER = 4  # bytes
# Its .db3 files hold these as text: name=value;name=value,value
_AS_TEXT = {
    "CameraInfo": re.compile(r"/?device_\d+/sensor_\d+/\w+/camera_info"),
    "Transform": re.compile(r"/?device_\d+/sensor_\d+/\w+/tf/ref_\d+"),
}


def true_type(topic: str, declared: str) -> str:
    """The type of what `read` gives for a topic, without its package."""
    meant = (kind for kind, name in _AS_TEXT.items() if name.fullmatch(topic))
    return next(meant, declared) if declared == "String" else declared


def read(stored: Stored, deserialize: Callable[[bytes, str], Message]) -> Message:
    """The message of any recorder, with the SDK's in their usual form. Raises ValueError."""
    try:
        message = deserialize(stored.data, stored.type)
    except ValueError:
        if not stored.topic.endswith(_IMAGE_END):
            raise
        return deserialize(stored.data[:-_TRAILER], stored.type)
    declared = stored.type.rpartition("/")[2]
    if (kind := true_type(stored.topic, declared)) == declared:
        return message
    values = dict(entry.partition("=")[::2] for entry in message.data.split(";"))
    try:
        return _camera_info(values) if kind == "CameraInfo" else _transform(values)
    except KeyError as error:
        raise ValueError(f"the message is malformed: it has no {error}") from error


def _camera_info(values: dict[str, str]) -> Message:
    fx, fy, cx, cy = (float(values[name]) for name in ("fx", "fy", "ppx", "ppy"))
    return plain_info(
        width=int(values["width"]),
        height=int(values["height"]),
        distortion_model=values["model"],
        d=_numbers(values["coeffs"]),
        k=[fx, 0, cx, 0, fy, cy, 0, 0, 1],
    )


def _transform(values: dict[str, str]) -> Message:
    rotation = quaternion(_numbers(values["rotation"]).reshape(3, 3).T)  # It is by columns.
    return SimpleNamespace(
        translation=SimpleNamespace(
            **dict(zip("xyz", _numbers(values["translation"]), strict=True))
        ),
        rotation=SimpleNamespace(**dict(zip("xyzw", rotation, strict=True))),
    )


def _numbers(text: str) -> np.ndarray:
    return np.array(text.split(","), float)
