"""The TUM RGB-D layout: `depth.txt`, `rgb.txt` and `groundtruth.txt`, joined by stamp."""

import bisect
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Generic

import numpy as np

from rgbd_segmentation.files.access import blaming, entry
from rgbd_segmentation.recordings.calibration import Calibration
from rgbd_segmentation.recordings.images import read_color, read_depth
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.recordings.recording import Parts, RecordedFrame, Recording, refuse_color
from rgbd_segmentation.recordings.tables import POSE_COLUMNS, Row, as_pose, parse_numbers, read_rows

DEPTH_LIST = "depth.txt"
_DEPTH_SCALE = 1 / 5000  # part of the layout, whatever the sensor
# Seconds. The layout's own tools allow this much; a missing image's neighbours are farther.
_MAX_STAMP_OFFSET = 0.02
_log = logging.getLogger(__name__)


class TumSequence(Recording):
    """Each listed depth image, with the colour image and the pose nearest in time."""

    def __init__(self, path: Path, options: InputOptions) -> None:
        self.path, depth_list = path, entry(path, DEPTH_LIST)
        self._depths = sorted(set(read_rows(depth_list, _stamp_and_name)))
        if not self._depths:
            raise ValueError(f"{depth_list}: lists no images")
        if len({Path(name).stem for _, name in self._depths}) < len(self._depths):
            raise ValueError(f"{depth_list}: lists two images of the same name")
        self._colors = _Timeline(entry(path, "rgb.txt"), _stamp_and_name)
        self._poses = _Timeline(entry(path, "groundtruth.txt"), _stamp_and_pose)
        self.truths = {"poses"} if self._poses.stamps else set()
        self._with_color = options.with_color and bool(self._colors.stamps)
        if self._with_color and options.needs_color:
            self._keep_frames_with_color()
        _, first_name = self._depths[0]
        first = read_depth(path / first_name)
        self._calibration = Calibration(path, first, options, {"depth_scale": _DEPTH_SCALE})
        self.camera = self._calibration.camera
        if options.with_color and not self._colors.stamps and entry(path, "rgb").is_dir():
            refuse_color(f"{self._colors.path}: does not list the images", options.needs_color)

    def __len__(self) -> int:
        return len(self._depths)

    def frames(self, parts: Parts) -> Iterator[RecordedFrame]:
        """The frames, with these parts."""
        for index, (stamp, name) in enumerate(self._depths):
            color = (
                self._colors.near(stamp) if self._with_color and parts.has_color(index) else None
            )
            yield RecordedFrame(
                name=Path(name).stem,
                camera=self.camera,
                depth=self._calibration.scaled(read_depth(self.path / name, self.camera.shape)),
                color=None if color is None else read_color(self.path / color, self.camera.shape),
                stamp=stamp,
                pose=self._pose(stamp, is_needed=parts.truth and not parts.skips_bad_truth),
            )

    def _pose(self, stamp: float, *, is_needed: bool) -> np.ndarray | None:
        """Trackers write zeros where they lost the camera. Only a score needs every pose."""
        if (numbers := self._poses.near(stamp)) is None or not (is_needed or any(numbers[3:])):
            return None
        with blaming(f"{self._poses.path}, near {stamp}"):
            return as_pose(numbers)

    def _keep_frames_with_color(self) -> None:
        paired = [(stamp, name) for stamp, name in self._depths if self._colors.near(stamp)]
        if not paired:
            refuse_color(f"{self._colors.path}: lists no colour for any frame", needs_color=True)
        if skipped := len(self._depths) - len(paired):
            _log.warning("%s: skipping %d depth images that have no colour", self.path, skipped)
        self._depths = paired


class _Timeline(Generic[Row]):
    """The rows of an optional file, by stamp."""

    def __init__(self, path: Path, parse: Callable[[str], tuple[float, Row]]) -> None:
        self.path = path
        self._rows = dict(read_rows(path, parse)) if path.exists() else {}
        self.stamps = sorted(self._rows)

    def near(self, stamp: float) -> Row | None:
        after = bisect.bisect(self.stamps, stamp)
        around = self.stamps[max(after - 1, 0) : after + 1]
        close = [other for other in around if abs(other - stamp) <= _MAX_STAMP_OFFSET]
        return self._rows[min(close, key=lambda other: abs(other - stamp))] if close else None


def _stamp_and_name(line: str) -> tuple[float, str]:
    stamp, *name = line.split(maxsplit=1)
    if not name:
        raise ValueError(f"{line[:80]!r} must be a stamp, a space and a file name")
    return parse_numbers(stamp, "seconds")[0], name[0].replace("\\", "/")


def _stamp_and_pose(line: str) -> tuple[float, list[float]]:
    stamp, *pose = parse_numbers(line, f"seconds {POSE_COLUMNS}")
    return stamp, pose
