"""CameraInfo and Image from their serialised bytes, at less cost than rclpy's own reading."""

import struct
from collections.abc import Callable

from builtin_interfaces.msg import Time
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from rgbd_segmentation.ros.messages import message_of

# After CDR's four bytes of encapsulation, whose second one gives the byte order.
_STAMPS = struct.Struct(">4xiI"), struct.Struct("<4xiI")
_WORDS = struct.Struct(">I"), struct.Struct("<I")


class CalibrationReader:
    """Hands on each stamp with a CameraInfo, which stays one object until the rest changes."""

    def __init__(self, add: Callable[[float, CameraInfo], None]) -> None:
        self._add = add
        self._content, self._info = b"", CameraInfo()

    def __call__(self, data: bytes) -> None:
        stamp = _STAMPS[data[1] & 1]
        seconds, nanoseconds = stamp.unpack_from(data)
        if (content := data[stamp.size :]) != self._content:
            self._content, self._info = content, deserialize_message(data, CameraInfo)
        self._add(seconds + nanoseconds * 1e-9, self._info)


def read_image(data: bytes) -> Image:
    """Its pixels stay in these bytes, where rclpy would copy them twice more."""
    stamp, fields = _STAMPS[data[1] & 1], _Fields(data)
    seconds, nanoseconds = stamp.unpack_from(data)
    time = message_of(Time, sec=seconds, nanosec=nanoseconds)
    return message_of(
        Image,
        header=message_of(Header, stamp=time, frame_id=fields.text()),
        height=fields.word(),
        width=fields.word(),
        encoding=fields.text(),
        is_bigendian=fields.take(1)[0],
        step=fields.word(),
        data=fields.take(fields.word()),
    )


class _Fields:
    """Reads the fields that follow a stamp, in order."""

    def __init__(self, data: bytes) -> None:
        self._data, self._word, self._place = memoryview(data), _WORDS[data[1] & 1], _STAMPS[0].size

    def take(self, size: int) -> memoryview:
        self._place += size
        return self._data[self._place - size : self._place]

    def word(self) -> int:
        self._place += -self._place % self._word.size
        return self._word.unpack(self.take(self._word.size))[0]

    def text(self) -> str:
        return str(self.take(self.word())[:-1], errors="replace")  # without its final zero
