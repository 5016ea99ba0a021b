"""`rgbd-seg run`: segment recordings, and write the results."""

import os
import time
from argparse import Namespace
from contextlib import closing
from dataclasses import asdict
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from rgbd_segmentation.cli.jobs import each_outcome, with_progress
from rgbd_segmentation.cli.messages import say
from rgbd_segmentation.cli.settings import Settings, read_settings
from rgbd_segmentation.evaluation.recording import Scorer
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.recordings.recording import Parts, Recording
from rgbd_segmentation.recordings.results.folder import (
    OutputOptions,
    check_folder,
    write_results,
)
from rgbd_segmentation.recordings.results.layout import REPORT
from rgbd_segmentation.recordings.results.report import Heading, Report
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
        check_folder(folder, options, arguments.input)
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
    scorer = Scorer(finds_objects=settings.parameters.pipeline == "gmm", follows_ids=False)
    report = Report(_heading(path, recording, settings), scorer)
    color_stride = 1 if options.colors_every_frame else report.stride
    results = settings.segment(recording, Parts(color_stride, skips_bad_truth=True))
    results = with_progress(results, name, len(recording))
    with closing(results):
        count = write_results(folders[path], results, report, options)
    camera = recording.camera
    return (
        f"{path}: {count} frame{'s' * (count != 1)} in {time.perf_counter() - start:.1f} s; "
        f"{camera.width}x{camera.height}, fx {camera.fx:g}, fy {camera.fy:g}, cx {camera.cx:g}, "
        f"cy {camera.cy:g}, {'fisheye, ' * camera.fisheye}depth scale {camera.depth_scale:g}\n"
        f"  {folders[path] / REPORT}"
    )


def _heading(path: Path, recording: Recording, settings: Settings) -> Heading:
    defaults = _by_name(Settings(Parameters(), InputOptions()))
    changed = {
        name: (value, defaults.get(name))
        for name, value in _by_name(settings).items()
        if value != defaults.get(name)
    }
    return Heading(
        title=path.resolve().name,
        input=str(path),
        version=_version(),
        length=len(recording),
        truths=sorted(recording.truths - {"poses"}),
        parameters=settings.parameters,
        changed=changed,
    )


def _by_name(settings: Settings) -> dict[str, Any]:
    """Every setting, with those that are grouped taken out of their groups."""
    values, options = asdict(settings.parameters), asdict(settings.input)
    del options["needs_color"], options["parameters"]  # These follow from the parameters.
    for name, value in options.items():
        values |= value if isinstance(value, dict) else {name: value}
    return values | {"poses": settings.poses}


def _version() -> str:
    try:
        return metadata.version("rgbd_segmentation")
    except metadata.PackageNotFoundError:
        return "from a source tree that is not installed"


def _output_folders(inputs: list[Path], out: Path) -> dict[Path, Path]:
    """Several inputs get a folder each, named by as much of their paths as tells them apart."""
    paths = {Path(os.path.abspath(path)): path for path in inputs}  # noqa: PTH100
    if len(paths) == 1:
        return {inputs[0]: out}
    if len({full.name for full in paths}) == len(paths):
        return {path: out / full.name for full, path in paths.items()}
    common = os.path.commonpath([full.parent for full in paths])
    return {path: out / full.relative_to(common) for full, path in paths.items()}
