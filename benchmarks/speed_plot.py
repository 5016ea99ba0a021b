"""The plot of accuracy against time: python -m benchmarks.speed_plot DATA"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.planes import plane_counts
from benchmarks.speed import beside_yardstick
from rgbd_segmentation.evaluation.timing.contenders import ours
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.runtime.allocator import keep_freed_memory

# Measured outside this repository: tum_xyz time over the yardstick's, and correct NYU planes.
_PEERS = {"CAPE": (0.29, 53), "cv2.findPlanes": (1.0, 53), "PEAC": (1.24, 84)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("docs/images/accuracy-time.png"))
    options = parser.parse_args()
    keep_freed_memory()
    frames = list(FrameFolder(options.data / "tum_xyz"))
    own, peer = beside_yardstick(ours(frames[0].camera), frames, 2 * len(frames))
    points = {name: (time, correct, "grey") for name, (time, correct) in _PEERS.items()}
    points["planar"] = own.median / peer.median, plane_counts(options.data / "nyu").correct, "C0"

    figure = Figure(figsize=(5.5, 3.2), layout="constrained")
    axes = figure.subplots()
    for name, (time, correct, color) in points.items():
        axes.scatter(time, correct, color=color)
        axes.annotate(name, (time, correct), xytext=(6, 4), textcoords="offset points")
    axes.set(xlabel="time, as a share of cv2.findPlanes's", xlim=(0, 1.5))
    axes.set(ylabel="correct NYU planes, of 129", yticks=np.arange(40, 101, 20))
    figure.savefig(options.out, dpi=110)


if __name__ == "__main__":
    main()
