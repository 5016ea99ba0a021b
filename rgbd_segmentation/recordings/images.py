"""Depth, colour and label images on disk."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from rgbd_segmentation.camera import check_image_size
from rgbd_segmentation.files.access import blaming, write_whole
from rgbd_segmentation.files.images import decode_image, decode_rgb


class NotDepthError(ValueError):
    """An image is whole, but is a picture: it has 8 bits, or several channels."""


def read_depth(path: Path, shape: tuple[int, int] | None = None) -> np.ndarray:
    """Read depth as uint16 or float32. It must have `shape` if that is given."""
    if path.suffix.lower() == ".npy":
        depth = read_array(path)
        depth = depth.squeeze() if depth.ndim > 2 else depth  # An axis for channels may be kept.
    else:
        with blaming(path):
            depth = decode_image(path.read_bytes())
    if depth.ndim != 2 or depth.itemsize == 1 or depth.dtype.kind not in "fiu":
        needed = "16-bit or floating point, with one channel"
        raise NotDepthError(f"{path}: is {_describe(depth)}; depth must be {needed}")
    with blaming(path):
        check_image_size(*depth.shape[::-1])
        check_shape(depth, shape)
        if depth.dtype.kind == "f":
            return np.array(depth, np.float32, order="C")
        if depth.dtype != np.uint16:
            if depth.max() > np.iinfo(np.uint16).max:
                raise ValueError(f"holds whole numbers up to {depth.max()}; they must fit 16 bits")
            depth = depth.clip(min=0)
    return np.array(depth, np.uint16, order="C")


def read_array(path: Path) -> np.ndarray:
    """Map a `.npy` file. Nothing is unpickled, and nothing is read before it is used."""
    try:
        return np.lib.format.open_memmap(path, "r")
    except (ValueError, EOFError) as error:
        raise ValueError(f"{path}: is not a whole .npy file of plain numbers") from error


def read_color(path: Path, shape: tuple[int, int] | None = None) -> np.ndarray:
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


def check_shape(image: np.ndarray, shape: tuple[int, int] | None) -> None:
    """Raise ValueError unless an image has the camera's height and width, if those are known."""
    height, width = image.shape[:2]
    if shape and (height, width) != shape:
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
    check_shape(image, shape)
    return image


def _describe(image: np.ndarray) -> str:
    if image.ndim not in (2, 3):
        return f"an array of shape {image.shape}"
    channels = "" if image.ndim == 2 else f" with {image.shape[2]} channels"
    return f"{8 * image.itemsize}-bit{channels}"
