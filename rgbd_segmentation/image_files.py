"""PNG and JPEG decoding, with the checks that OpenCV leaves out.

It allocates whatever a header claims, and reports damage by printing, if at all.
"""

import struct
import zlib

import cv2
import numpy as np

from rgbd_segmentation.camera import check_image_size

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
JPEG_SIGNATURE = b"\xff\xd8"
_PNG_HEADER = struct.Struct(">12x4sII")  # first chunk's type, width, height
_JPEG_SEGMENT = struct.Struct(">BBHxHH")  # 0xFF, marker, length; in a frame header height, width
_JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_MARKERS_WITH_LENGTH = set(range(0xC0, 0xFF)) - set(range(0xD0, 0xDB))
_JPEG_MAX_SEGMENTS = 1000
_JPEG_END = b"\xff\xd9"
_CORRUPT = "image is corrupt or cut short"


def decode_image(data: bytes, flags: int = cv2.IMREAD_UNCHANGED) -> np.ndarray:
    """The pixels, as `cv2.imdecode` gives them. Raises ValueError for a damaged file."""
    if not data.startswith((PNG_SIGNATURE, JPEG_SIGNATURE)):
        raise ValueError("image is corrupt: it has no PNG or JPEG header")
    check_image_size(*(_check_png if data.startswith(PNG_SIGNATURE) else _check_jpeg)(data))
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise ValueError(_CORRUPT)
    return pixels


def _check_png(data: bytes) -> tuple[int, int]:
    """The width and height, if every chunk up to the last matches its checksum."""
    start = len(PNG_SIGNATURE)
    while start < len(data):
        body = start + 4
        end = body + 4 + int.from_bytes(data[start:body], "big")
        if zlib.crc32(data[body:end]).to_bytes(4, "big") != data[end : end + 4]:
            break
        if data.startswith(b"IEND", body) and len(data) >= _PNG_HEADER.size:
            first, width, height = _PNG_HEADER.unpack_from(data)
            if first == b"IHDR":
                return width, height
        start = end + 4
    raise ValueError(_CORRUPT)


def _check_jpeg(data: bytes) -> tuple[int, int]:
    """The width and height, if the picture's end is there too."""
    position = len(JPEG_SIGNATURE)
    for _ in range(_JPEG_MAX_SEGMENTS):
        if position + _JPEG_SEGMENT.size > len(data):
            break
        prefix, marker, length, height, width = _JPEG_SEGMENT.unpack_from(data, position)
        if prefix == marker == 0xFF:  # a fill byte
            position += 1
        elif prefix != 0xFF or marker not in _JPEG_MARKERS_WITH_LENGTH:
            break
        elif marker in _JPEG_FRAME_MARKERS and data.rfind(_JPEG_END) > position:
            return width, height
        else:
            position += 2 + length
    raise ValueError(_CORRUPT)
