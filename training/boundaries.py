"""Train the paper profile's two boundary detectors: python -m training.boundaries DATA

DATA holds the frame folder mosd_learn.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from rgbd_segmentation.gmm.paper.boundaries import WEIGHTS, color_cues, depth_cues
from rgbd_segmentation.gmm.paper.cleanup import JUMP
from rgbd_segmentation.gmm.paper.colors import luv
from rgbd_segmentation.gmm.paper.preparation import filtered_depth
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.recordings.recording import RecordedFrame
from training.logistic import fit_logistic

_ON_BOUNDARY, _ELSEWHERE = 600, 1800  # pixels drawn from each frame


def train_boundary_detectors(frames: Iterable[RecordedFrame]) -> dict[str, np.ndarray]:
    """Learn the outlines of the true objects, from colour alone and from depth alone."""
    random, examples = np.random.default_rng(0), []
    for frame in frames:
        colors = luv(frame.color)
        depth = filtered_depth(frame.camera.to_metres(frame.depth), colors)
        is_outline = _range_within(frame.objects, 3) > 0
        # Furniture has outlines too, which the truth does not show.
        is_clear = (_range_within(frame.objects, 7) == 0) & (
            _range_within(depth, 5) < 2 * JUMP * depth
        )
        groups = ((is_outline, _ON_BOUNDARY), (is_clear, _ELSEWHERE))
        pixels = np.concatenate(
            [
                random.choice(np.flatnonzero(mask & (frame.depth > 0)), count)
                for mask, count in groups
            ]
        )
        examples.append(
            (color_cues(colors).T[pixels], depth_cues(depth).T[pixels], is_outline.take(pixels))
        )
    color, depth, answers = map(np.concatenate, zip(*examples, strict=True))
    return {"color": fit_logistic(color, answers), "depth": fit_logistic(depth, answers)}


def _range_within(image: np.ndarray, side: int) -> np.ndarray:
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    frames = list(FrameFolder(parser.parse_args().data / "mosd_learn"))[::3]
    np.savez(WEIGHTS, **train_boundary_detectors(frames))


if __name__ == "__main__":
    main()
