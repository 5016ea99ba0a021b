"""Frame folders: `camera.json`, `depth/NAME.png`, and other files of the same NAME."""

import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from pathlib import Path

import numpy as np

from rgbd_segmentation.files.access import entry, write_whole
from rgbd_segmentation.recordings.calibration import find_camera, write_camera
from rgbd_segmentation.recordings.images import read_color, read_depth, read_labels, write_image
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.recordings.recording import EVERYTHING, Parts, RecordedFrame, Recording
from rgbd_segmentation.recordings.tables import (
    POSE_COLUMNS,
    Row,
    as_pose,
    format_pose,
    parse_numbers,
    read_rows,
)

Key = tuple[str | Decimal, ...]

_SUFFIXES = {
    "depth": (".png",),
    "color": (".png", ".jpg", ".jpeg"),
    "planes": (".png",),
    "objects": (".png",),
    "labelled": (".png",),
}
_log = logging.getLogger(__name__)


class FrameFolder(Recording):
    """A folder's frames, in the natural order of their names. Images are read on each access.

    Files are paired by name, so that a missing one cannot shift the others.
    """

    def __init__(self, path: Path | str, options: InputOptions | None = None) -> None:
        self.path, options = Path(path), options or InputOptions()
        self._folders = {kind: entry(self.path, kind) for kind in _SUFFIXES}
        self._files = {kind: _index(self._folders[kind], _SUFFIXES[kind]) for kind in _SUFFIXES}
        self._keys = sorted(self._files["depth"])
        if not self._keys:
            raise ValueError(f"{self._folders['depth']}: holds no PNG images")
        self._report_gaps(options.needs_color)
        first = read_depth(self._folders["depth"] / self._files["depth"][self._keys[0]])
        self.camera = find_camera(self.path, first.shape, options)
        self._stamps = self._rows("stamps.txt", lambda line: parse_numbers(line, "seconds")[0])
        self._poses = self._rows(
            "poses.txt", lambda line: as_pose(parse_numbers(line, POSE_COLUMNS))
        )
        found = self._files | {"poses": self._poses}
        self.truths = {
            kind for kind in ("planes", "objects", "poses") if found[kind].keys() & self._keys
        }

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: int) -> RecordedFrame:
        return self._frame(index, EVERYTHING)

    def frames(self, parts: Parts) -> Iterator[RecordedFrame]:
        """The frames, with these parts."""
        return (self._frame(index, parts) for index in range(len(self)))

    def _frame(self, index: int, parts: Parts) -> RecordedFrame:
        key = self._keys[index]
        depth_file = self._folders["depth"] / self._files["depth"][key]
        planes, objects, labelled = (
            self._image(kind, key, read_labels) if parts.truth else None
            for kind in ("planes", "objects", "labelled")
        )
        return RecordedFrame(
            name=depth_file.stem,
            camera=self.camera,
            depth=read_depth(depth_file, self.camera.shape),
            color=self._image("color", key, read_color) if parts.has_color(index) else None,
            planes=planes,
            objects=objects,
            labelled=None if labelled is None else labelled > 0,
            stamp=self._stamps.get(key),
            pose=self._poses.get(key),
        )

    def _report_gaps(self, needs_color: bool) -> None:
        if needs_color and not self._files["color"]:
            raise ValueError(
                f"{self.path}: has no images in color/; gmm needs colour, and planar does not"
            )
        for kind, files in self._files.items():
            lacking = [name for key, name in self._files["depth"].items() if key not in files]
            if not (lacking and files):
                continue
            folder = self._folders[kind]
            if kind == "color" and needs_color:
                raise ValueError(f"{folder / lacking[0]}: is missing; gmm needs colour")
            share = f"{len(lacking)} of {len(self)} frames"
            _log.warning("%s: has no image for %s, such as %s", folder, share, lacking[0])

    def _image(self, kind: str, key: Key, read: Callable[..., np.ndarray]) -> np.ndarray | None:
        name = self._files[kind].get(key)
        return None if name is None else read(self._folders[kind] / name, self.camera.shape)

    def _rows(self, name: str, parse: Callable[[str], Row]) -> dict[Key, Row]:
        """Give each line its frame, also where frames were deleted and their lines were not."""
        path = entry(self.path, name)
        if not path.exists():
            return {}
        rows = read_rows(path, parse)
        seen = sorted({key for files in self._files.values() for key in files})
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
        for kind in _SUFFIXES:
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


def _index(folder: Path, suffixes: tuple[str, ...]) -> dict[Key, str]:
    """The names of a folder's images, by frame."""
    names: dict[Key, str] = {}
    for file in sorted(folder.iterdir()) if folder.is_dir() else []:
        if file.suffix.lower() in suffixes and not file.name.startswith(".") and not file.is_dir():
            other = names.setdefault(_key(file.stem), file.name)
            if other != file.name:
                raise ValueError(f"{file}: is the same frame as {other}; remove one of them")
    numbered = {key: name for key, name in names.items() if _is_plain_number(key)}
    if not len(names) / 2 < len(numbered) < len(names):
        return names
    strays = [name for key, name in names.items() if key not in numbered]
    _log.warning("%s: frames are numbered, so ignoring %s", folder, ", ".join(strays))
    return numbered


def _key(name: str) -> Key:
    """Text and numbers in turn, so that 2 sorts before 10 and pairs with 0002."""
    parts = re.split(r"(\d+(?:\.\d+)?)", unicodedata.normalize("NFC", name).casefold())
    return tuple(Decimal(part) if index % 2 else part for index, part in enumerate(parts))


def _is_plain_number(key: Key) -> bool:
    texts = key[::2]
    return texts == ("", "")


def _without_gaps(keys: list[Key], count: int) -> list[Key]:
    """`count` consecutively numbered keys, if they start and end as `keys` do."""
    if not any(isinstance(part, Decimal) for part in keys[0]):
        return keys
    *prefix, first, suffix = keys[0]
    filled = [(*prefix, Decimal(first) + step, suffix) for step in range(count)]
    return filled if filled[-1:] == keys[-1:] and set(keys) <= set(filled) else keys
