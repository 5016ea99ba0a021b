"""Both papers' experiments, repeated on the frames at hand, beside the real-time profile.

python -m benchmarks.papers [speed] [planes] [objects] [--every N] [--data DIR] [--out DIR]

Prints Markdown tables and draws plots, in about four CPU minutes. Times are CPU time on one thread.
Needs matplotlib, and PyMaxflow for `speed`.
"""

import argparse
import os
from pathlib import Path

import cv2

from benchmarks.papers_objects import compare_methods
from benchmarks.papers_planes import compare_solvers, sweep_settings

EXPERIMENTS = {"speed": compare_solvers, "planes": sweep_settings, "objects": compare_methods}


def main() -> None:
    """Run the chosen experiments, or all."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("experiments", nargs="*", metavar="|".join(EXPERIMENTS))
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use every Nth frame")
    data = os.environ.get("RGBD_SEGMENTATION_DATA")
    parser.add_argument("--data", type=Path, default=data, required=not data, help="frame folders")
    parser.add_argument("--out", type=Path, default=Path("build/papers"), help="for the plots")
    arguments = parser.parse_args()
    if unknown := set(arguments.experiments) - EXPERIMENTS.keys():
        parser.error(f"{min(unknown)} is no experiment; use {', '.join(EXPERIMENTS)}")
    if arguments.every < 1:
        parser.error(f"--every is {arguments.every}; it must be 1 or more")
    arguments.out.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    for name in arguments.experiments or EXPERIMENTS:
        for table in EXPERIMENTS[name](arguments.data, arguments.every, arguments.out):
            print(table, end="\n\n", flush=True)
    print(f"Plots are in {arguments.out}")


if __name__ == "__main__":
    main()
