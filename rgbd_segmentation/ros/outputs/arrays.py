"""NumPy arrays as Image and PointCloud2 messages."""

import functools
import sys

import numpy as np
from sensor_msgs.msg import Image, PointCloud2, PointField
from std_msgs.msg import Header

from rgbd_segmentation.records import FIELD_TYPES

_IS_BIG_ENDIAN = sys.byteorder == "big"
_DATATYPES = {dtype: datatype for datatype, dtype in FIELD_TYPES.items()}


def image_message(image: np.ndarray, encoding: str, header: Header) -> Image:
    """An image with tightly packed rows."""
    height, width = image.shape[:2]
    message = Image(
        header=header,
        height=height,
        width=width,
        encoding=encoding,
        is_bigendian=int(_IS_BIG_ENDIAN),
        step=image.nbytes // height,
    )
    _fill(message, image)
    return message


def cloud_message(rows: np.ndarray, header: Header) -> PointCloud2:
    """An unorganised cloud with a field for each of a structured array's."""
    message = PointCloud2(
        header=header,
        height=1,
        width=len(rows),
        fields=_fields(rows.dtype),
        is_bigendian=_IS_BIG_ENDIAN,
        point_step=rows.itemsize,
        row_step=rows.nbytes,
        is_dense=True,
    )
    _fill(message, rows)
    return message


def _fill(message: Image | PointCloud2, array: np.ndarray) -> None:
    # The setter of `data` would copy, or check each byte in Python. Publishing takes any buffer.
    message._data = array.ravel().view(np.uint8).data


@functools.cache
def _fields(row: np.dtype) -> list[PointField]:
    return [
        PointField(name=name, offset=offset, datatype=_DATATYPES[dtype], count=1)
        for name, (dtype, offset, *_) in (row.fields or {}).items()
    ]
