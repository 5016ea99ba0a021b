"""The output folder of one run."""

import functools
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.files.access import entry, write_whole
from rgbd_segmentation.recordings.images import encode
from rgbd_segmentation.recordings.playback import Segmented
from rgbd_segmentation.recordings.results.clouds import write_cloud
from rgbd_segmentation.recordings.results.layout import (
    LABEL_FOLDERS,
    RECORDS,
    REPORT,
    VIDEO,
    check_free,
    cloud_path,
    earlier_results,
    label_path,
    remove_earlier_results,
)
from rgbd_segmentation.recordings.results.records import RecordFile, frame_record
from rgbd_segmentation.recordings.results.report import Report
from rgbd_segmentation.recordings.results.video import video
from rgbd_segmentation.result import Result


@dataclass(frozen=True)
class OutputOptions:
    """What to write beyond labels, records and the report."""

    overwrite: bool = False
    cloud_format: str = ""
    video_rate: float | None = None

    @property
    def colors_every_frame(self) -> bool:
        """Whether colour is seen beyond the frames that the report shows."""
        return bool(self.cloud_format or self.video_rate)


def check_folder(folder: Path, options: OutputOptions, inputs: Iterable[Path] = ()) -> None:
    """Raise ValueError if writing here would lose anything that the user did not give up."""
    if entry(folder, "depth").is_dir() or folder.resolve() in map(Path.resolve, inputs):
        raise ValueError(f"{folder}: is a recording, where labels would pass for ground truth")
    if not (folder / RECORDS).exists():
        for kind in LABEL_FOLDERS:  # They may be somebody's ground truth.
            check_free(folder.glob(f"{kind}/*.png"))
    elif not options.overwrite:
        raise ValueError(
            f"{folder}: holds earlier results; choose another --out, or add --overwrite"
        )
    earlier = earlier_results(folder)
    names = [RECORDS, REPORT, *([VIDEO] if options.video_rate else [])]
    check_free(folder / name for name in names if folder / name not in earlier)


def write_results(
    folder: Path, results: Iterable[Segmented], report: Report, options: OutputOptions
) -> int:
    """Write each result as it comes, and return their count.

    Earlier results go only once there is a new one. A frame's line is written after its other
    files, and the report is written even if the run is cut short.
    """
    results = iter(results)
    first = next(results)
    check_folder(folder, options)
    remove_earlier_results(folder)
    for kind in LABEL_FOLDERS:
        (folder / kind).mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        writer = _FrameWriter(folder, report, options, first.frame.camera, stack)
        try:
            count = _write_behind(writer.write, chain([first], results))
        except BaseException:
            with suppress(OSError):  # The first error says more.
                report.write(folder / REPORT)
            raise
        report.write(folder / REPORT)
    return count


def _write_behind(
    write: Callable[[Segmented, dict[str, Any]], None], results: Iterable[Segmented]
) -> int:
    """Encode each frame's images in another thread, while the next frame is segmented."""
    count, last = 0, None
    with ThreadPoolExecutor(1) as thread:
        for segmented in results:
            record = frame_record(count, segmented)
            if last:
                last.result()
            last = thread.submit(write, segmented, record)
            count += 1
    if last:
        last.result()
    return count


class _FrameWriter:
    def __init__(
        self, folder: Path, report: Report, options: OutputOptions, camera: Camera, stack: ExitStack
    ) -> None:
        self._folder, self._report, self._cloud_format = folder, report, options.cloud_format
        self._records = stack.enter_context(closing(RecordFile(folder / RECORDS)))
        self._names: set[str] = set()
        self._add_to_video = None
        if options.video_rate:
            opening = video(folder / VIDEO, (camera.width, camera.height), options.video_rate)
            self._add_to_video = stack.enter_context(opening)

    def write(self, segmented: Segmented, record: dict[str, Any]) -> None:
        files = self._files_of(segmented.frame.name, segmented.result)
        if segmented.frame.name not in self._names:  # A list of frames may name one twice.
            check_free(files)
        self._names.add(segmented.frame.name)
        try:
            for path, write in files.items():
                write(path)
            if self._add_to_video:
                self._add_to_video(segmented.result.overlay())
            self._records.add(record)
        except BaseException:
            for path in files:  # With no line, a later run could not tell them from the user's.
                path.unlink(missing_ok=True)
            raise
        self._report.add(segmented, record)

    def _files_of(self, name: str, result: Result) -> dict[Path, Callable[[Path], None]]:
        """A frame's own files, each with the function that writes it."""
        files: dict[Path, Callable[[Path], None]] = {}
        for kind, labels, regions in (
            ("planes", result.plane_labels, result.planes),
            ("objects", result.object_labels, result.objects),
        ):
            png = encode(labels, ".png") if regions else _blank_png(labels.shape)
            path = label_path(self._folder, kind, name)
            files[path] = functools.partial(write_whole, content=png)
            for region in regions if self._cloud_format else ():
                path = cloud_path(self._folder, kind, name, region.id, self._cloud_format)
                files[path] = functools.partial(write_cloud, result=result, region=region)
        return files


@functools.cache
def _blank_png(shape: tuple[int, int]) -> bytes:
    return encode(np.zeros(shape, np.uint16), ".png")
