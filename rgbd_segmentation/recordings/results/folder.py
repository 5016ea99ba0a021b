"""The output folder of one run."""

import functools
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.files.access import entry, write_whole
from rgbd_segmentation.recordings.images import encode, write_image
from rgbd_segmentation.recordings.playback import Segmented
from rgbd_segmentation.recordings.results.clouds import write_clouds
from rgbd_segmentation.recordings.results.records import LineFile, frame_line, frame_names
from rgbd_segmentation.recordings.results.report import Report
from rgbd_segmentation.recordings.results.video import video

REPORT = "report.html"
_RECORDS, _VIDEO = "frames.jsonl", "overlay.mp4"
_LABELS = ("planes/*.png", "objects/*.png")
_CLOUDS = ("clouds/*/plane_*.p[lc][yd]", "clouds/*/object_*.p[lc][yd]")
_SUMMARIES = (_VIDEO, REPORT, _RECORDS)  # Records last: they say which files are results.


@dataclass(frozen=True)
class OutputOptions:
    """What to write beyond labels, records and the report."""

    overwrite: bool = False
    cloud_format: str | None = None
    video_rate: float | None = None

    @property
    def colors_every_frame(self) -> bool:
        """Whether colour is seen beyond the frames that the report shows."""
        return bool(self.cloud_format or self.video_rate)


def check_folder(folder: Path, options: OutputOptions) -> None:
    """Raise ValueError if writing here would lose anything that the user did not give up."""
    if entry(folder, "depth").is_dir():
        raise ValueError(f"{folder}: is a recording, where labels would pass for ground truth")
    if not (taken := _matching(folder, (*_LABELS, *_CLOUDS, *_SUMMARIES))):
        return
    if not (folder / _RECORDS).exists():
        raise ValueError(f"{taken[0]}: is not from an earlier run; choose another --out")
    if not options.overwrite:
        raise ValueError(
            f"{folder}: holds earlier results; choose another --out, or add --overwrite"
        )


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
    _clear(folder)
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
    write: Callable[[int, Segmented, str], None], results: Iterable[Segmented]
) -> int:
    """Encode each frame's images in another thread, while the next frame is segmented."""
    count, last = 0, None
    with ThreadPoolExecutor(1) as thread:
        for segmented in results:
            line = frame_line(count, segmented)
            if last:
                last.result()
            last = thread.submit(write, count, segmented, line)
            count += 1
    if last:
        last.result()
    return count


class _FrameWriter:
    def __init__(
        self, folder: Path, report: Report, options: OutputOptions, camera: Camera, stack: ExitStack
    ) -> None:
        self._folder, self._report, self._cloud_format = folder, report, options.cloud_format
        self._records = stack.enter_context(closing(LineFile(folder / _RECORDS)))
        self._add_to_video = None
        if options.video_rate:
            opening = video(folder / _VIDEO, (camera.width, camera.height), options.video_rate)
            self._add_to_video = stack.enter_context(opening)

    def write(self, index: int, segmented: Segmented, line: str) -> None:
        folder, name, result = self._folder, segmented.frame.name, segmented.result
        write_image(folder / "planes" / f"{name}.png", result.plane_labels)
        if result.objects:
            write_image(folder / "objects" / f"{name}.png", result.object_labels)
        else:
            write_whole(folder / "objects" / f"{name}.png", _blank_png(result.camera.shape))
        if self._cloud_format:
            write_clouds(folder / "clouds" / name, result, self._cloud_format)
        overlay = functools.cache(result.overlay)
        if self._add_to_video:
            self._add_to_video(overlay())
        self._records.add(line)
        self._report.add(segmented)
        if index % self._report.stride == 0:
            self._report.show(line, result.camera, overlay())


@functools.cache
def _blank_png(shape: tuple[int, int]) -> bytes:
    return encode(np.zeros(shape, np.uint16), ".png")


def _matching(folder: Path, patterns: Iterable[str]) -> list[Path]:
    return [file for pattern in patterns for file in sorted(folder.glob(pattern))]


def _clear(folder: Path) -> None:
    """Remove what the earlier run wrote, and nothing that the user has put beside it."""
    names = frame_names(folder / _RECORDS) if (folder / _RECORDS).exists() else set()
    earlier = [file for file in _matching(folder, _LABELS) if file.stem in names]
    earlier += [
        file
        for file in _matching(folder, _CLOUDS)
        if file.parent.name in names and file.stem.partition("_")[2].isdecimal()
    ]
    for file in (*earlier, *_matching(folder, _SUMMARIES)):
        file.unlink()
    for clouds in (*folder.glob("clouds/*"), folder / "clouds"):
        with suppress(OSError):  # It holds something else, or is not there.
            clouds.rmdir()
    for labels in ("planes", "objects"):
        (folder / labels).mkdir(parents=True, exist_ok=True)
