"""Su et al.'s table 1: PRI, VI and GCE for their method and its three baselines."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from rgbd_segmentation import Segmenter
from rgbd_segmentation.cli.messages import table
from rgbd_segmentation.evaluation.partitions import partition_scores
from rgbd_segmentation.gmm.paper.colors import luv
from rgbd_segmentation.gmm.paper.method import color_only_cut
from rgbd_segmentation.gmm.paper.preparation import presegment
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.recordings.recording import RecordedFrame

FIXED_BANDWIDTH = 16.0
SCORES = ("PRI (higher is better)", "VI, bits (lower is better)", "GCE (lower is better)")


def _objects(frame: RecordedFrame, profile: str) -> np.ndarray:
    segmenter = Segmenter(frame.camera, pipeline="gmm", profile=profile)
    return segmenter.process(frame.depth, frame.color).object_labels


METHODS: dict[str, Callable[[RecordedFrame], np.ndarray]] = {
    "fixed mean shift": lambda frame: presegment(luv(frame.color), FIXED_BANDWIDTH),
    "adaptive mean shift": lambda frame: presegment(luv(frame.color)),
    "colour-only graph cut": lambda frame: color_only_cut(frame.color),
    "full method": lambda frame: _objects(frame, "paper"),
    "real-time": lambda frame: _objects(frame, "realtime"),
}


def compare_methods(data: Path, every: int, out: Path) -> Iterator[str]:
    """The true segments are the objects and the table. The rest has no truth, and is not scored."""
    frames = list(FrameFolder(data / "mosd_test"))[::every]
    scores, rows = {}, []
    for name, method in METHODS.items():
        method(frames[0])  # compiles
        scores[name], seconds = [], []
        for frame in frames:
            start = time.thread_time()
            found = method(frame)
            seconds.append(time.thread_time() - start)
            has_truth = (frame.objects > 0) | (frame.planes > 0)
            scores[name].append(partition_scores(frame.objects, found, has_truth))
        values = *np.mean(scores[name], axis=0), np.median(seconds), max(seconds)
        rows.append((name, *(f"{value:.3f}" for value in values)))
    _plot(scores).savefig(out / "partitions.png", dpi=80)
    yield table((f"Mean of {len(frames)} frames", "PRI", "VI", "GCE", "Median, s", "Most, s"), rows)


def _plot(scores: dict[str, list]) -> Figure:
    figure = Figure((11, 2.8), layout="constrained")
    for index, plot in enumerate(figure.subplots(1, len(SCORES), sharey=True)):
        values = np.array(list(scores.values()))[..., index]
        plot.barh(list(scores), values.mean(axis=1), color="lightsteelblue")
        plot.plot(values, list(scores), "k|", alpha=0.4)
        plot.set_title(SCORES[index])
    plot.invert_yaxis()
    return figure
