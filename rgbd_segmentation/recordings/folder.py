"""Folders of depth images, with the colour, labels, stamps and poses that belong to them."""

import logging
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from pathlib import Path

import numpy as np

from rgbd_segmentation.files.access import entry, write_whole
from rgbd_segmentation.recordings.calibration import Calibration, write_camera
from rgbd_segmentation.recordings.images import read_color, read_depth, read_labels, write_image
from rgbd_segmentation.recordings.layout import TRUTHS, Layout
from rgbd_segmentation.recordings.names import Key
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.recordings.recording import (
    EVERYTHING,
    Parts,
    RecordedFrame,
    Recording,
    refuse_color,
)
from rgbd_segmentation.recordings.tables import (
    POSE_COLUMNS,
    Row,
    as_pose,
    format_pose,
    parse_numbers,
    read_rows,
)

_log = logging.getLogger(__name__)


class FrameFolder(Recording):
    """A folder's frames, in the natural order of their names. Images are read on each access.

    Files are paired by name, so that a missing one cannot shift the others.
    """

    def __init__(self, path: Path | str, options: InputOptions | None = None) -> None:
        self.path, options = Path(path), options or InputOptions()
        self._layout = layout = Layout(self.path, options.depth_files)
        self._keys = list(layout.depths)
        first = layout.depths[self._keys[0]]
        self._calibration = Calibration(self.path, read_depth(first), options)
        self.camera = self._calibration.camera_of(first.stem)
        self._files = {kind: layout.truth(kind) for kind in TRUTHS}
        self._files["color"] = self._find_colors(options) if options.with_color else {}
        self._report_gaps(options.needs_color)
        self._stamps = self._rows("stamps.txt", lambda line: parse_numbers(line, "seconds")[0])
        self._poses = self._rows(
            "poses.txt", lambda line: as_pose(parse_numbers(line, POSE_COLUMNS))
        )
        found = self._files | {"poses": self._poses}
        self.truths = {
            kind for kind in ("planes", "objects", "poses") if found[kind].keys() & self._keys
        }
        self._has_noted_bad_truth = False

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: int) -> RecordedFrame:
        return self._frame(index, EVERYTHING)

    def frames(self, parts: Parts) -> Iterator[RecordedFrame]:
        """The frames, with these parts."""
        return (self._frame(index, parts) for index in range(len(self)))

    def _frame(self, index: int, parts: Parts) -> RecordedFrame:
        key = self._keys[index]
        depth_file = self._layout.depths[key]
        planes, objects, labelled = self._truth(key, parts)
        return RecordedFrame(
            name=depth_file.stem,
            camera=self._calibration.camera_of(depth_file.stem),
            depth=self._calibration.scaled(read_depth(depth_file, self.camera.shape)),
            color=self._image("color", key, read_color) if parts.has_color(index) else None,
            planes=planes,
            objects=objects,
            labelled=None if labelled is None else labelled > 0,
            stamp=self._stamps.get(key),
            pose=self._poses.get(key),
        )

    def _truth(self, key: Key, parts: Parts) -> list[np.ndarray | None]:
        try:
            return [self._image(kind, key, read_labels) if parts.truth else None for kind in TRUTHS]
        except (ValueError, OSError) as error:
            if not parts.skips_bad_truth:
                raise
            if not self._has_noted_bad_truth:
                _log.warning("%s; frames with unreadable ground truth are shown without", error)
            self._has_noted_bad_truth = True
            return [None] * len(TRUTHS)

    def _find_colors(self, options: InputOptions) -> dict[Key, Path]:
        try:
            return self._layout.colors(self.camera.shape, options.color_files)
        except ValueError as error:
            refuse_color(error, options.needs_color)
            return {}

    def _report_gaps(self, needs_color: bool) -> None:
        for kind, files in self._files.items():
            lacking = [file.name for key, file in self._layout.depths.items() if key not in files]
            if not (lacking and files):
                continue
            folder = next(iter(files.values())).parent
            if kind == "color" and needs_color:
                refuse_color(f"{folder / lacking[0]}: is missing", needs_color)
            share = f"{len(lacking)} of {len(self)} frames"
            _log.warning("%s: has no image for %s, such as %s", folder, share, lacking[0])

    def _image(self, kind: str, key: Key, read: Callable[..., np.ndarray]) -> np.ndarray | None:
        file = self._files[kind].get(key)
        return None if file is None else read(file, self.camera.shape)

    def _rows(self, name: str, parse: Callable[[str], Row]) -> dict[Key, Row]:
        """Give each line its frame, also where frames were deleted and their lines were not."""
        path = entry(self.path, name)
        if not path.exists():
            return {}
        rows, seen = read_rows(path, parse), self._layout.all_keys()
        for keys in (self._keys, seen, _without_gaps(seen, len(rows))):
            if len(keys) == len(rows):
                return dict(zip(keys, rows, strict=True))
        raise ValueError(f"{path}: has {len(rows)} lines for {len(self)} frames; it needs one each")


def write_frame_folder(path: Path | str, frames: Iterable[RecordedFrame]) -> None:
    """Write frames of one camera into a folder that has none yet. Depth must be uint16.

    Stamps and poses are written only if every frame has one.
    """
    path = Path(path)
    (path / "depth").mkdir(parents=True)
    tables: dict[str, list[str]] = {"stamps.txt": [], "poses.txt": []}
    camera, count = None, 0
    for frame in frames:
        count += 1
        if frame.depth.dtype != np.uint16:
            raise ValueError(f"depth is {frame.depth.dtype}; a frame folder needs uint16")
        if camera is None:
            write_camera(path, camera := frame.camera)
        elif frame.camera != camera:
            raise ValueError(f"the camera changes at frame {frame.name}; a frame folder has one")
        for kind in ("depth", "color", *TRUTHS):
            if (image := getattr(frame, kind)) is not None:
                (path / kind).mkdir(exist_ok=True)
                stored = image if kind == "color" else image.astype(np.uint16)
                write_image(path / kind / f"{frame.name}.png", stored)
        if frame.stamp is not None:
            tables["stamps.txt"].append(f"{frame.stamp:.6f}\n")
        if frame.pose is not None:
            tables["poses.txt"].append(f"{format_pose(frame.pose)}\n")
    for name, lines in tables.items():
        if 0 < len(lines) < count:
            _log.warning("%s: is left out, since some frames have no line for it", path / name)
        elif lines:
            write_whole(path / name, "".join(lines).encode())


def _without_gaps(keys: list[Key], count: int) -> list[Key]:
    """`count` consecutively numbered keys, if they start and end as `keys` do."""
    if not any(isinstance(part, Decimal) for part in keys[0]):
        return keys
    *prefix, first, suffix = keys[0]
    filled = [(*prefix, Decimal(first) + step, suffix) for step in range(count)]
    return filled if filled[-1:] == keys[-1:] and set(keys) <= set(filled) else keys
