"""The segmenter's tables in docs/performance.md: python -m benchmarks.speed DATA [PART ...]

DATA holds the frame folders that the tables name.
"""

import argparse
import tracemalloc
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from benchmarks.speed_stages import stages
from rgbd_segmentation import Camera, Segmenter
from rgbd_segmentation.cli.messages import table
from rgbd_segmentation.evaluation.recording import score_recording
from rgbd_segmentation.evaluation.timing.contenders import ours, yardstick
from rgbd_segmentation.evaluation.timing.turns import Contender, Timing, time_in_turns
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.runtime.allocator import keep_freed_memory
from rgbd_segmentation.simulation.paths import still
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import KINECT, Simulator

_TURNS = 240
_SIZES = (320, 240), (640, 480), (1280, 720), (1920, 1080), (2048, 1536)


def headline(data: Path) -> str:
    """Each case in turns with the yardstick alone."""
    inputs = {name: list(FrameFolder(data / name)) for name in ("tum_xyz", "mosd_test")}
    inputs["still camera"] = list(Simulator().frames(SCENES["room"], 60, still))
    rows = []
    for pipeline, name, start in [
        ("planar", "tum_xyz", "warm"),
        ("planar", "tum_xyz", "cold"),
        ("planar", "still camera", "warm"),
        ("planar", "still camera", "cold"),
        ("gmm", "tum_xyz", "warm"),
        ("gmm", "tum_xyz", "cold"),
        ("gmm", "mosd_test", "cold"),
    ]:
        frames = inputs[name]
        contender = ours(frames[0].camera, pipeline=pipeline, warm_start=start == "warm")
        own, peer = beside_yardstick(contender, frames, _TURNS)
        times = (f"{value:.2f}" for value in (own.median, own.p99, peer.median))
        rows.append([f"`{pipeline}`, {start}, {name}", *times, f"{peer.median / own.median:.2f}x"])
    return table(["Case", "median ms", "99th % ms", "yardstick ms", "speed"], rows)


def warm_start(data: Path) -> str:
    """Warm and cold `planar` in turns, with the yardstick between them."""
    rows = []
    for name, frames in {
        "tum_xyz": list(FrameFolder(data / "tum_xyz")),
        "simulated, swaying": list(Simulator(color=False).frames(SCENES["room"], 60)),
        "simulated, still": list(Simulator(color=False).frames(SCENES["room"], 60, still)),
    }.items():
        camera = frames[0].camera
        turns = {
            "warm": ours(camera),
            "yardstick": yardstick(camera),
            "cold": ours(camera, warm_start=False),
            "yardstick again": yardstick(camera),
        }
        warm, _, cold, _ = (t.median for t in time_in_turns(turns, frames, _TURNS).values())
        scores = [_score(frames, is_warm) for is_warm in (True, False)]
        rows.append([name, f"{warm:.2f}", f"{cold:.2f}", f"{cold / warm:.2f}x", *scores])
    return table(["Camera", "warm ms", "cold ms", "speed", "warm score", "cold score"], rows)


def sizes(_: Path) -> str:
    rows = []
    for width, height in _SIZES:
        focal = KINECT.fx * width / KINECT.width
        camera = Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)
        frames = list(Simulator(camera).frames(SCENES["room"], 12))
        row, megapixels = [f"{width}x{height}"], width * height / 1e6
        for pipeline in ("planar", "gmm"):
            pair = {str(n): ours(camera, pipeline=pipeline, threads=n) for n in (1, 2)}
            one, two = (timing.median for timing in time_in_turns(pair, frames, 60).values())
            memory = _megabytes(frames, pipeline)
            row += [f"{one:.2f}", f"{one / megapixels:.1f}", f"{one / two:.2f}x", f"{memory:.0f}"]
        rows.append(row)
    columns = "ms", "ms/Mpx", "2 threads", "MB"
    return table(["Size", *(f"{p} {c}" for p in ("planar", "gmm") for c in columns)], rows)


def inputs(data: Path) -> str:
    """Inputs that nothing was tuned on for speed."""
    room = list(Simulator().frames(SCENES["room"], 20))
    lens = replace(KINECT, distortion=(0.26, -0.6, -0.005, 0.003, 0.5))
    noise = np.random.default_rng(0).integers(500, 4000, (5, *KINECT.shape), np.uint16)
    cases = {
        "simulated room": room,
        "float depth": [_with_depth(frame, frame.depth * np.float32(0.001)) for frame in room],
        "distorting lens": list(Simulator(lens).frames(SCENES["room"], 20)),
        "noise-free": list(Simulator(sensor="ideal").frames(SCENES["room"], 20)),
        "no depth": [_with_depth(room[0], 0 * room[0].depth)],
        "pure noise": [_with_depth(room[0], depth) for depth in noise],
    }
    for name in ("bin_picking", "realsense_moving", "realsense_720p", "depth_1080p"):
        cases[name] = list(FrameFolder(data / name))
    rows = []
    for name, frames in cases.items():
        row = [name]
        for options in ({}, {"warm_start": False}, {"pipeline": "gmm"}):
            own, peer = beside_yardstick(ours(frames[0].camera, **options), frames, 40)
            row.append(f"{own.median:.2f} ({peer.median / own.median:.1f}x)")
        rows.append(row)
    return table(["ms (speed)", "planar, warm", "planar, cold", "gmm, warm"], rows)


def beside_yardstick(contender: Contender, frames: Sequence[Any], count: int) -> list[Timing]:
    pair = {"ours": contender, "yardstick": yardstick(frames[0].camera)}
    return list(time_in_turns(pair, frames, count).values())


def _score(frames: Sequence[Any], is_warm: bool) -> str:
    scores = score_recording(frames, Segmenter(frames[0].camera, warm_start=is_warm))
    correct = f"{scores.planes.correct} correct, " if scores.planes else ""
    return f"{correct}ids {scores.plane_ids.persistence:.3f}"


def _with_depth(frame: Any, depth: np.ndarray) -> SimpleNamespace:
    return SimpleNamespace(camera=frame.camera, depth=depth, color=frame.color)


def _megabytes(frames: Sequence[Any], pipeline: str) -> float:
    """The peak of what a segmenter reserves. Much of it is never touched."""
    tracemalloc.start()
    contender = ours(frames[0].camera, pipeline=pipeline)
    for frame in frames[:3]:
        contender(frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    parts = {part.__name__: part for part in (headline, warm_start, stages, sizes, inputs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    options = parser.parse_args()
    keep_freed_memory()  # or the yardstick may spend half its time in page faults
    for name in options.parts:
        print(parts[name](options.data), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
