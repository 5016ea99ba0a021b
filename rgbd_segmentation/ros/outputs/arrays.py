"""NumPy arrays as Image and PointCloud2 messages."""

import functools
import sys
from typing import TypeVar

import numpy as np
from sensor_msgs.msg import Image, PointCloud2, PointField
from std_msgs.msg import Header

from rgbd_segmentation.records import FIELD_TYPES

Message = TypeVar("Message", Image, PointCloud2)
_IS_BIG_ENDIAN = sys.byteorder == "big"
_DATATYPES = {dtype: datatype for datatype, dtype in FIELD_TYPES.items()}


def image_message(image: np.ndarray, encoding: str, header: Header) -> Image:
    """An image with tightly packed rows."""
    height, width = image.shape[:2]
    return _message(
        Image,
        header=header,
        height=height,
        width=width,
        encoding=encoding,
        is_bigendian=int(_IS_BIG_ENDIAN),
        step=image.nbytes // height,
        data=_bytes(image),
    )


def cloud_message(rows: np.ndarray, header: Header) -> PointCloud2:
    """An unorganised cloud with a field for each of a structured array's."""
    return _message(
        PointCloud2,
        header=header,
        height=1,
        width=len(rows),
        fields=_fields(rows.dtype),
        is_bigendian=_IS_BIG_ENDIAN,
        point_step=rows.itemsize,
        row_step=rows.nbytes,
        is_dense=True,
        data=_bytes(rows),
    )


def _message(kind: type[Message], **fields: object) -> Message:
    """Its constructor would build a Header to throw away, and copy or check each byte in Python."""
    message = object.__new__(kind)
    for slot in kind.__slots__:  # Each is a field's name after an underscore, or a switch.
        setattr(message, slot, fields.get(slot[1:], False))
    return message


def _bytes(array: np.ndarray) -> memoryview:
    """Publishing takes any buffer."""
    return array.ravel().view(np.uint8).data


@functools.cache
def _fields(row: np.dtype) -> list[PointField]:
    return [
        PointField(name=name, offset=offset, datatype=_DATATYPES[dtype], count=1)
        for name, (dtype, offset, *_) in (row.fields or {}).items()
    ]
