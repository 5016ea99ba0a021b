"""Depth and colour arrays from sensor_msgs Image and CompressedImage."""

import cv2
import numpy as np

from rgbd_segmentation.camera import check_image_size
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.compressed import decompress_color, decompress_depth

_DEPTH_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4", "64FC1": "f8"}

# Channels, and the conversion to RGB. OpenCV names a Bayer pattern by its second row.
_COLOR_LAYOUTS = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
}
# The type of a value, then as above.
COLOR_ENCODINGS = {
    f"{name}{8 * size}": (f"u{size}", *layout)
    for name, layout in _COLOR_LAYOUTS.items()
    for size in (1, 2)
} | {
    "8UC1": ("u1", 1, cv2.COLOR_GRAY2RGB),
    "8UC3": ("u1", 3, cv2.COLOR_BGR2RGB),
    "uyvy": ("u1", 2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422": ("u1", 2, cv2.COLOR_YUV2RGB_UYVY),
    "yuyv": ("u1", 2, cv2.COLOR_YUV2RGB_YUY2),
    "yuv422_yuy2": ("u1", 2, cv2.COLOR_YUV2RGB_YUY2),
}


def decode_depth(message: Message) -> np.ndarray:
    """HxW depth, uint16 or floating point in metres. It may share the message's memory."""
    if hasattr(message, "format"):
        return decompress_depth(message)
    if message.encoding not in _DEPTH_TYPES:
        raise ValueError(
            f"depth encoding is {message.encoding!r}; it must be one of {', '.join(_DEPTH_TYPES)}"
        )
    return _pixels("depth", message, _DEPTH_TYPES[message.encoding], channels=1)[..., 0]


def decode_color(message: Message) -> np.ndarray:
    """HxWx3 uint8 RGB. It may share the message's memory."""
    if hasattr(message, "format"):
        return _to_rgb(*decompress_color(message))
    dtype, channels, _ = _color_encoding(message.encoding)
    return _to_rgb(_pixels("colour", message, dtype, channels), message.encoding)


def decode_mask(message: Message) -> np.ndarray:
    """HxW bool: where an 8-bit grey image is above 0."""
    if message.encoding not in ("mono8", "8UC1"):
        raise ValueError(f"mask encoding is {message.encoding!r}; it must be mono8 or 8UC1")
    return _pixels("mask", message, "u1", channels=1)[..., 0] > 0


def _color_encoding(encoding: str) -> tuple[str, int, int | None]:
    if encoding not in COLOR_ENCODINGS:
        raise ValueError(
            f"colour encoding is {encoding!r}; it must be RGB, BGR, mono, YUV 4:2:2 or Bayer, "
            "such as rgb8"
        )
    return COLOR_ENCODINGS[encoding]


def _to_rgb(pixels: np.ndarray, encoding: str) -> np.ndarray:
    _, channels, conversion = _color_encoding(encoding)
    if channels == 2 and pixels.shape[1] % 2:
        raise ValueError(f"colour width is {pixels.shape[1]}; {encoding} needs an even one")
    if pixels.dtype == np.uint16:
        pixels = np.right_shift(pixels, 8, out=np.empty(pixels.shape, np.uint8), casting="unsafe")
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def _pixels(name: str, message: Message, code: str, channels: int) -> np.ndarray:
    """The image as HxWxC in this machine's byte order, without its row padding."""
    width, height, step = message.width, message.height, message.step
    check_image_size(width, height)
    dtype = np.dtype((">" if message.is_bigendian else "<") + code)
    row_bytes = width * channels * dtype.itemsize
    if step < row_bytes:
        raise ValueError(
            f"{name} step is {step}; {width} pixels of {message.encoding} need {row_bytes} bytes"
        )
    if len(message.data) != step * height:
        raise ValueError(
            f"{name} data has {len(message.data)} bytes; "
            f"{height} rows with step {step} need {step * height}"
        )
    strides = step, channels * dtype.itemsize, dtype.itemsize
    pixels = np.ndarray((height, width, channels), dtype, message.data, 0, strides)
    return np.ascontiguousarray(pixels, code)
