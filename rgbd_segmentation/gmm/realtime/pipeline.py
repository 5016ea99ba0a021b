"""The real-time object finder, stage by stage. docs/objects.md describes the stages."""

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.geometry.vectors import Vector
from rgbd_segmentation.gmm.energy import PUBLISHED_SMOOTHNESS
from rgbd_segmentation.gmm.realtime.band import find_band
from rgbd_segmentation.gmm.realtime.cues import CueMaker, familiar_scale
from rgbd_segmentation.gmm.realtime.cut import border_costs, cut_band
from rgbd_segmentation.gmm.realtime.detector import Detector, shipped_weights
from rgbd_segmentation.gmm.realtime.hysteresis import spread_objectness
from rgbd_segmentation.gmm.realtime.occlusion import rejoin
from rgbd_segmentation.gmm.realtime.own_depth import Masks, own_depth
from rgbd_segmentation.gmm.realtime.painting import paint_labels, paint_own_depth
from rgbd_segmentation.gmm.realtime.sampling import CELL, Sampler, Samples
from rgbd_segmentation.gmm.realtime.seeds import grow_seeds
from rgbd_segmentation.gmm.realtime.selection import (
    CellPoints,
    Detection,
    confidences,
    select_objects,
)
from rgbd_segmentation.gmm.realtime.support import CellPlanes, SupportFinder
from rgbd_segmentation.gmm.realtime.warm_start import Keyframe, tip
from rgbd_segmentation.graphcut.choice import create_solver
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes, no_objects
from rgbd_segmentation.sensor.frame import Frame

_NEVER = -10.0  # the log-odds of an object where the frame is to be ignored


class RealtimeObjects:
    """Finds the objects in one camera's frames, in order."""

    def __init__(self, camera: Camera, parameters: Parameters) -> None:
        self._parameters, self._weights = parameters, shipped_weights()
        self._smoothness = parameters.smoothness / PUBLISHED_SMOOTHNESS
        self._sampler = Sampler(camera)
        self._supports = SupportFinder(self._sampler)
        self._cues = CueMaker(self._sampler)
        self._detector = Detector(self._cues.cues, self._weights)
        self._solver = create_solver(parameters.solver)
        self._keyframe: Keyframe | None = None

    def prepare(self, frame: Frame) -> Samples | None:
        """The work that needs no planes. Gives None for an image too small to hold an object."""
        if min(self._sampler.cell_shape) < 2:
            return None
        samples = self._sampler.sample(frame)
        self._cues.pool(samples)
        return samples

    def process(
        self, frame: Frame, samples: Samples | None, planes: FoundPlanes, up: Vector
    ) -> FoundObjects:
        """The objects in the next frame."""
        sampler = self._sampler
        points = CellPoints(self._cues.nearness.copy(), sampler.cell_rays)
        if samples is None or not points.nearness.any():
            self._keyframe = None
            return no_objects(frame.camera.shape)
        surfaces = self._supports.cell_planes(planes, points.nearness, up)
        detection = self._detect(frame, planes, surfaces, points)

        band = find_band(detection.seeds, samples)
        labels = cut_band(self._solver, band, detection, border_costs(samples, self._smoothness))
        pixels, counts = paint_labels(frame, sampler.step, labels, len(detection.traits))

        masks = Masks(
            labels[::CELL, ::CELL].copy(), samples.depth[::CELL, ::CELL].copy(), sampler.picked_rays
        )
        is_own = own_depth(masks, surfaces, planes.noise, len(counts), CELL * sampler.slope)
        has_own_depth = paint_own_depth(frame, sampler, labels, masks, is_own, band, planes.noise)

        ids = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        chances = confidences(detection.traits[ids], self._weights["confidence"])
        return FoundObjects(pixels, ids.astype(np.uint16), counts[ids], chances, has_own_depth)

    def _detect(
        self, frame: Frame, planes: FoundPlanes, surfaces: CellPlanes, points: CellPoints
    ) -> Detection:
        """The seeds: carried over if the scene is as it was, and else found anew."""
        grey, carried = self._cues.grey.copy(), None
        if self._keyframe and planes.motion is not None:
            carried = self._keyframe.carry(planes.motion, points, grey, planes.noise)
            if carried.is_enough:
                return carried.detection

        support, max_size = surfaces.equations[surfaces.support], self._parameters.max_object_size
        self._cues.relate(support, familiar_scale(points.nearness, max_size))
        evidence = self._detector.detect()
        if carried:
            tip(evidence, carried.hints)
        if frame.ignore is not None:
            evidence.objectness[self._sampler.pick(frame.ignore)] = _NEVER
        spread_objectness(evidence, points.nearness)
        seeds = rejoin(grow_seeds(evidence), points.nearness)
        detection = select_objects(seeds, evidence.objectness, points, support[:3], max_size)
        if self._parameters.warm_start:
            self._keyframe = Keyframe(detection, points.nearness, grey, self._sampler.focals)
        return detection
