"""What every kind of recording offers."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Set
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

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
    camera_height: float | None = None  # metres above the floor
    is_world_upright: bool = False  # whether the pose's world is known to have z up


class Parts(NamedTuple):
    """What to read beside depth. Decoding costs more than segmenting."""

    color_stride: int = 1  # colour for one frame in this many, from the first; 0 for none
    truth: bool = True  # true labels
    skips_bad_truth: bool = False  # Unreadable labels and poses then get a note, not an error.

    def has_color(self, index: int) -> bool:
        """Whether the frame of this number gets its colour."""
        return self.color_stride > 0 and index % self.color_stride == 0


EVERYTHING = Parts()
_log = logging.getLogger(__name__)


def refuse_color(problem: object, needs_color: bool) -> None:
    """Report colour that is there but cannot be used: by an error if it is needed, or by a note."""
    if needs_color:
        raise ValueError(f"{problem}; gmm needs colour, or --no-color to run from depth alone")
    _log.warning("%s; colour is not used", problem)


class Recording(ABC):
    """Frames in order, read one at a time. A bag's length counts its depth images."""

    path: Path
    camera: Camera  # of the first frame
    truths: Set[str] = frozenset()  # which of planes, objects and poses it has

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def frames(self, parts: Parts) -> Iterator[RecordedFrame]:
        """The frames, with at least these parts where they were recorded."""

    def __iter__(self) -> Iterator[RecordedFrame]:
        return self.frames(EVERYTHING)
