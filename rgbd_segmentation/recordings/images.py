"""Depth, colour and label images on disk."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from rgbd_segmentation.files.access import blaming, write_whole
from rgbd_segmentation.files.images import decode_image, decode_rgb


def read_depth(path: Path, shape: tuple[int, int] | None = None) -> np.ndarray:
    """Read a 16-bit depth image, which must have `shape` if that is given."""
    with blaming(path):
        depth = _read(path, decode_image, shape)
        if depth.dtype != np.uint16 or depth.ndim != 2:
            raise ValueError(f"is {_describe(depth)}; depth must be 16-bit with one channel")
    return depth


def read_color(path: Path, shape: tuple[int, int]) -> np.ndarray:
    """Read a picture as RGB."""
    with blaming(path):
        return _read(path, decode_rgb, shape)


def read_labels(path: Path, shape: tuple[int, int]) -> np.ndarray:
    """Read an 8-bit or 16-bit label image as uint16."""
    with blaming(path):
        labels = _read(path, decode_image, shape)
        if labels.ndim != 2:
            raise ValueError(f"is {_describe(labels)}; labels must be grey, with one channel")
    return labels.astype(np.uint16, copy=False)


def check_shape(image: np.ndarray, shape: tuple[int, int]) -> None:
    """Raise ValueError unless an image has the camera's height and width."""
    height, width = image.shape[:2]
    if (height, width) != shape:
        raise ValueError(f"is {width}x{height}; the camera's images are {shape[1]}x{shape[0]}")


def encode(image: np.ndarray, suffix: str, *options: int) -> bytes:
    """Encode a grey or RGB image in the format of a file suffix, with OpenCV's options."""
    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(suffix, image, options)[1].tobytes()


def write_image(path: Path, image: np.ndarray) -> None:
    """Write a grey or RGB image."""
    write_whole(path, encode(image, path.suffix))


def _read(
    path: Path, decode: Callable[[bytes], np.ndarray], shape: tuple[int, int] | None
) -> np.ndarray:
    image = decode(path.read_bytes())
    if shape is not None:
        check_shape(image, shape)
    return image


def _describe(image: np.ndarray) -> str:
    channels = "" if image.ndim == 2 else f" with {image.shape[2]} channels"
    return f"{8 * image.itemsize}-bit{channels}"
