"""The published method, stage by stage."""

from concurrent.futures import Future
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.gmm.energy import PUBLISHED_SMOOTHNESS
from rgbd_segmentation.gmm.mixtures import samples_of
from rgbd_segmentation.gmm.paper.adjacency import dilated, largest_labels, seed_labels, side_labels
from rgbd_segmentation.gmm.paper.boundaries import (
    color_probability,
    depth_probability,
    reliable_boundaries,
)
from rgbd_segmentation.gmm.paper.colors import luv
from rgbd_segmentation.gmm.paper.cut import cut_pixels
from rgbd_segmentation.gmm.paper.preparation import filtered_depth, presegment
from rgbd_segmentation.graphcut.choice import create_solver
from rgbd_segmentation.graphcut.solver import Solver
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.regions.found import FoundObjects
from rgbd_segmentation.regions.overlaps import overlaps
from rgbd_segmentation.runtime.threads import finished
from rgbd_segmentation.scene.coming import ComingPlanes
from rgbd_segmentation.sensor.frame import Frame

_SHADOW = 10  # pixels
_MOST_PIXELS = 1920 * 1080  # It needs about 550 bytes for each.


class Stages(NamedTuple):
    """An HxW picture of each stage before the cut. Labels count from 0, and NONE is -1."""

    colors: np.ndarray  # HxWx3 Luv
    depth: np.ndarray  # metres, filled and filtered
    segments: np.ndarray
    color_probability: np.ndarray
    depth_probability: np.ndarray
    boundaries: np.ndarray
    band: np.ndarray
    seeds: np.ndarray


def stages(frame: Frame) -> Stages:
    """Sections 2.1 to 2.4, as far as the seed labels."""
    if frame.color is None:
        raise ValueError(
            "color is None; the paper profile of the gmm pipeline needs a colour image. "
            "The realtime profile can work from depth alone."
        )
    colors = luv(frame.color)
    depth = filtered_depth(frame.metres, colors)
    segments = presegment(colors)
    # Far from any measured pixel, a step in depth is only where filling stopped.
    is_known = dilated(frame.metres > 0, _SHADOW)
    probabilities = color_probability(colors), depth_probability(depth) * is_known
    boundaries = reliable_boundaries(*probabilities)
    band = dilated(boundaries)
    seeds = seed_labels(segments, band, side_labels(band, depth))
    return Stages(colors, depth, segments, *probabilities, boundaries, band, seeds)


def color_only_cut(rgb: np.ndarray) -> np.ndarray:
    """The paper's baseline without depth: the largest mean-shift segments seed the same cut."""
    colors = luv(rgb)
    segments = presegment(colors)
    outlines = cv2.morphologyEx(segments.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((3, 3)))
    seeds = largest_labels(np.where(dilated(outlines > 0), NONE, segments))
    samples = samples_of(colors.reshape(-1, 3), np.ones(segments.size))
    return cut_pixels(Solver(), samples, seeds, np.full_like(seeds, NONE), 1.0)


class PaperObjects:
    """Labels every pixel of each frame, structure and holes included."""

    def __init__(self, camera: Camera, parameters: Parameters) -> None:
        if camera.width * camera.height > _MOST_PIXELS:
            raise ValueError(
                f"the camera is {camera.width}x{camera.height}; the paper profile of gmm takes at "
                "most as many pixels as 1920x1080. Use the realtime profile, or smaller images."
            )
        self._is_warm = parameters.warm_start
        self._smoothness = parameters.smoothness / PUBLISHED_SMOOTHNESS
        self._solver = create_solver(parameters.solver)
        self._labels: np.ndarray | None = None  # the previous frame's, for the warm start

    def process(self, frame: Frame, planes: ComingPlanes) -> tuple[FoundObjects, Future]:
        """The segments of the next frame, and None for their `has_own_depth`."""
        found, is_same_scene = stages(frame), planes.movement.result().motion is not None
        hints = np.full(found.seeds.size, NONE)
        if self._is_warm and self._labels is not None and is_same_scene:
            hints = _likeliest_seeds(self._labels.ravel(), found.seeds.ravel())
        samples = samples_of(found.colors.reshape(-1, 3), found.depth.ravel())
        self._labels = cut_pixels(self._solver, samples, found.seeds, hints, self._smoothness)

        labels = (self._labels + 1).astype(np.uint16)
        if frame.ignore is not None:
            labels[frame.ignore] = 0
        counts = np.bincount(labels[labels > 0])
        ids = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        objects = FoundObjects(labels, ids.astype(np.uint16), counts[ids], np.ones(len(ids)))
        return objects, finished(None)


def _likeliest_seeds(previous: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """For each pixel, the seed label that its previous segment overlaps most, or NONE."""
    shared = overlaps(previous, int(previous.max()) + 1, seeds, max(int(seeds.max()) + 1, 1))
    return np.where(shared.any(axis=1), shared.argmax(axis=1), NONE)[previous]
