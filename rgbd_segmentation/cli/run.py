"""`rgbd-seg run`: segment recordings, and write the results."""

import os
import time
from argparse import Namespace
from contextlib import closing
from functools import partial
from pathlib import Path

from rgbd_segmentation.cli.jobs import each_outcome, with_progress
from rgbd_segmentation.cli.messages import say
from rgbd_segmentation.cli.settings import Settings, read_settings
from rgbd_segmentation.recordings.playback import segment
from rgbd_segmentation.recordings.recording import Parts
from rgbd_segmentation.recordings.results.folder import (
    OutputOptions,
    check_folder,
    write_results,
)
from rgbd_segmentation.recordings.results.layout import REPORT
from rgbd_segmentation.recordings.results.report import Report
from rgbd_segmentation.runtime.extras import require


def main(arguments: Namespace) -> int:
    """Run the command, and return its exit status."""
    settings = read_settings(arguments)
    video_rate = arguments.video_rate if arguments.video else None
    options = OutputOptions(arguments.overwrite, arguments.clouds or "", video_rate)
    if options.cloud_format:
        require("open3d")
    folders = _output_folders(arguments.input, arguments.out)
    for folder in folders.values():
        check_folder(folder, options)
    status = 0
    task = partial(_run, folders=folders, settings=settings, options=options)
    for summary in each_outcome(task, list(folders), arguments.jobs):
        if summary is None:
            status = 1
        else:
            say(summary)
    return status


def _run(path: Path, folders: dict[Path, Path], settings: Settings, options: OutputOptions) -> str:
    start, name = time.perf_counter(), path.resolve().name
    recording = settings.open(path)
    report = Report(name, settings.parameters, len(recording))
    parts = Parts(color_stride=1 if options.colors_every_frame else report.stride, truth=False)
    results = segment(settings.frames(recording, parts), settings.parameters)
    results = with_progress(results, name, len(recording))
    with closing(results):
        count = write_results(folders[path], results, report, options)
    camera = recording.camera
    return (
        f"{path}: {count} frame{'s' * (count != 1)} in {time.perf_counter() - start:.1f} s; "
        f"{camera.width}x{camera.height}, fx {camera.fx:g}, fy {camera.fy:g}, cx {camera.cx:g}, "
        f"cy {camera.cy:g}, depth scale {camera.depth_scale:g}\n  {folders[path] / REPORT}"
    )


def _output_folders(inputs: list[Path], out: Path) -> dict[Path, Path]:
    """Several inputs get a folder each, named by as much of their paths as tells them apart."""
    paths = {Path(os.path.abspath(path)): path for path in inputs}  # noqa: PTH100
    if len(paths) == 1:
        return {inputs[0]: out}
    if len({full.name for full in paths}) == len(paths):
        return {path: out / full.name for full, path in paths.items()}
    common = os.path.commonpath([full.parent for full in paths])
    return {path: out / full.relative_to(common) for full, path in paths.items()}
