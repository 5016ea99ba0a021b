"""Muller and Brink's experiments, and the time that each solver takes to minimise their energy."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from rgbd_segmentation import Parameters, Segmenter
from rgbd_segmentation.cli.messages import table
from rgbd_segmentation.evaluation.hoover import hoover_counts
from rgbd_segmentation.planar.paper.pipeline import PaperPlanes
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.recordings.recording import RecordedFrame
from rgbd_segmentation.sensor.frame import Frame

TIMED_FRAMES = (("abw_a", 4), ("tum_xyz", 70), ("mosd_test", 10))
LAMBDAS = (10, 20, 30, 45, 60, 75, 100, 150, 250)
TOLERANCES = (0.51, 0.6, 0.7, 0.75, 0.8, 0.9, 0.95)
CLASSES = ("correct", "over-segmented", "under-segmented", "missed", "noise")
PUBLISHED_LAMBDA = 45
MIN_PIXELS = 100


def compare_solvers(data: Path, every: int, _out: Path) -> Iterator[str]:
    """Whole frames, from depth to planes with ids. Warm starts need a recorded sequence."""
    rows = []
    for name, index in TIMED_FRAMES[::every]:
        folder = FrameFolder(data / name)
        frame = folder[index]
        _solve([frame])  # compiles
        plain_time, plain_energy = _solve([frame], solver="pymaxflow")
        row = [f"`{name}` {frame.name}", f"{plain_time:.1f}"]
        for frames in ([frame], [folder[index - 1], frame]):
            if len(frames) > 1 and frame.stamp is None:
                row += [""] * 3
                continue
            seconds, energy = _solve(frames)
            excess = 100 * (energy / plain_energy - 1)
            row += [f"{seconds:.2f}", f"{plain_time / seconds:.0f}x", f"{excess:+.2f} %"]
        rows.append(row)
    heading = "Frame", "PyMaxflow, s", "Cold, s", "Speed", "Energy", "Warm, s", "Speed", "Energy"
    yield table(heading, rows)


def _solve(frames: list[RecordedFrame], solver: str = "native") -> tuple[float, float]:
    """The last frame's seconds and energy."""
    parameters = Parameters(profile="paper", solver=solver)
    pipeline = PaperPlanes(frames[0].camera, parameters)
    for frame in frames:
        start = time.thread_time()
        pipeline.process(Frame(frame.camera, parameters, frame.depth, None))
    return time.thread_time() - start, pipeline.stages.problem.energy(pipeline.stages.labels)


def _published(frame: RecordedFrame, smoothness: float, disconnect: bool = True) -> np.ndarray:
    parameters = Parameters(profile="paper", smoothness=smoothness, min_plane_pixels=MIN_PIXELS)
    pipeline = PaperPlanes(frame.camera, parameters, disconnect=disconnect)
    return pipeline.process(Frame(frame.camera, parameters, frame.depth, None)).labels


def _realtime(frame: RecordedFrame, smoothness: float) -> np.ndarray:
    segmenter = Segmenter(frame.camera, smoothness=smoothness, min_plane_pixels=MIN_PIXELS)
    return segmenter.process(frame.depth).plane_labels


METHODS: dict[str, Callable[[RecordedFrame, float], np.ndarray]] = {
    "paper": _published,
    "paper, no disconnection": lambda frame, smoothness: _published(frame, smoothness, False),
    "real-time": _realtime,
}


def sweep_settings(data: Path, every: int, out: Path) -> Iterator[str]:
    """The paper's figures 5 and 6, with and without the disconnection of its figure 4."""
    frames = [*FrameFolder(data / "abw_a"), *FrameFolder(data / "abw_b")][::every]

    def counts(found: list[np.ndarray], tolerance: float = 0.8) -> np.ndarray:
        pairs = zip(frames, found, strict=True)
        return np.sum([hoover_counts(f.planes, x, f.depth, tolerance) for f, x in pairs], axis=0)

    by_lambda, by_tolerance = {}, {}
    for name, method in METHODS.items():
        found = {value: [method(frame, value) for frame in frames] for value in LAMBDAS}
        by_lambda[name] = np.array([counts(found[value]) for value in LAMBDAS])
        by_tolerance[name] = [counts(found[PUBLISHED_LAMBDA], value)[0] for value in TOLERANCES]
    _plot(by_lambda, by_tolerance).savefig(out / "hoover.png", dpi=80)

    published = LAMBDAS.index(PUBLISHED_LAMBDA)
    yield table(
        (f"Lambda {PUBLISHED_LAMBDA}", *CLASSES, "true", "found"),
        [(name, *values[published]) for name, values in by_lambda.items()],
    )
    yield table(
        ("Correct at lambda", *map(str, LAMBDAS)),
        [(name, *values[:, 0]) for name, values in by_lambda.items()],
    )
    yield table(
        ("Correct at tolerance", *(f"{100 * value:.0f} %" for value in TOLERANCES)),
        [(name, *values) for name, values in by_tolerance.items()],
    )


def _plot(by_lambda: dict[str, np.ndarray], by_tolerance: dict[str, list[int]]) -> Figure:
    figure = Figure((11, 6), layout="constrained")
    *class_plots, tolerance_plot = figure.subplots(2, 3).flat
    for name in METHODS:
        for index, plot in enumerate(class_plots):
            plot.plot(LAMBDAS, by_lambda[name][:, index], ".-")
            plot.set(title=CLASSES[index], xlabel="lambda (smoothness)", ylabel="regions")
        tolerance_plot.plot(100 * np.array(TOLERANCES), by_tolerance[name], ".-", label=name)
    tolerance_plot.set(title=f"correct, lambda {PUBLISHED_LAMBDA}", xlabel="tolerance, %")
    tolerance_plot.legend()
    for plot in figure.axes:
        plot.set_ylim(bottom=0)
    return figure
