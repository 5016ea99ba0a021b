"""The accuracy table of docs/planes.md: python -m benchmarks.planes DATA

DATA holds the frame folders that the table names.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np

from rgbd_segmentation import Segmenter
from rgbd_segmentation.evaluation.hoover import HooverCounts
from rgbd_segmentation.evaluation.recording import IdScores, score_recording
from rgbd_segmentation.recordings.folder import FrameFolder

_BOX_FACE_PIXELS = 5000


def plane_counts(*paths: Path, **parameters: object) -> HooverCounts:
    folders = map(FrameFolder, paths)
    counts = [score_recording(f, Segmenter(f.camera, **parameters)).planes for f in folders]
    return HooverCounts(*np.sum(counts, axis=0).tolist())


def id_scores(path: Path) -> IdScores:
    folder = FrameFolder(path)
    return score_recording(folder, Segmenter(folder.camera)).plane_ids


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    abw = plane_counts(data / "abw_a", data / "abw_b", min_plane_pixels=100)
    nyu, tables = plane_counts(data / "nyu"), plane_counts(data / "mosd_test")
    ids, errors = id_scores(data / "tum_xyz"), right_angle_errors(data / "tum_cabinet")
    print("| Case | Result |\n|---|---|")
    print(f"| ABW | {abw.correct} of {abw.true} correct, from {abw.found} found |")
    print(f"| NYU | {nyu.correct} of {nyu.true} correct |")
    print(f"| mOSD, the table as one plane | {tables.correct} of {tables.true} |")
    print(f"| TUM xyz | id persistence {ids.persistence:.3f}, {ids.labelled:.0%} labelled |")
    print(f"| TUM cabinet | median {np.median(errors):.2f} degrees from 90, {len(errors)} pairs |")


if __name__ == "__main__":
    main()
