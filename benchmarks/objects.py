"""The object scores, and what the graph cut and the warm start add to them.

python -m benchmarks.objects [--data DIR] [--picture FILE]
"""

import argparse
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np

from rgbd_segmentation import Segmenter
from rgbd_segmentation.cli.messages import table
from rgbd_segmentation.drawing.overlay import overlay
from rgbd_segmentation.evaluation.objects import object_scores
from rgbd_segmentation.evaluation.recording import score_recording
from rgbd_segmentation.graphcut.solver import Solver
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.recordings.recording import RecordedFrame
from rgbd_segmentation.result import Result
from rgbd_segmentation.simulation.clutter.frames import clutter_frames
from rgbd_segmentation.simulation.clutter.materials import Materials
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import Simulator

SETS = ("hots", "clutter_*", "mosd_test", "osd_uncropped", "bin_picking", "wrist_bin")
_PICTURED_SEEDS = (2_000_002, 2_000_003, 2_000_004)
_WHOLE = 0.75  # the F-measure above which an object is right


def labelled_frames(data: Path, pattern: str) -> list[RecordedFrame]:
    """The frames that hold true objects, in all the folders whose names match."""
    frames = (frame for folder in sorted(data.glob(pattern)) for frame in FrameFolder(folder))
    return [frame for frame in frames if frame.objects is not None and frame.objects.any()]


def segment(frames: Iterable[Any], **parameters: Any) -> list[Result]:
    """Each frame on its own."""
    return [
        Segmenter(f.camera, pipeline="gmm", **parameters).process(f.depth, f.color) for f in frames
    ]


def segment_without_cut(frames: Iterable[RecordedFrame]) -> list[Result]:
    """Every sample takes the seed label of its cell."""

    def seeds(_solver: Solver, _band: Any, detection: Any, *_: Any) -> np.ndarray:
        return detection.seeds.repeat(2, axis=0).repeat(2, axis=1)

    with patch("rgbd_segmentation.gmm.realtime.pipeline.cut_band", seeds):
        return segment(frames)


def mean_scores(frames: Sequence[RecordedFrame], results: Sequence[Result]) -> np.ndarray:
    """Overlap F, boundary F and %75, in percent."""
    pairs = zip(frames, results, strict=True)
    return 100 * np.mean(
        [object_scores(f.objects, r.object_labels, f.labelled)[:3] for f, r in pairs], axis=0
    )


def right_if_confident(frames: Sequence[RecordedFrame], results: Sequence[Result]) -> np.ndarray:
    """The percent of found objects that are right, in the more confident half and in the other."""
    judged = []
    for frame, result in zip(frames, results, strict=True):
        is_scored = (
            np.ones(frame.objects.shape, bool) if frame.labelled is None else frame.labelled > 0
        )
        areas = np.bincount(frame.objects[is_scored], minlength=2)
        for found in result.objects:
            under = frame.objects[(result.object_labels == found.id) & is_scored]
            if 2 * len(under) > found.pixel_count:
                f = 2 * np.bincount(under, minlength=len(areas)) / (areas + len(under))
                judged.append((found.confidence, f[1:].max() > _WHOLE))
    is_right = [right for _, right in sorted(judged, key=lambda pair: -pair[0])]
    return 100 * np.array([half.mean() for half in np.array_split(is_right, 2)])


def accuracy(data: Path) -> str:
    """Each set: as it is, without the graph cut, and without colour."""
    rows = []
    for name in SETS:
        frames = labelled_frames(data, name)
        results = segment(frames)
        variants = (
            results,
            segment_without_cut(frames),
            segment(replace(f, color=None) for f in frames),
        )
        figures = (
            *(mean_scores(frames, each) for each in variants),
            right_if_confident(frames, results),
        )
        rows.append((f"`{name}`", len(frames), *map(_slashed, figures)))
    return table(("Set", "Frames", "Scores", "Without the cut", "Without colour", "Right, %"), rows)


def steadiness(data: Path) -> str:
    """A hand-held camera: two seconds of two simulated scenes, and a real desk."""
    sets = {name: list(Simulator().frames(SCENES[name], 60)) for name in ("bin", "room")}
    sets["tum_xyz"] = list(FrameFolder(data / "tum_xyz"))
    rows = []
    for name, frames in sets.items():
        segmenters = (
            Segmenter(frames[0].camera, pipeline="gmm", warm_start=w) for w in (True, False)
        )
        kept = (score_recording(frames, each).object_ids.persistence for each in segmenters)
        rows.append((f"`{name}`", *(f"{100 * share:.1f}" for share in kept)))
    return table(("Scene", "Ids kept, %", "Without the warm start"), rows)


def picture() -> np.ndarray:
    """Three simulated scenes above their objects, in BGR."""
    materials = Materials()
    frames = [next(clutter_frames(seed, materials)) for seed in _PICTURED_SEEDS]
    columns = [
        np.vstack(
            [frame.color, overlay(frame.color, 0 * result.plane_labels, result.object_labels)]
        )
        for frame, result in zip(frames, segment(frames), strict=True)
    ]
    return np.hstack(columns)[..., ::-1]


def _slashed(figures: np.ndarray) -> str:
    return " / ".join(f"{figure:.1f}" for figure in figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    data = os.environ.get("RGBD_SEGMENTATION_DATA")
    parser.add_argument("--data", type=Path, default=data, required=not data, help="frame folders")
    parser.add_argument("--picture", help="also draw the picture for the docs")
    arguments = parser.parse_args()
    for measure in (accuracy, steadiness):
        print(measure(arguments.data), end="\n\n", flush=True)
    if arguments.picture:
        cv2.imwrite(arguments.picture, picture(), [cv2.IMWRITE_JPEG_QUALITY, 85])


if __name__ == "__main__":
    main()
