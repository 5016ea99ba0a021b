"""What every kind of recording offers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rgbd_segmentation.camera import Camera


@dataclass(frozen=True)
class RecordedFrame:
    """One depth image and what was recorded with it. Whatever is absent is None."""

    name: str
    camera: Camera
    depth: np.ndarray  # HxW, uint16 in the camera's unit or float32 metres
    color: np.ndarray | None = None  # HxWx3 uint8 RGB, registered to depth
    planes: np.ndarray | None = None  # HxW uint16 true labels
    objects: np.ndarray | None = None  # HxW uint16 true labels
    labelled: np.ndarray | None = None  # HxW bool: where the true labels are complete
    stamp: float | None = None  # seconds
    pose: np.ndarray | None = None  # 4x4, camera to world
    up: np.ndarray | None = None  # against gravity, in the optical frame
    epoch: int = 0  # changes where time jumps, so that nothing carries over


class Recording(Protocol):
    """Frames in order, read one at a time. A bag's length counts its depth images."""

    camera: Camera  # of the first frame
    truths: set[str]  # which of planes, objects and poses it has

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[RecordedFrame]: ...
