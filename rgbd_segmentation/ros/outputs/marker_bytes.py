"""A MarkerArray, serialised as CDR, which a publisher takes in place of the message.

rclpy would build a dozen Python objects for each marker and one for each point, only to take
them apart again. The layout is that of visualization_msgs from Humble on.
"""

import functools
import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from std_msgs.msg import Header
from visualization_msgs.msg import Marker

_LITTLE_ENDIAN_CDR = b"\0\1\0\0"  # Alignment counts from its end.
_COUNT = struct.Struct("<I")
_STAMP = struct.Struct("<iI")
_ID_TYPE_ACTION = struct.Struct("<3i")
# Position, orientation, scale, colour, zeros for lifetime and frame_locked, and a count of points.
_BODY = struct.Struct("<3d4d3d4f12xI")


class Shape(NamedTuple):
    """The fields of a Marker that are used. The others keep their defaults."""

    ns: str = ""
    id: int = 0
    type: int = 0
    scale: Sequence[float] = (0.0, 0.0, 0.0)
    color: Sequence[float] = (0.0, 0.0, 0.0, 0.0)
    points: np.ndarray = np.zeros((0, 3))
    position: Sequence[float] = (0.0, 0.0, 0.0)
    orientation: Sequence[float] = (0.0, 0.0, 0.0, 1.0)
    text: str = ""
    action: int = Marker.ADD


@functools.lru_cache(maxsize=1024)
def _string(text: str) -> bytes:
    """With its length and a final zero, padded for the 32-bit field that always follows."""
    encoded = text.encode() + b"\0"
    return _COUNT.pack(len(encoded)) + encoded + bytes(-len(encoded) % 4)


_NO_TEXT, _NO_ITEMS, _FALSE = _string(""), _COUNT.pack(0), bytes(4)
_NO_IMAGE = _STAMP.pack(0, 0) + _NO_TEXT + _NO_TEXT + _NO_ITEMS
# colors, texture_resource, texture and uv_coordinates
_BEFORE_TEXT = _NO_ITEMS + _NO_TEXT + _NO_IMAGE + _NO_ITEMS
# mesh_resource, mesh_file's name and data, and mesh_use_embedded_materials
_AFTER_TEXT = _NO_TEXT + _NO_TEXT + _NO_ITEMS + _FALSE


def marker_array(shapes: Sequence[Shape], header: Header) -> bytes:
    """A marker with this header for each shape."""
    stamped = _STAMP.pack(header.stamp.sec, header.stamp.nanosec) + _string(header.frame_id)
    data = bytearray(_COUNT.pack(len(shapes)))
    for ns, label, kind, scale, color, points, position, orientation, text, action in shapes:
        data += stamped + _string(ns) + _ID_TYPE_ACTION.pack(label, kind, action)
        data += bytes(-len(data) % 8)
        data += _BODY.pack(*position, *orientation, *scale, *color, len(points))
        if len(points):
            data += points.astype("<f8", copy=False).tobytes()
        data += _BEFORE_TEXT + _string(text) + _AFTER_TEXT
    return _LITTLE_ENDIAN_CDR + data
