"""`rgbd-seg bench`: time this machine, in turns with the installed peers."""

import os
import platform
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numba

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.cli.jobs import with_progress
from rgbd_segmentation.cli.messages import say, table
from rgbd_segmentation.cli.settings import Settings, read_settings
from rgbd_segmentation.evaluation.timing.contenders import (
    HAS_YARDSTICK,
    open3d_ransac,
    ours,
    yardstick,
)
from rgbd_segmentation.evaluation.timing.turns import Contender, time_in_turns
from rgbd_segmentation.recordings.recording import Parts
from rgbd_segmentation.runtime.clock import fair_clock
from rgbd_segmentation.runtime.extras import require
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import KINECT, Simulator

_YARDSTICK, _DEFAULT = "cv2.findPlanes", "planar, warm"
_MAX_PIXELS_HELD = 120 * 640 * 480
_SLOW_PEER_FRAMES = 8


def main(arguments: Namespace) -> int:
    """Run the command, and return its exit status."""
    os.environ["OMP_NUM_THREADS"] = "1"  # for older Open3D
    settings = read_settings(arguments)
    frames = _load(arguments.input, settings, arguments.frames)
    camera, threads = frames[0].camera, settings.parameters.threads
    say(
        f"{arguments.input or 'The simulator'}, {camera.width}x{camera.height}, "
        f"{'one thread, CPU time' if threads == 1 else f'{threads} threads, elapsed time'}. "
        f"{_processor()}, Numba {numba.__version__}, OpenCV {cv2.__version__}.\n"
    )
    given = partial(ours, camera, **asdict(settings.parameters))
    has_color = all(frame.color is not None for frame in frames)
    runs_gmm = has_color or settings.parameters.profile != "paper"
    pipelines = ["planar", "gmm"] if runs_gmm else ["planar"]
    absent = [] if runs_gmm else ["gmm: its paper profile needs colour in every frame"]
    contenders = {
        f"{pipeline}, {start}": given(pipeline=pipeline, warm_start=start == "warm")
        for pipeline in pipelines
        for start in ("warm", "cold")
    }
    if HAS_YARDSTICK:
        contenders[_YARDSTICK] = yardstick(camera)
    else:
        absent.append(f"{_YARDSTICK}: this needs OpenCV 5")
    reference = _YARDSTICK if HAS_YARDSTICK else _DEFAULT
    measure = partial(_rows, reference=reference, frames=frames, threads=threads)
    rows = measure(contenders, arguments.frames)

    # Slow peers get fewer frames, and turns of their own since they would empty the caches.
    slow_peers: list[tuple[str, str, Callable[[], Contender]]] = [
        (
            "planar, warm, PyMaxflow",
            "maxflow",
            partial(given, pipeline="planar", solver="pymaxflow"),
        ),
        ("Open3D RANSAC", "open3d", partial(open3d_ransac, camera)),
    ]
    for name, module, create in slow_peers:
        try:
            require(module)
        except ImportError as error:
            absent.append(f"{name}: {error}")
            continue
        pair = {name: create(), reference: contenders[reference]}
        rows += measure(pair, min(arguments.frames, _SLOW_PEER_FRAMES))[:1]

    say(table(["Segmenter", "frames", "median ms", "99th % ms", f"speed / {reference}"], rows))
    for line in absent:
        say(f"\nNot timed, {line}")
    return 0


def _load(path: Path | None, settings: Settings, count: int) -> list[Any]:
    """Frames of one camera, in memory, so that reading them is not timed."""
    if path is None:
        return list(Simulator().frames(SCENES["room"], min(count, _frames_held(KINECT))))
    recording = settings.open(path)
    frames = settings.frames(recording, Parts(truth=False))
    held = list(islice(frames, min(count, _frames_held(recording.camera))))
    return [frame for frame in held if frame.camera == held[0].camera]


def _frames_held(camera: Camera) -> int:
    return max(_MAX_PIXELS_HELD // (camera.width * camera.height), 1)


def _rows(
    contenders: dict[str, Contender],
    count: int,
    reference: str,
    frames: Sequence[Any],
    threads: int,
) -> list[list[object]]:
    timings = time_in_turns(
        contenders, frames, count, clock=fair_clock(threads), progress=_progress
    )
    pace = timings[reference].median
    return [
        [name, count, f"{timing.median:.2f}", f"{timing.p99:.2f}", f"{pace / timing.median:.3g}x"]
        for name, timing in timings.items()
    ]


def _progress(turns: range) -> Iterable[int]:
    return with_progress(turns, "timing", len(turns))


def _processor() -> str:
    about = Path("/proc/cpuinfo")
    lines = about.read_text().splitlines() if about.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(models, platform.machine())
