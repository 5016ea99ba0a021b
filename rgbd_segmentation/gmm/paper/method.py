"""The published method, stage by stage."""

from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.geometry.vectors import Vector
from rgbd_segmentation.gmm.colors import luv
from rgbd_segmentation.gmm.energy import PUBLISHED_SMOOTHNESS
from rgbd_segmentation.gmm.mixtures import samples_of
from rgbd_segmentation.gmm.paper.adjacency import dilated, largest_labels, seed_labels, side_labels
from rgbd_segmentation.gmm.paper.boundaries import (
    color_probability,
    depth_probability,
    reliable_boundaries,
)
from rgbd_segmentation.gmm.paper.cut import cut_pixels
from rgbd_segmentation.gmm.paper.preparation import filtered_depth, presegment
from rgbd_segmentation.graphcut.choice import create_solver
from rgbd_segmentation.graphcut.solver import Solver
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes
from rgbd_segmentation.regions.overlaps import overlaps
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.tracking.ids import fill_ids, id_counter, match_by_overlap

_SHADOW = 10  # pixels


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
    colors = luv(frame.color)  # type: ignore[arg-type]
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

    def __init__(self, parameters: Parameters) -> None:
        self._is_warm = parameters.warm_start
        self._smoothness = parameters.smoothness / PUBLISHED_SMOOTHNESS
        self._solver = create_solver(parameters.solver)
        self._last_id = id_counter()
        self._ids = np.zeros(0, np.uint16)
        self._labels: np.ndarray | None = None

    def prepare(self, frame: Frame) -> Stages:
        """The work that needs no planes, on a frame that has colour."""
        return stages(frame)

    def process(
        self, frame: Frame, found: Stages, planes: FoundPlanes, _up: Vector
    ) -> FoundObjects:
        """The segments of the next frame. None has a support."""
        if self._labels is None or planes.motion is None:
            self._labels = np.full(frame.camera.shape, NONE, np.int32)
        past, count = self._labels.ravel(), max(int(found.seeds.max()) + 1, 1)
        heirs = match_by_overlap(overlaps(past, len(self._ids), found.seeds.ravel(), count))
        hints = np.append(heirs if self._is_warm else np.full_like(heirs, NONE), NONE)[past]

        samples = samples_of(found.colors.reshape(-1, 3), found.depth.ravel())
        self._labels = cut_pixels(self._solver, samples, found.seeds, hints, self._smoothness)

        matches = match_by_overlap(overlaps(self._labels.ravel(), count, past, len(self._ids)))
        self._ids = np.append(self._ids, np.uint16(0))[matches]
        fill_ids(self._last_id, self._ids, self._ids)
        counts = np.bincount(self._labels.ravel(), minlength=count)
        order = np.argsort(-counts, kind="stable")
        return FoundObjects(
            self._ids[self._labels],
            self._ids[order],
            counts[order],
            np.ones(count),
            support_ids=np.zeros(count, np.uint16),
        )
