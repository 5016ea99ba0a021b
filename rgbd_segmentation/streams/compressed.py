"""image_transport's `compressed` and `compressedDepth` formats."""

import struct

import numpy as np

from rgbd_segmentation.files.images import (
    JPEG_SIGNATURE,
    PNG_SIGNATURE,
    TIFF_SIGNATURES,
    decode_image,
)
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.rvl import decode_rvl

_DEPTH_HEADER = struct.Struct("<4xff")  # a and b of: metres = a / (value - b)


def decompress_depth(message: Message) -> np.ndarray:
    """HxW depth: uint16, or float32 metres with NaN for none."""
    data = bytes(message.data)
    if data.startswith(JPEG_SIGNATURE):
        raise ValueError(
            "depth is JPEG, which keeps 8 bits and blurs edges; use the compressedDepth topic"
        )
    if data.startswith((PNG_SIGNATURE, *TIFF_SIGNATURES)):  # `compressed` has no header.
        return _decode_depth_file(data)
    if len(data) <= _DEPTH_HEADER.size:
        raise ValueError(f"compressed depth has {len(data)} bytes, which is too few for an image")
    encoding, _, codec = message.format.partition(";")
    payload = data[_DEPTH_HEADER.size :]
    values = decode_rvl(payload) if "rvl" in codec else _decode_depth_file(payload)
    if encoding in ("16UC1", "mono16"):
        return values
    if encoding == "32FC1":
        return _from_inverse_depth(values, *_DEPTH_HEADER.unpack_from(data))
    raise ValueError(
        f"compressed depth format is {message.format!r}; it must begin with 16UC1 or 32FC1"
    )


def decompress_color(message: Message) -> tuple[np.ndarray, str]:
    """The pixels, and the Image encoding that describes them."""
    pixels = _decode_file("colour", bytes(message.data))
    original, _, codec = message.format.partition(";")
    if pixels.ndim == 2:
        return pixels, original if original.startswith("bayer") else "mono8"
    order = "rgb" if "compressed rgb" in codec else "bgr"
    return pixels, f"{order}a8" if pixels.shape[2] == 4 else f"{order}8"


def _from_inverse_depth(values: np.ndarray, a: float, b: float) -> np.ndarray:
    if not (0 < a < np.inf and -np.inf < b < 1):
        raise ValueError(f"compressed depth header is corrupt: its quantisation is {a}, {b}")
    metres = np.subtract(values, b, dtype=np.float32)
    with np.errstate(all="ignore"):
        np.divide(np.float32(a), metres, out=metres)
    metres[values == 0] = np.nan
    return metres


def _decode_depth_file(data: bytes) -> np.ndarray:
    values = _decode_file("depth", data)
    if values.dtype not in (np.uint16, np.float32) or values.ndim != 2:
        raise ValueError("compressed depth is not a 16-bit image; use the compressedDepth topic")
    return values


def _decode_file(name: str, data: bytes) -> np.ndarray:
    try:
        return decode_image(data)
    except ValueError as error:
        raise ValueError(f"compressed {name} {error}") from error
