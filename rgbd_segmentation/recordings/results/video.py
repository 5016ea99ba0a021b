"""The overlays as an MP4 video."""

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from rgbd_segmentation.files.access import partial_path
from rgbd_segmentation.recordings.results.links import plain_link

_CODEC = "mp4v"  # the one that every build of OpenCV can write
_SIGNATURE = b"\0\0\0\x10freergbd-seg"  # an MP4 box of 16 bytes, of the type that players skip


@contextmanager
def video(path: Path, size: tuple[int, int], rate: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that adds an RGB picture. After an error, the video holds those so far."""
    partial = partial_path(path)

    def add(picture: np.ndarray) -> None:
        height, width = picture.shape[:2]
        if (width, height) != size:  # The camera has changed.
            picture = cv2.resize(picture, size)
        writer.write(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))

    with plain_link(partial) as link:
        partial.touch()
        writer = cv2.VideoWriter(link, cv2.VideoWriter.fourcc(*_CODEC), rate, size)
        try:
            if not writer.isOpened():
                raise OSError(errno.EIO, "OpenCV cannot write this video", str(path))
            yield add
        finally:
            writer.release()
            # OpenCV keeps write errors to itself, but an MP4 opens only if its index, at the
            # end, fit.
            if cv2.VideoCapture(link).isOpened() and _sign(partial):
                partial.replace(path)
            partial.unlink(missing_ok=True)
    if not path.exists():
        raise OSError(errno.EIO, "could not be written; is the disk full?", str(path))


def is_our_video(path: Path) -> bool:
    """Whether `video` wrote this file, and no other program has saved it since."""
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - len(_SIGNATURE), 0))
        return file.read() == _SIGNATURE


def _sign(path: Path) -> bool:
    try:
        with path.open("ab") as file:
            file.write(_SIGNATURE)
    except OSError:
        return False
    return True
