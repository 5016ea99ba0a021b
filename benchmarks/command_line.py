"""What `rgbd-seg` costs: per frame beside a bare baseline, and whole as a shell sees it.

python -m benchmarks.command_line [FRAME_FOLDER] [--long FRAMES]

The costs per frame are on the simulated room. The whole runs are on FRAME_FOLDER, by default
tum_xyz under $RGBD_SEGMENTATION_DATA. Needs the `bags` and `open3d` extras.
"""

import argparse
import io
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import cv2
import numpy as np

from benchmarks.command_line_inputs import read_bag, read_images, simulate, write_bag, write_tum
from rgbd_segmentation import Segmenter
from rgbd_segmentation.cli.main import main as rgbd_seg
from rgbd_segmentation.cli.messages import table
from rgbd_segmentation.recordings.folder import write_frame_folder
from rgbd_segmentation.recordings.recording import RecordedFrame
from rgbd_segmentation.runtime.allocator import keep_freed_memory
from rgbd_segmentation.runtime.extras import require

_COMMAND = [sys.executable, "-m", "rgbd_segmentation.cli"]
_REPEATS = 3
_FRAME_COUNTS = {(320, 240): 40, (1280, 720): 8}  # by width and height
_FRAME_COMMANDS = (
    ("run", "frame folder"),
    ("run", "TUM folder"),
    ("run", "bag"),
    ("run --video", "frame folder"),
    ("run --clouds ply", "frame folder"),
    ("run --clouds pcd", "frame folder"),
    ("run --pipeline gmm", "frame folder"),
    ("evaluate", "frame folder"),
    ("evaluate --pipeline gmm", "frame folder"),
)


class Run(NamedTuple):
    """Times are seconds from the start of the process."""

    first_result: float
    end: float
    cpu: float
    peak_megabytes: float
    report_megabytes: float
    frames: int

    @property
    def running_rate(self) -> float:
        """Frames a second, after the first."""
        return (self.frames - 1) / (self.end - self.first_result)


def frame_table(width: int, height: int, count: int) -> str:
    """Each command in this process, so without start-up.

    The baseline only decodes the same input's depth and colour, and encodes one label PNG.
    `view` needs a display; its work on a frame is the export, which goes beside Open3D's own cloud.
    """
    frames = simulate(width, height, count)
    segmenter = Segmenter(frames[0].camera)
    labels = segmenter.process(frames[0].depth).plane_labels
    row = partial(_frame_row, count)
    with TemporaryDirectory() as scratch:
        folder, tum, bag, out = (Path(scratch, name) for name in ("folder", "tum", "bag", "out"))
        write_frame_folder(folder, frames)
        write_tum(tum, folder, frames)
        write_bag(bag, frames)
        inputs = {"frame folder": folder, "TUM folder": tum, "bag": bag}

        def bare(path: Path) -> None:
            for _ in read_bag(path) if path == bag else read_images(folder):
                cv2.imencode(".png", labels)

        def segment() -> list:
            return [segmenter.process(frame.depth) for frame in frames]

        rows = [row("Segmenter.process alone", segment, partial(bare, folder))]
        for words, kind in _FRAME_COMMANDS:
            command = partial(_command, words, inputs[kind], out)
            rows.append(row(f"{words}, {kind}", command, partial(bare, inputs[kind])))

    # A result keeps its outlines, so each call gets new ones.
    unused = [segment() for _ in range(_REPEATS + 1)]
    rows.append(
        row(
            "to_open3d(), beside create_from_depth_image",
            lambda: [len(result.to_open3d()) for result in unused.pop()],
            lambda: [len(_whole_cloud(frame).points) for frame in frames],
        )
    )
    heading = ["ms/frame", "CPU ms/frame", "baseline CPU ms/frame", "CPU / baseline"]
    return table([f"{width}x{height}, {count} frames", *heading], rows)


def _frame_row(
    count: int, name: str, work: Callable[[], object], baseline: Callable[[], object]
) -> list[str]:
    _, *turns = [(*_seconds(work), *_seconds(baseline)) for _ in range(_REPEATS + 1)]
    elapsed, cpu, _, baseline_cpu = 1000 * np.median(turns, axis=0) / count
    return [name, *(f"{figure:.1f}" for figure in (elapsed, cpu, baseline_cpu, cpu / baseline_cpu))]


def _seconds(work: Callable[[], object]) -> tuple[float, float]:
    """Elapsed time, and the CPU time of all threads."""
    start, cpu_start = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - start, time.process_time() - cpu_start


def _command(words: str, path: Path, out: Path) -> None:
    name, *flags = words.split()
    if name == "run":
        flags += ["--out", str(out), "--overwrite"]
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        if rgbd_seg([name, str(path), *flags]):
            raise SystemExit(errors.getvalue())


def _whole_cloud(frame: RecordedFrame) -> Any:
    open3d, camera = require("open3d"), frame.camera
    lens = open3d.camera.PinholeCameraIntrinsic(camera.width, camera.height, camera.matrix)
    return open3d.geometry.PointCloud.create_from_depth_image(
        open3d.geometry.Image(frame.depth), lens, depth_scale=1 / camera.depth_scale
    )


def run(folder: Path, *flags: str) -> Run:
    """Run the command once, in a process of its own."""
    with TemporaryDirectory() as out:
        records, start = Path(out, "frames.jsonl"), time.perf_counter()
        child = subprocess.Popen(
            [*_COMMAND, "run", folder, "--out", out, *flags], stdout=subprocess.DEVNULL
        )
        while not (records.exists() and records.stat().st_size):
            if child.poll():
                raise SystemExit(child.returncode)
            time.sleep(0.005)
        first_result = time.perf_counter() - start
        _, status, usage = os.wait4(child.pid, 0)
        end = time.perf_counter() - start
        if status:
            raise SystemExit("the command failed")
        cpu, report = usage.ru_utime + usage.ru_stime, Path(out, "report.html").stat().st_size
        frames = len(list(Path(out, "planes").iterdir()))
        return Run(first_result, end, cpu, usage.ru_maxrss / 1e3, report / 1e6, frames)


def run_table(folder: Path) -> str:
    """Whole runs, start-up included."""
    rows = []
    for flags in ("", "--video", "--pipeline gmm"):
        _compiling, *runs = [run(folder, *flags.split()) for _ in range(_REPEATS + 1)]
        typical = Run(*map(statistics.median, zip(*runs, strict=True)))
        rate, cpu = typical.frames / typical.end, 1000 * typical.cpu / typical.frames
        figures = (f"{figure:.0f}" for figure in (typical.running_rate, rate, cpu))
        rows.append([f"run {flags}", f"{typical.first_result:.2f}", *figures])
    heading = ["first result, s", "frames/s after it", "frames/s in all", "CPU ms/frame in all"]
    return table([folder.name, *heading], rows)


def length_table(folder: Path, longest: int) -> str:
    """Runs on links to the folder's frames, played forwards and backwards."""
    rows = []
    for count in (longest // 10, longest):
        with TemporaryDirectory() as long:
            shutil.copy(folder / "camera.json", long)
            for kind in ("depth", "color"):
                Path(long, kind).mkdir()
                files = sorted(folder.resolve().glob(f"{kind}/*"))
                for number, file in zip(range(count), itertools.cycle(files + files[-2:0:-1])):
                    Path(long, kind, f"{number}{file.suffix}").symlink_to(file)
            done = run(Path(long))
        sizes = f"{done.peak_megabytes:.0f}", f"{done.report_megabytes:.1f}"
        rows.append([done.frames, f"{done.running_rate:.0f}", *sizes])
    return table(["Frames", "frames/s after the first", "peak memory, MB", "report.html, MB"], rows)


def wait_table() -> str:
    """The commands that take no input."""
    rows = []
    for words, repeats in (("--help", _REPEATS), ("bench --frames 30", 1)):
        call = partial(subprocess.run, [*_COMMAND, *words.split()], check=True, capture_output=True)
        waits = [elapsed for elapsed, _ in map(_seconds, [call] * repeats)]
        rows.append([words, f"{statistics.median(waits):.2f}"])
    return table(["Command", "seconds"], rows)


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(os.environ.get("RGBD_SEGMENTATION_DATA", "."), "tum_xyz")
    parser.add_argument("folder", nargs="?", type=Path, default=default)
    parser.add_argument("--long", type=int, default=2560, help="frames of the longest run")
    arguments = parser.parse_args()

    # These come first, since a child's peak memory starts at its parent's.
    print(run_table(arguments.folder), end="\n\n", flush=True)
    print(length_table(arguments.folder, arguments.long), end="\n\n", flush=True)
    print(wait_table(), flush=True)
    keep_freed_memory()  # As the command does, and so for the baselines too.
    cv2.setNumThreads(1)
    for (width, height), count in _FRAME_COUNTS.items():
        print(f"\n{frame_table(width, height, count)}", flush=True)


if __name__ == "__main__":
    main()
