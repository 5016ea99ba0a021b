"""NumPy arrays as Image and PointCloud2 messages."""

import functools
import sys

import numpy as np
from sensor_msgs.msg import Image, PointCloud2, PointField
from std_msgs.msg import Header

from rgbd_segmentation.records import FIELD_TYPES
from rgbd_segmentation.ros.messages import message_of

_IS_BIG_ENDIAN = sys.byteorder == "big"
_DATATYPES = {dtype: datatype for datatype, dtype in FIELD_TYPES.items()}


def image_message(image: np.ndarray, encoding: str, header: Header) -> Image:
    """An image with tightly packed rows."""
    height, width = image.shape[:2]
    return message_of(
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
    return message_of(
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


def _bytes(array: np.ndarray) -> memoryview:
    return array.ravel().view(np.uint8).data


@functools.cache
def _fields(row: np.dtype) -> list[PointField]:
    return [
        PointField(name=name, offset=offset, datatype=_DATATYPES[dtype], count=1)
        for name, (dtype, offset, *_) in (row.fields or {}).items()
    ]
