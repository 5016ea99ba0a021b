"""Image decoding that refuses damaged and oversized files.

OpenCV alone allocates whatever a header claims, and reports damage by printing, if at all.
It and Pillow both return a picture for a JPEG that libjpeg knows to be corrupt.
"""

import re
import struct
import zlib

import cv2
import numpy as np
import simplejpeg

from rgbd_segmentation.camera import check_image_size

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
JPEG_SIGNATURE = b"\xff\xd8"
TIFF_SIGNATURES = b"II*\0", b"MM\0*"
_TIFF_WIDTH, _TIFF_HEIGHT, _TIFF_SHORT = 256, 257, 3  # two tags, and a type
_NETPBM_HEADER = re.compile(rb"P[2356](?:\s|#.*\n)+(\d{1,9})(?:\s|#.*\n)+(\d{1,9})\s")
_PNG_HEADER = struct.Struct(">12x4sII")  # first chunk's type, width, height
_CORRUPT = "image is corrupt or cut short"


def decode_image(data: bytes) -> np.ndarray:
    """The pixels as stored: HxW grey, or BGR with any alpha. Raises ValueError for damage."""
    if not data.startswith(JPEG_SIGNATURE):
        return _decode_lossless(data, cv2.IMREAD_UNCHANGED)
    if _check_jpeg(data) == "Gray":
        return _decode_jpeg(data, "GRAY")[..., 0]
    return _decode_jpeg(data, "BGR")


def decode_rgb(data: bytes) -> np.ndarray:
    """Any picture as HxWx3 uint8 RGB. Raises ValueError for damage."""
    if data.startswith(JPEG_SIGNATURE):
        _check_jpeg(data)
        return _decode_jpeg(data, "RGB")
    bgr = _decode_lossless(data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)


def _decode_lossless(data: bytes, flags: int) -> np.ndarray:
    check_image_size(*_size(data))
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error as error:
        raise ValueError(_CORRUPT) from error
    if pixels is None:
        raise ValueError(_CORRUPT)
    return pixels


def _size(data: bytes) -> tuple[int, int]:
    """The width and height that the header claims."""
    if data.startswith(PNG_SIGNATURE):
        return _png_size(data)
    if data.startswith(TIFF_SIGNATURES):
        return _tiff_size(data)
    if header := _NETPBM_HEADER.match(data):
        return int(header[1]), int(header[2])
    raise ValueError("image is corrupt: it has no PNG, JPEG, TIFF, PGM or PPM header")


def _tiff_size(data: bytes) -> tuple[int, int]:
    order, values = "<" if data.startswith(b"II") else ">", {}
    try:
        (directory,) = struct.unpack_from(f"{order}4xI", data)
        (count,) = struct.unpack_from(f"{order}H", data, directory)
        entries = data[directory + 2 :][: 12 * count]
        for tag, kind, value in struct.iter_unpack(f"{order}HH4x4s", entries):
            (values[tag],) = struct.unpack_from(order + "IH"[kind == _TIFF_SHORT], value)
        return values[_TIFF_WIDTH], values[_TIFF_HEIGHT]
    except (struct.error, KeyError) as error:
        raise ValueError(_CORRUPT) from error


def _png_size(data: bytes) -> tuple[int, int]:
    """The width and height, if every chunk up to the last matches its checksum."""
    start, view = len(PNG_SIGNATURE), memoryview(data)
    while start < len(data):
        body = start + 4
        end = body + 4 + int.from_bytes(data[start:body], "big")
        if zlib.crc32(view[body:end]).to_bytes(4, "big") != data[end : end + 4]:
            break
        if data.startswith(b"IEND", body) and len(data) >= _PNG_HEADER.size:
            first, width, height = _PNG_HEADER.unpack_from(data)
            if first == b"IHDR":
                return width, height
        start = end + 4
    raise ValueError(_CORRUPT)


def _check_jpeg(data: bytes) -> str:
    """The colour space that it is stored in, if its size is supported."""
    try:
        height, width, stored, _ = simplejpeg.decode_jpeg_header(data)
    except ValueError as error:
        raise ValueError(_CORRUPT) from error
    check_image_size(width, height)
    return stored


def _decode_jpeg(data: bytes, colorspace: str) -> np.ndarray:
    try:
        return simplejpeg.decode_jpeg(data, colorspace, strict=True)
    except ValueError as error:
        raise ValueError(f"{_CORRUPT} ({error})") from error
