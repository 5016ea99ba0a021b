"""The overlays as an MP4 video."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from rgbd_segmentation.files.access import partial_path

_CODEC = "mp4v"  # the one that every build of OpenCV can write


@contextmanager
def video(path: Path, size: tuple[int, int], rate: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that adds an RGB picture. After an error, the video holds those so far."""
    partial = partial_path(path)
    # Absolute, since FFmpeg reads what precedes a colon as a protocol.
    writer = cv2.VideoWriter(str(partial.resolve()), cv2.VideoWriter.fourcc(*_CODEC), rate, size)
    if not writer.isOpened():
        raise OSError(errno.EIO, "OpenCV cannot write this video", str(path))

    def add(picture: np.ndarray) -> None:
        height, width = picture.shape[:2]
        if (width, height) != size:  # The camera has changed.
            picture = cv2.resize(picture, size)
        writer.write(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))

    try:
        yield add
    finally:
        writer.release()
        # OpenCV keeps write errors to itself, but an MP4 opens only if its index, at the end, fit.
        if cv2.VideoCapture(str(partial.resolve())).isOpened():
            partial.replace(path)
        else:
            partial.unlink(missing_ok=True)
    if not path.exists():
        raise OSError(errno.EIO, "could not be written; is the disk full?", str(path))
