"""image_transport's `compressed` and `compressedDepth` formats."""

import struct

import cv2
import numpy as np

from rgbd_segmentation.camera import check_image_size
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.rvl import decode_rvl

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_HEADER = struct.Struct(">12x4sII")  # first chunk's type, width, height
_JPEG_SIGNATURE = b"\xff\xd8"
_JPEG_SEGMENT = struct.Struct(">BBHxHH")  # 0xFF, marker, length; in a frame header height, width
_JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_MARKERS_WITH_LENGTH = set(range(0xC0, 0xFF)) - set(range(0xD0, 0xDB))
_JPEG_MAX_SEGMENTS = 1000
_DEPTH_HEADER = struct.Struct("<4xff")  # a and b of: metres = a / (value - b)


def decompress_depth(message: Message) -> np.ndarray:
    """HxW depth: uint16, or float32 metres with NaN for none."""
    data = bytes(message.data)
    if data.startswith(_JPEG_SIGNATURE):
        raise ValueError(
            "depth is JPEG, which keeps 8 bits and blurs edges; use the compressedDepth topic"
        )
    if data.startswith(_PNG_SIGNATURE):  # The `compressed` transport has no header.
        return _decode_depth_png(data)
    if len(data) <= _DEPTH_HEADER.size:
        raise ValueError(f"compressed depth has {len(data)} bytes, which is too few for an image")
    encoding, _, codec = message.format.partition(";")
    payload = data[_DEPTH_HEADER.size :]
    values = decode_rvl(payload) if "rvl" in codec else _decode_depth_png(payload)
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
    with np.errstate(all="ignore"):
        metres = np.float32(a) / (values - np.float32(b))
    metres[values == 0] = np.nan
    return metres


def _decode_depth_png(data: bytes) -> np.ndarray:
    values = _decode_file("depth", data)
    if values.dtype != np.uint16 or values.ndim != 2:
        raise ValueError("compressed depth is not a 16-bit grey PNG; use the compressedDepth topic")
    return values


def _decode_file(name: str, data: bytes) -> np.ndarray:
    # OpenCV allocates whatever a header claims, so the header is read first.
    size = _png_size(data) or _jpeg_size(data)
    if size is None:
        raise ValueError(f"compressed {name} has no PNG or JPEG header")
    check_image_size(*size)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError(f"compressed {name} is corrupt or cut short")
    return pixels


def _png_size(data: bytes) -> tuple[int, int] | None:
    if not data.startswith(_PNG_SIGNATURE) or len(data) < _PNG_HEADER.size:
        return None
    chunk, width, height = _PNG_HEADER.unpack_from(data)
    return (width, height) if chunk == b"IHDR" else None


def _jpeg_size(data: bytes) -> tuple[int, int] | None:
    if not data.startswith(_JPEG_SIGNATURE):
        return None
    position = len(_JPEG_SIGNATURE)
    for _ in range(_JPEG_MAX_SEGMENTS):
        if position + _JPEG_SEGMENT.size > len(data):
            break
        prefix, marker, length, height, width = _JPEG_SEGMENT.unpack_from(data, position)
        if prefix == marker == 0xFF:  # a fill byte
            position += 1
        elif prefix != 0xFF or marker not in _JPEG_MARKERS_WITH_LENGTH:
            break
        elif marker in _JPEG_FRAME_MARKERS:
            return width, height
        else:
            position += 2 + length
    return None
