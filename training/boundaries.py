"""Training the paper profile's two logistic boundary detectors."""

from collections.abc import Iterable

import cv2
import numpy as np

from rgbd_segmentation.gmm.cleanup import JUMP
from rgbd_segmentation.gmm.colors import luv
from rgbd_segmentation.gmm.network import Network
from rgbd_segmentation.gmm.paper.boundaries import color_cues, depth_cues
from rgbd_segmentation.gmm.paper.preparation import filtered_depth
from rgbd_segmentation.recordings.recording import RecordedFrame
from training.fitting import Examples, fit_network

_ON_BOUNDARY, _ELSEWHERE = 600, 1800  # pixels drawn from each frame


def train_boundary_detectors(frames: Iterable[RecordedFrame]) -> dict[str, Network]:
    """Learn the outlines of the true objects, from colour alone and from depth alone."""
    random = np.random.default_rng(0)
    found: dict[str, list[Examples]] = {"color": [], "depth": []}
    for frame in frames:
        colors = luv(frame.color)
        depth = filtered_depth(frame.depth * np.float32(frame.camera.depth_scale), colors)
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
        for name, cues in (("color", color_cues(colors)), ("depth", depth_cues(depth))):
            found[name].append(Examples(cues.T[pixels], is_outline.ravel()[pixels]))
    return {
        name: fit_network(Examples.joined(parts), (), epochs=20) for name, parts in found.items()
    }


def _range_within(image: np.ndarray, side: int) -> np.ndarray:
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))
