"""Where a run's files go, and which files in a folder an earlier run wrote.

A name alone proves nothing: users keep their own videos and clouds beside the results.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from rgbd_segmentation.recordings.results.clouds import point_count
from rgbd_segmentation.recordings.results.page import is_our_page
from rgbd_segmentation.recordings.results.video import is_our_video

RECORDS, REPORT, VIDEO = "frames.jsonl", "report.html", "overlay.mp4"
LABEL_FOLDERS = ("planes", "objects")
_CLOUDS, _CLOUD_FORMATS = "clouds", ("ply", "pcd")
_NOT_OURS = "is not from an earlier run; move it away, or choose another --out"


def label_path(folder: Path, kind: str, name: str) -> Path:
    """The label image of a frame's planes or objects."""
    return folder / kind / f"{name}.png"


def cloud_path(folder: Path, kind: str, name: str, label: int, suffix: str) -> Path:
    """The cloud of one of a frame's planes or objects."""
    return folder / _CLOUDS / name / f"{kind.removesuffix('s')}_{label}.{suffix}"


def check_free(paths: Iterable[Path]) -> None:
    """Raise ValueError if there is a file at one of these paths."""
    for path in paths:
        if path.exists():
            raise ValueError(f"{path}: {_NOT_OURS}")


def earlier_results(folder: Path) -> list[Path]:
    """The files that an earlier run wrote. Its records come last, since they name the others."""
    files = [
        folder / name
        for name, is_ours in ((VIDEO, is_our_video), (REPORT, is_our_page))
        if (folder / name).is_file() and is_ours(folder / name)
    ]
    if not (folder / RECORDS).exists():
        return files
    with (folder / RECORDS).open("rb") as lines:
        try:
            for line in filter(bytes.strip, lines):
                files += _files_of(folder, json.loads(line))
        except (ValueError, LookupError, TypeError) as error:
            raise ValueError(f"{folder / RECORDS}: {_NOT_OURS}") from error
    return [*files, folder / RECORDS]


def remove_earlier_results(folder: Path) -> None:
    """Remove what an earlier run wrote, and nothing that the user has put beside it."""
    files = earlier_results(folder)
    for file in files:
        file.unlink(missing_ok=True)
    if cloud_folders := {file.parent for file in files if file.parent.parent == folder / _CLOUDS}:
        for emptied in (*cloud_folders, folder / _CLOUDS):
            with suppress(OSError):  # It holds something else.
                emptied.rmdir()


def _files_of(folder: Path, record: dict[str, Any]) -> Iterator[Path]:
    name = record["name"]
    if name != Path(name).name:
        raise ValueError("a frame's name is no path")
    has_clouds = (folder / _CLOUDS / name).is_dir()
    for kind in LABEL_FOLDERS:
        regions = record[kind]
        yield label_path(folder, kind, name)
        for region in regions if has_clouds else ():
            # A plane has a point for each pixel, but an object may cover pixels without depth.
            pixels = region["pixel_count"]
            counts = range(pixels if kind == "planes" else 0, pixels + 1)
            for suffix in _CLOUD_FORMATS:
                path = cloud_path(folder, kind, name, region["id"], suffix)
                if path.is_file() and point_count(path) in counts:
                    yield path
