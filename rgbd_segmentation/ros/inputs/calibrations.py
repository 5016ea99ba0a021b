"""CameraInfo from its serialised bytes, which are the same in every frame but for the stamp."""

import struct
from collections.abc import Callable

from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo

# After CDR's four bytes of encapsulation, whose second one gives the byte order.
_STAMPS = struct.Struct(">4xiI"), struct.Struct("<4xiI")


class CalibrationReader:
    """Hands on each stamp with a CameraInfo, which stays one object until its content changes."""

    def __init__(self, add: Callable[[float, CameraInfo], None]) -> None:
        self._add = add
        self._content, self._info = b"", CameraInfo()

    def __call__(self, data: bytes) -> None:
        stamp = _STAMPS[data[1] & 1]
        seconds, nanoseconds = stamp.unpack_from(data)
        if (content := data[stamp.size :]) != self._content:
            self._content, self._info = content, deserialize_message(data, CameraInfo)
        self._add(seconds + nanoseconds * 1e-9, self._info)
