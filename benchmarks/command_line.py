"""Start-up, speed and memory of `rgbd-seg run`, as a user's shell would see them.

python -m benchmarks.command_line [FRAME_FOLDER] [--long FRAMES]

The default folder is tum_xyz under $RGBD_SEGMENTATION_DATA.
"""

import argparse
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from rgbd_segmentation.cli.messages import table

_COMMAND = [sys.executable, "-m", "rgbd_segmentation.cli"]
_REPEATS = 5


class Run(NamedTuple):
    """Times are seconds from the start of the process."""

    first_result: float
    end: float
    cpu: float
    peak_megabytes: float
    report_megabytes: float
    frames: int


def run(folder: Path, *flags: str) -> Run:
    """Run the command once."""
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


def help_seconds() -> float:
    """How long `--help` takes."""
    start = time.perf_counter()
    subprocess.run([*_COMMAND, "--help"], check=True, capture_output=True)
    return time.perf_counter() - start


def run_lengthened(folder: Path, count: int) -> Run:
    """Run on `count` links to the folder's frames, played forwards and backwards."""
    with TemporaryDirectory() as long:
        shutil.copy(folder / "camera.json", long)
        for kind in ("depth", "color"):
            Path(long, kind).mkdir()
            files = sorted(folder.resolve().glob(f"{kind}/*"))
            for number, file in zip(range(count), itertools.cycle(files + files[-2:0:-1])):
                Path(long, kind, f"{number}{file.suffix}").symlink_to(file)
        return run(Path(long))


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(os.environ.get("RGBD_SEGMENTATION_DATA", "."), "tum_xyz")
    parser.add_argument("folder", nargs="?", type=Path, default=default)
    parser.add_argument("--long", type=int, default=10_000, help="frames of the longest run")
    arguments = parser.parse_args()

    rows = []
    for flags in ("", "--video", "--pipeline gmm"):
        run(arguments.folder, *flags.split())  # to compile
        runs = [run(arguments.folder, *flags.split()) for _ in range(_REPEATS)]
        typical = Run(*map(statistics.median, zip(*runs, strict=True)))
        running_rate = (typical.frames - 1) / (typical.end - typical.first_result)
        figures = running_rate, typical.frames / typical.end, 1000 * typical.cpu / typical.frames
        rows.append([f"run {flags}", f"{typical.first_result:.2f}", *(f"{x:.0f}" for x in figures)])
    heading = ["first result, s", "frames/s after it", "frames/s in all", "CPU ms/frame in all"]
    print(table([arguments.folder.name, *heading], rows))
    print(f"\n--help: {statistics.median(help_seconds() for _ in range(_REPEATS)):.2f} s\n")

    runs = [run_lengthened(arguments.folder, n) for n in (arguments.long // 10, arguments.long)]
    rows = [[r.frames, f"{r.peak_megabytes:.0f}", f"{r.report_megabytes:.1f}"] for r in runs]
    print(table(["Frames", "peak memory, MB", "report.html, MB"], rows))


if __name__ == "__main__":
    main()
