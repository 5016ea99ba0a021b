"""The tables of docs/ground.md: python -m benchmarks.ground {drives,heads,real,cost}

`real` and `cost` read the frame folders in --data.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks.ground_drives import CAMERAS, DISTANCES, score_drive
from benchmarks.ground_heads import score_head
from benchmarks.ground_real import score_corridor, score_lab
from rgbd_segmentation import Segmenter
from rgbd_segmentation.recordings.folder import FrameFolder


def print_drives(seeds: range) -> None:
    print("| Sensor | Hazards missed | Wrong ground | False marks | Ground found |")
    print("|---|---|---|---|---|")
    for sensor in CAMERAS:
        _, *counts, covered = zip(*(score_drive(sensor, seed) for seed in seeds), strict=True)
        hazards, missed, wrong, false = map(sum, counts)
        frames = len(seeds) * len(DISTANCES)
        print(
            f"| `{sensor}` | {missed} of {hazards} | {wrong} of {frames} "
            f"| {false / frames:.2%} | {np.mean(covered):.0%} |"
        )


def print_heads(seeds: range) -> None:
    print("| Mount | Motions | Ground on a wall or ceiling | On furniture | Floor found |")
    print("|---|---|---|---|---|")
    scores = [score_head(seed) for seed in seeds]
    for name, is_upright in (("upright", True), ("turned", False)):
        mine = [score for score in scores if score.is_upright == is_upright]
        walls, furniture = sum(s.wall > 0 for s in mine), sum(s.furniture > 0 for s in mine)
        share = sum(s.with_ground for s in mine) / max(sum(s.with_floor for s in mine), 1)
        print(f"| {name} | {len(mine)} | {walls} | {furniture} | {share:.0%} |")


def print_cost(data: Path) -> None:
    for name, height in (("tum_cabinet", 0.0), ("lab_floor", 0.63)):
        folder, seconds = FrameFolder(data / name), []
        segmenter = Segmenter(folder.camera, camera_height=height)
        for depth in [frame.depth for frame in folder]:
            result, start = segmenter.process(depth), time.thread_time()
            _ = result.obstacles
            seconds.append(time.thread_time() - start)
        print(f"{name}: ground, obstacles and drops take {1000 * np.median(seconds):.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=("drives", "heads", "real", "cost"))
    parser.add_argument("--data", type=Path, default=Path())
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument(
        "--first", type=int, default=1000, help="seed; those under 400 were tuned on"
    )
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.trials)
    if arguments.table == "drives":
        print_drives(seeds)
    elif arguments.table == "heads":
        print_heads(seeds)
    elif arguments.table == "real":
        print(score_lab(arguments.data / "lab_floor"), score_corridor(arguments.data / "corridor"))
    else:
        print_cost(arguments.data)


if __name__ == "__main__":
    main()
