"""The real-time object finder, stage by stage. docs/objects.md describes the stages."""

from concurrent.futures import Future

import cv2
import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.gmm.energy import PUBLISHED_SMOOTHNESS
from rgbd_segmentation.gmm.realtime.band import find_band
from rgbd_segmentation.gmm.realtime.cues import CueMaker, familiar_scale
from rgbd_segmentation.gmm.realtime.cut import border_costs, cut_band
from rgbd_segmentation.gmm.realtime.detector import Detector, shipped_weights
from rgbd_segmentation.gmm.realtime.hysteresis import spread_objectness
from rgbd_segmentation.gmm.realtime.occlusion import rejoin
from rgbd_segmentation.gmm.realtime.own_depth import Masks, own_depth
from rgbd_segmentation.gmm.realtime.painting import paint_labels, paint_own_depth
from rgbd_segmentation.gmm.realtime.sampling import CELL, Sampler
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
from rgbd_segmentation.regions.found import FoundObjects, Movement, no_objects
from rgbd_segmentation.runtime.threads import Helpers, finished
from rgbd_segmentation.scene.coming import ComingPlanes
from rgbd_segmentation.sensor.frame import Frame

_NEVER = -10.0  # the log-odds of an object where the frame is to be ignored


class RealtimeObjects:
    """Finds the objects in one camera's frames, in order."""

    def __init__(self, camera: Camera, parameters: Parameters, helper: Helpers) -> None:
        self._parameters, self._weights, self._helper = parameters, shipped_weights(), helper
        self._smoothness = parameters.smoothness / PUBLISHED_SMOOTHNESS
        self._sampler = Sampler(camera)
        self._supports = SupportFinder(self._sampler)
        self._cues = CueMaker(self._sampler)
        self._detector = Detector(self._cues.cues, self._weights, helper)
        self._solver = create_solver(parameters.solver)
        self._keyframe: Keyframe | None = None

    def process(self, frame: Frame, planes: ComingPlanes) -> tuple[FoundObjects, Future]:
        """The objects in the next frame, and their `has_own_depth`, which the helper finds."""
        sampler, helper = self._sampler, self._helper
        samples = sampler.sample(frame) if min(sampler.cell_shape) > 1 else None
        if samples is None or not cv2.countNonZero(samples.depth):
            self._keyframe = None
            return no_objects(frame.camera.shape), finished(None)
        self._cues.pool(samples)
        points = CellPoints(self._cues.nearness.copy(), sampler.cell_rays)
        surfaces = helper.submit(self._supports.cell_planes, planes, points.nearness)
        borders = border_costs(samples, self._smoothness)

        movement = planes.movement.result()
        detection = self._detect(frame, movement, surfaces, points)
        band = find_band(detection.seeds, samples)
        labels = cut_band(self._solver, band, detection, borders)

        cells = np.s_[::CELL, ::CELL]
        masks = Masks(labels[cells].copy(), samples.depth[cells].copy(), sampler.picked_rays)

        def find_own_depth() -> np.ndarray:
            noise, count = movement.noise, len(detection.traits)
            is_own = own_depth(masks, surfaces.result(), noise, count, CELL * sampler.slope)
            return paint_own_depth(frame, sampler, labels, masks, is_own, band, noise)

        has_own_depth = helper.submit(find_own_depth)
        return self._report(frame, labels, detection), has_own_depth

    def _detect(
        self, frame: Frame, movement: Movement, surfaces: Future[CellPlanes], points: CellPoints
    ) -> Detection:
        """The seeds: carried over if the scene is as it was, and else found anew."""
        grey, carried = self._cues.grey.copy(), None
        if self._keyframe and movement.motion is not None:
            carried = self._keyframe.carry(movement.motion, points, grey, movement.noise)
            if carried.is_enough:
                return carried.detection

        planes, max_size = surfaces.result(), self._parameters.max_object_size
        support = planes.equations[planes.support]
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

    def _report(self, frame: Frame, labels: np.ndarray, detection: Detection) -> FoundObjects:
        pixels, counts = paint_labels(frame, self._sampler.step, labels, len(detection.traits))
        ids = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        chances = confidences(detection.traits[ids], self._weights["confidence"])
        return FoundObjects(pixels, ids.astype(np.uint16), counts[ids], chances)
