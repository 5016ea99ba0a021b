"""The object scores, and what each stage adds to them.

python -m benchmarks.objects [--data DIR] [--picture FILE]
"""

import argparse
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

from rgbd_segmentation import Segmenter
from rgbd_segmentation.cli.messages import table
from rgbd_segmentation.drawing.overlay import overlay
from rgbd_segmentation.evaluation.recording import RecordingScores, score_recording
from rgbd_segmentation.gmm.realtime.painting import Band
from rgbd_segmentation.gmm.realtime.seeds import ROUNDS, STRONG
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.recordings.recording import RecordedFrame
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import Simulator
from training.rendering import cluttered_frame

_UNSEEN_SEEDS = range(100_000, 100_060)
_CASES = ("touching", "stacked", "camouflaged", "printed", "card", "bin", "room")


def _from_cells(
    _self: object,
    frame: RecordedFrame,
    cells: tuple,
    labels: np.ndarray,
    ids: np.ndarray,
    _mixtures: np.ndarray,
) -> tuple:
    """Give every measured pixel its cell's label."""
    step, columns = frame.camera.width // cells.columns, cells.columns
    blocks = (
        np.append(ids, np.uint16(0))[labels].reshape(-1, columns).repeat(step, 0).repeat(step, 1)
    )
    image = np.zeros(frame.camera.shape, np.uint16)
    image[: blocks.shape[0], : blocks.shape[1]] = blocks
    image *= frame.depth > 0
    return image, np.bincount(image.ravel(), minlength=ids.max(initial=0) + 1)[ids]


_NO_PATCH_CUT = {"pipeline.cut_patches": lambda _solver, _layout, _odds, seeds, *_: seeds.of_patch}
_NO_PIXEL_CUT = {"pixel_cut.Band.with_room": lambda _, build=Band.with_room: build(0)}
# What stands in for each stage, by its name within the real-time package.
WITHOUT = {
    "depth clean-up": {"cells._HOLE_REACH": 0, "cells.without_flying": lambda depth: depth},
    "mean shift": {"cells.mean_shift": lambda colors, *_: colors},
    "shape network": {"seeds.ROUNDS": [r._replace(network="local", bridges=False) for r in ROUNDS]},
    "links behind occluders": {"seeds.ROUNDS": [r._replace(bridges=False) for r in ROUNDS]},
    "hysteresis": {"seeds.ROUNDS": [r._replace(weak=STRONG) for r in ROUNDS]},
    "graph cut on patches": _NO_PATCH_CUT,
    "graph cut on pixels": _NO_PIXEL_CUT,
    "both graph cuts": _NO_PATCH_CUT | _NO_PIXEL_CUT,
    "return to pixels": {"pipeline.PixelCut.label": _from_cells},
}


def _scores(frames: Sequence, **parameters: object) -> RecordingScores:
    return score_recording(frames, Segmenter(frames[0].camera, pipeline="gmm", **parameters))


def _cold(frames: Sequence) -> str:
    scores = _scores(frames, warm_start=False).objects
    return " / ".join(f"{100 * score:.1f}" for score in scores[:3])


def accuracy(data: Path) -> str:
    """The uncropped scenes are also scored with their depth cropped as mOSD's is."""
    names = ("mosd_test", "mosd_learn", "osd_uncropped", "bin_picking")
    sets = {name: list(FrameFolder(data / name)) for name in names}
    sets["osd_uncropped, cropped"] = [
        replace(f, depth=f.depth * f.labelled) for f in sets["osd_uncropped"]
    ]
    rows = [(name, len(frames), _cold(frames)) for name, frames in sets.items()]
    return table(("Frames", "Count", "Overlap F / boundary F / %75"), rows)


def stages(data: Path) -> str:
    """Each stage left out in turn, with the same weights."""
    sets = list(FrameFolder(data / "mosd_test")), [cluttered_frame(seed) for seed in _UNSEEN_SEEDS]
    rows = [("nothing", *map(_cold, sets))]
    for name, stand_ins in WITHOUT.items():
        for target, stand_in in stand_ins.items():
            patch(f"rgbd_segmentation.gmm.realtime.{target}", stand_in).start()
        rows.append((name, *map(_cold, sets)))
        patch.stopall()
    return table(("Without", "mosd_test", "Simulated clutter"), rows)


def steadiness(data: Path) -> str:
    """A hand-held camera: two seconds of each simulated scene, and a real desk."""
    sets = {name: list(Simulator().frames(SCENES[name], 60)) for name in _CASES}
    sets["tum_xyz"] = list(FrameFolder(data / "tum_xyz"))
    rows = []
    for name, frames in sets.items():
        warm, cold = _scores(frames), _scores(frames, warm_start=False)
        overlap = f"{100 * warm.objects.overlap_f:.1f}" if warm.objects else ""
        rows.append(
            (name, overlap, *(f"{100 * s.object_ids.persistence:.1f}" for s in (warm, cold)))
        )
    return table(("Scene", "Overlap F", "Ids kept, %", "Without warm start"), rows)


def picture() -> np.ndarray:
    """Three simulated scenes above their objects, in BGR."""
    columns = []
    for frame in map(cluttered_frame, _UNSEEN_SEEDS[:3]):
        result = Segmenter(frame.camera, pipeline="gmm").process(frame.depth, frame.color)
        columns.append(
            np.vstack(
                [frame.color, overlay(frame.color, 0 * result.plane_labels, result.object_labels)]
            )
        )
    return cv2.resize(
        np.hstack(columns)[..., ::-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    data = os.environ.get("RGBD_SEGMENTATION_DATA")
    parser.add_argument("--data", type=Path, default=data, required=not data, help="frame folders")
    parser.add_argument("--picture", help="also draw the picture for the docs")
    arguments = parser.parse_args()
    for measure in (accuracy, stages, steadiness):
        print(measure(arguments.data), end="\n\n", flush=True)
    if arguments.picture:
        cv2.imwrite(arguments.picture, picture(), [cv2.IMWRITE_JPEG_QUALITY, 80])


if __name__ == "__main__":
    main()
