"""The tables of docs/boxes.md: python -m benchmarks.boxes [--scenes 300] [--still 5] [--bin FOLDER]

Each random scene is segmented from a cold start, with `gmm` and the true up.
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.box_scenes import NEAREST, Trial, random_trial
from rgbd_segmentation import Result, Segmenter
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.result import Object
from rgbd_segmentation.simulation.simulator import KINECT, Simulator
from rgbd_segmentation.simulation.solids import Shape
from rgbd_segmentation.simulation.truth import SimulatedFrame, TrueBox

_SHAPES = {
    Shape.BOX: "box",
    Shape.CYLINDER: "cylinder",
    Shape.CUP: "cylinder",
    Shape.SPHERE: "sphere",
}
_SLACK = {"stereo": 2}  # times 5 mm in the centre and 10 mm in each length


class Verdict(NamedTuple):
    """How one reported object compares with the solid that covers most of it."""

    name: str  # empty if that is no object
    is_lifted: bool
    has_support: bool
    has_right_support: bool
    is_support_a_plane: bool  # whether enough of it shows to be among the planes
    support_degrees: float
    has_right_shape: bool
    is_complete: bool
    center_error: float
    length_error: float

    def is_accurate(self, sensor: str) -> bool:
        """Whether the box is good enough to grasp by."""
        limit = 0.005 * _SLACK.get(sensor, 1)
        return self.center_error <= limit and self.length_error <= 2 * limit


def judge(trial: Trial, truth: SimulatedFrame, result: Result) -> Iterator[Verdict]:
    """A verdict on each of a result's objects."""
    planes = {plane.id: plane for plane in result.planes}
    true_faces = {i: np.bincount(truth.planes[result.plane_labels == i]).argmax() for i in planes}
    for found in result.objects:
        support = planes.get(found.support_id)
        degrees = math.degrees(math.acos(min(support.normal @ truth.up, 1))) if support else 0.0
        true_id = np.bincount(truth.objects[result.object_labels == found.id]).argmax()
        if not true_id:
            yield Verdict(
                "", False, bool(support), False, False, degrees, False, found.is_complete, 1, 1
            )
            continue
        box = truth.boxes[true_id]
        solid, under = trial.scene[box.solid], trial.supports[box.solid]
        true_face = under and trial.scene.plane_id(under)
        yield Verdict(
            box.solid,
            under is None,
            bool(support),
            true_faces.get(found.support_id) == true_face,
            true_face in true_faces.values(),
            degrees,
            found.shape == _SHAPES.get(solid.shape, "other"),
            found.is_complete,
            float(np.linalg.norm(found.center - box.center)),
            _length_error(found, box),
        )


def _length_error(found: Object, box: TrueBox) -> float:
    """The largest difference between each length and the true one of the nearest direction."""
    nearest = abs(found.rotation.T @ box.rotation).argmax(axis=1)
    return float(abs(found.size - box.size[nearest]).max())


def summary(verdicts: Sequence[Verdict], sensor: str) -> dict[str, str]:
    """The rows of the table, for one sensor."""

    def share(flags: Sequence[bool]) -> str:
        return f"{100 * np.mean(flags):.1f} % of {len(flags)}"

    real = [v for v in verdicts if v.name]
    lifted = [v.has_support for v in real if v.is_lifted]
    complete = [v for v in verdicts if v.is_complete]
    return {
        "Steepest support": f"{max(v.support_degrees for v in verdicts):.0f}°",
        "Lifted things with a support": f"{sum(lifted)} of {len(lifted)}",
        "Standing things with the right one": share(
            [v.has_right_support for v in real if not v.is_lifted]
        ),
        "The same, where that shows as a plane": share(
            [v.has_right_support for v in real if v.is_support_a_plane]
        ),
        "Right shape": share([v.has_right_shape for v in real]),
        "Complete": share([v.is_complete for v in verdicts]),
        "Accurate, of the complete": share([v.is_accurate(sensor) for v in complete]),
        "Accurate, of the complete cylinders": share(
            [v.is_accurate(sensor) for v in complete if v.name.startswith("cylinder")]
        ),
    }


def trial_verdicts(sensor: str, seeds: range) -> list[Verdict]:
    """The verdicts on all objects in these random scenes."""
    simulator, segmenter = Simulator(sensor=sensor), Segmenter(KINECT, pipeline="gmm")
    verdicts: list[Verdict] = []
    for seed in seeds:
        trial = random_trial(seed, sensor)
        truth = simulator.render(trial.scene, trial.pose)
        segmenter.reset()
        verdicts += judge(trial, truth, segmenter.process(truth.depth, truth.color, up=truth.up))
    return verdicts


def still_ranges(sensor: str, seeds: range, frames: int = 90) -> list[float]:
    """For each object before a still camera, the most that one of its lengths varies."""
    simulator, segmenter, ranges = Simulator(sensor=sensor), Segmenter(KINECT, pipeline="gmm"), []
    for seed in seeds:
        trial, sizes = random_trial(seed, sensor), defaultdict(list)
        segmenter.reset()
        for _ in range(frames):
            truth = simulator.render(trial.scene, trial.pose)
            for found in segmenter.process(truth.depth, truth.color, up=truth.up).objects:
                sizes[found.id].append(found.size)
        ranges += [np.ptp(rows, axis=0).max() for rows in sizes.values() if len(rows) > frames / 2]
    return ranges


def print_heights(path: Path) -> None:
    """Each id's heights over a recording, and the tilt of its box from the most common support."""
    folder = FrameFolder(path)
    segmenter, rows = Segmenter(folder.camera, pipeline="gmm"), defaultdict(list)
    for frame in folder:
        result = segmenter.process(frame.depth, frame.color)
        supports = [found.support_id for found in result.objects if found.support_id]
        floor = max(result.planes, key=lambda plane: supports.count(plane.id))
        for found in result.objects:
            tilt = math.degrees(math.acos(min(abs(found.rotation[:, 2] @ floor.normal), 1)))
            rows[found.id].append(f"{1000 * found.size[2]:.0f} mm at {tilt:.0f}°")
    for label, row in rows.items():
        print(f"Object {label}: {', '.join(row)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=300, help="for each sensor")
    parser.add_argument(
        "--still", type=int, default=5, help="scenes that are watched for 90 frames"
    )
    parser.add_argument("--bin", type=Path, help="a frame folder of things in a bin")
    arguments = parser.parse_args()
    columns = {}
    for index, sensor in enumerate(NEAREST):
        first = index * arguments.scenes
        column = summary(trial_verdicts(sensor, range(first, first + arguments.scenes)), sensor)
        if ranges := still_ranges(sensor, range(first, first + arguments.still)):
            steady = sum(each <= 0.005 for each in ranges)
            column["Lengths within 5 mm over 90 still frames"] = f"{steady} of {len(ranges)}"
        columns[sensor] = column
    print(f"| | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for row in column:
        print(f"| {row} | {' | '.join(each[row] for each in columns.values())} |")
    if arguments.bin:
        print_heights(arguments.bin)


if __name__ == "__main__":
    main()
