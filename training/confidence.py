"""Fitting the model of confidence, on simulated scenes that the detector has not met."""

from collections.abc import Mapping

import numpy as np

from rgbd_segmentation.gmm.realtime.cues import TRAINED_SIZE, CueMaker
from rgbd_segmentation.gmm.realtime.detector import Detector
from rgbd_segmentation.gmm.realtime.hysteresis import spread_objectness
from rgbd_segmentation.gmm.realtime.occlusion import rejoin
from rgbd_segmentation.gmm.realtime.sampling import CELL, Sampler, Samples
from rgbd_segmentation.gmm.realtime.seeds import grow_seeds
from rgbd_segmentation.gmm.realtime.selection import CellPoints, select_objects
from rgbd_segmentation.simulation.clutter.frames import ClutterFrame, clutter_frames
from rgbd_segmentation.simulation.clutter.materials import Materials
from training.examples import SHAPE, supports
from training.logistic import fit_logistic

_SEEDS = range(1_000_000, 1_000_400)
_WHOLE = 0.75  # the F-measure above which a seed is one whole object


def fit_confidence(weights: Mapping[str, np.ndarray]) -> np.ndarray:
    """The weights of `selection.confidences`, for a detector with these weights."""
    materials = Materials(variety=60)
    frames = (next(clutter_frames(seed, materials, SHAPE)) for seed in _SEEDS)
    judged = [_judged(frame, weights) for frame in frames]
    return fit_logistic(*map(np.concatenate, zip(*judged, strict=True)))


def _judged(
    frame: ClutterFrame, weights: Mapping[str, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The traits of what is found in a frame, and whether each is one whole object."""
    sampler = Sampler(frame.camera)
    maker = CueMaker(sampler)
    maker.pool(Samples(frame.camera.to_metres(frame.depth), frame.color, True))
    support = supports(frame.depth, frame.camera.fx, frame.up, np.random.default_rng(0))[0]
    evidence = Detector(maker.relate(support), weights).detect()
    points = CellPoints(maker.nearness.copy(), sampler.cell_rays)
    spread_objectness(evidence, points.nearness)
    seeds = rejoin(grow_seeds(evidence), points.nearness)
    found = select_objects(seeds, evidence.objectness, points, support[:3], TRAINED_SIZE)

    shared = np.zeros((len(found.traits), frame.objects.max() + 2))
    np.add.at(shared, (found.seeds.repeat(CELL, 0).repeat(CELL, 1), frame.objects), 1)
    f = 2 * shared / (shared.sum(axis=0) + shared.sum(axis=1)[:, None] + 1e-9)
    return found.traits[1:], f[1:, 1:].max(axis=1) > _WHOLE
