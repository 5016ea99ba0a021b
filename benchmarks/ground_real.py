"""False marks on real stereo floors."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation import Camera, Segmenter
from rgbd_segmentation.recordings.folder import FrameFolder

_RANGE = 2.5  # metres; Nav2 marks no further
_DRIVABLE, _BOTTLE = 1, 2


class LabScore(NamedTuple):
    frames: int
    marking: int  # with an obstacle well inside the floor's label
    lost: int  # with no ground


class CorridorScore(NamedTuple):
    on_floor: int  # obstacle points
    well_inside: int  # of those, the ones more than 10 pixels from the floor's border
    on_bottle: int


def score_lab(path: Path) -> LabScore:
    folder, marking, lost = FrameFolder(path), 0, 0
    segmenter = Segmenter(folder.camera, camera_height=0.63)
    for frame in folder:
        result = segmenter.process(frame.depth)
        floor = np.isin(result.plane_labels, [p.id for p in result.planes if p.kind == "floor"])
        marking += _eroded(floor)[_pixels(_near(result.obstacles), folder.camera)].any()
        lost += len(result.ground) == 0
    return LabScore(len(folder), int(marking), lost)


def score_corridor(path: Path) -> CorridorScore:
    """The one frame is given twice, so that its specks count as lasting."""
    folder, labels = FrameFolder(path), cv2.imread(str(path / "floor" / "0000.png"), 0)
    segmenter = Segmenter(folder.camera, camera_height=0.51)
    for _ in range(2):
        obstacles = segmenter.process(folder[0].depth).obstacles
    near, floor = _pixels(_near(obstacles), folder.camera), labels == _DRIVABLE
    on_bottle = labels[_pixels(obstacles, folder.camera)] == _BOTTLE
    return CorridorScore(
        *(int(hits.sum()) for hits in (floor[near], _eroded(floor)[near], on_bottle))
    )


def _near(points: np.ndarray) -> np.ndarray:
    return points[points[:, 2] < _RANGE]


def _eroded(mask: np.ndarray) -> np.ndarray:
    return cv2.erode(mask.view(np.uint8), np.ones((21, 21), np.uint8)) > 0


def _pixels(points: np.ndarray, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    columns, rows = np.rint(camera.pixels_at(points[:, :2] / points[:, 2:])).astype(int).T
    return rows.clip(0, camera.height - 1), columns.clip(0, camera.width - 1)
