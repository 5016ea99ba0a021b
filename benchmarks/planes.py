"""The accuracy tables of docs/planes.md: python -m benchmarks.planes DATA

DATA holds the frame folders that the tables name.
"""

import argparse
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import cv2
import numpy as np

from rgbd_segmentation import Segmenter
from rgbd_segmentation.evaluation.hoover import HooverCounts
from rgbd_segmentation.evaluation.recording import IdScores, score_recording
from rgbd_segmentation.graphcut.problem import Graph, Labelling, Moves
from rgbd_segmentation.graphcut.solver import Solver
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.simulation.paths import sway
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.sensors import SENSORS
from rgbd_segmentation.simulation.simulator import KINECT, Simulator

_BOX_FACE_PIXELS = 5000


class Crowd(NamedTuple):
    """Shares of pixels, before a still camera."""

    on_people: float  # of the people's, those labelled as planes
    kept: float  # of the labelled ones that do not move, those with the same id 30 frames later
    labelled: float  # of those that do not move


def plane_counts(*paths: Path, zoom: float = 1.0, **parameters: object) -> HooverCounts:
    """With a `zoom`, only the depth is kept that an image so much coarser would project."""
    counts = []
    for folder in map(FrameFolder, paths):
        is_kept = np.zeros(folder.camera.shape, bool)
        is_kept[np.ix_(*(np.arange(0, side, zoom).astype(int) for side in is_kept.shape))] = True
        frames = (replace(frame, depth=frame.depth * is_kept) for frame in folder)
        counts.append(score_recording(frames, Segmenter(folder.camera, **parameters)).planes)
    return HooverCounts(*np.sum(counts, axis=0).tolist())


@contextmanager
def without_the_cut() -> Iterator[None]:
    """Each cell takes the label that fits it best, whatever its neighbours have."""

    def expand(_: Solver, __: Graph, labelling: Labelling, moves: Moves, ___: np.ndarray) -> None:
        for label, first, end in zip(moves.labels, moves.first, moves.first[1:], strict=False):
            sites, costs = moves.sites[first:end], moves.costs[first:end]
            wins = costs < labelling.costs[sites]
            labelling.labels[sites[wins]], labelling.costs[sites[wins]] = label, costs[wins]

    with patch.object(Solver, "expand", expand):
        yield


def id_scores(path: Path) -> IdScores:
    folder = FrameFolder(path)
    return score_recording(folder, Segmenter(folder.camera)).plane_ids


def crowd_scores(path: Path) -> Crowd:
    """A pixel's usual depth is its 80th percentile. A person is well in front of that."""
    folder = FrameFolder(path)
    segmenter, depths = Segmenter(folder.camera), [frame.depth for frame in folder]
    labels = np.array([segmenter.process(depth).plane_labels for depth in depths])
    usual = np.percentile(depths, 80, axis=0).astype(np.float32)
    in_front = ((depth > 0) & (depth < 0.85 * usual) & (depth < 4000) for depth in depths)
    square = np.ones((11, 11), np.uint8)
    people = np.array([cv2.morphologyEx(np.uint8(m), cv2.MORPH_OPEN, square) > 0 for m in in_front])
    still = np.array([(depth > 0) & (abs(depth - usual) < 0.03 * usual) for depth in depths])
    followed = (labels[:-30] > 0) & still[:-30] & still[30:]
    kept = (labels[:-30] == labels[30:])[followed].mean()
    return Crowd((labels[people] > 0).mean(), kept, (labels[still] > 0).mean())


def false_floor_planes(path: Path, camera_height: float) -> tuple[float, float]:
    """Other planes within 5 cm of the floor, a frame: all of them, and those beyond 1.5 m."""
    folder, depths = FrameFolder(path), []
    segmenter = Segmenter(folder.camera, camera_height=camera_height)
    for frame in folder:
        planes = segmenter.process(frame.depth).planes
        floor = next(plane for plane in planes if plane.kind == "floor")
        low = (p for p in planes if abs(p.centroid @ floor.normal + floor.offset) < 0.05)
        depths += [plane.centroid[2] for plane in low if plane.kind != "floor"]
    return len(depths) / len(folder), np.sum(np.array(depths) > 1.5) / len(folder)


def error_coverage(sensor: str, views: int) -> np.ndarray:
    """The shares of simulated planes whose normal, and whose offset, is within two deviations."""
    simulator, is_within = Simulator(sensor=sensor, color=False), []
    names = itertools.cycle(["room", "bin", "lid", "room", "obstacles", "stacked", "touching"])
    for view, name in zip(range(views), names, strict=False):
        frame = simulator.render(SCENES[name], sway(SCENES[name].view, 1.7 * view))
        result = Segmenter(KINECT).process(frame.depth)
        for plane in result.planes:
            faces = np.bincount(frame.planes[result.plane_labels == plane.id])
            if faces.max() > 0.8 * plane.pixel_count and faces.argmax() in frame.equations:
                true = frame.equations[faces.argmax()]
                errors = np.arccos(min(plane.normal @ true.normal, 1)), plane.offset - true.offset
                is_within.append(np.abs(errors) < 2 * np.r_[plane.normal_error, plane.offset_error])
    return np.mean(is_within, axis=0)


def right_angle_errors(path: Path) -> list[float]:
    """Degrees from 90, between the floor and a box's faces, for each pair that is not parallel.

    They are the large planes within 2 m; the floor may also be farther.
    """
    folder, errors = FrameFolder(path), []
    segmenter = Segmenter(folder.camera)
    for frame in folder:
        planes = segmenter.process(frame.depth).planes
        faces = [p for p in planes if p.pixel_count > _BOX_FACE_PIXELS and p.centroid[2] < 2]
        for first, second in itertools.combinations(faces, 2):
            error = np.degrees(np.arcsin(min(abs(first.normal @ second.normal), 1)))
            if error < 45:
                errors.append(error)
    return errors


def _real_rows(data: Path) -> Iterator[str]:
    abw = plane_counts(data / "abw_a", data / "abw_b", min_plane_pixels=100)
    yield f"ABW | {abw.correct} of {abw.true} correct, from {abw.found} found"
    for zoom in (1, 1.3, 2):
        nyu = plane_counts(data / "nyu", zoom=zoom)
        yield f"NYU, {zoom**-2:.0%} of its pixels | {nyu.correct} of {nyu.true} correct"
    with without_the_cut():
        abw = plane_counts(data / "abw_a", data / "abw_b", min_plane_pixels=100)
        nyu = plane_counts(data / "nyu")
    yield f"Without the cut | ABW {abw.correct} correct, NYU {nyu.correct}"
    tables = plane_counts(data / "mosd_test")
    yield f"mOSD, the table as one plane | {tables.correct} of {tables.true}"
    yield f"TUM xyz | {id_scores(data / 'tum_xyz')}"
    errors = right_angle_errors(data / "tum_cabinet")
    yield f"TUM cabinet | median {np.median(errors):.2f} degrees from 90, {len(errors)} pairs"
    yield f"People | {crowd_scores(data / 'people')}"
    yield f"False planes on a floor: all, and far | {false_floor_planes(data / 'lab_floor', 0.63)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    print("| Case | Result |\n|---|---|")
    for row in _real_rows(parser.parse_args().data):
        print(f"| {row} |", flush=True)
    for sensor in SENSORS:
        print(f"| Errors within two deviations, {sensor} | {error_coverage(sensor, 28).round(3)} |")


if __name__ == "__main__":
    main()
