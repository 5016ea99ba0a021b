"""Every score that a recording's ground truth allows."""

from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.evaluation.hoover import HooverCounts, hoover_counts
from rgbd_segmentation.evaluation.objects import ObjectScores, object_scores
from rgbd_segmentation.evaluation.persistence import PosedLabels, id_persistence
from rgbd_segmentation.result import Result
from rgbd_segmentation.segmenter import Segmenter

_NEXT, _LATER = 1, 30  # frames over which ids are followed


class IdScores(NamedTuple):
    """Shares from 0 to 1. Labelling little would make persistence easy, so read them together."""

    persistence: float  # of the labelled points still visible a frame later, those with the same id
    labelled: float  # of the pixels that have depth, those that have an id
    persistence_30: float | None  # the same 30 frames later; None if no point is visible then


class FrameScores(NamedTuple):
    """One frame's scores. Each is None without its ground truth."""

    planes: HooverCounts | None
    objects: ObjectScores | None


class RecordingScores(NamedTuple):
    """A score is None without its ground truth. Objects are scored for the gmm pipeline only."""

    frames: int
    planes: HooverCounts | None  # summed over frames
    objects: ObjectScores | None  # averaged over frames
    plane_ids: IdScores | None  # needs poses
    object_ids: IdScores | None


def score_recording(frames: Iterable[Any], segmenter: Segmenter) -> RecordingScores:
    """Segment recorded or simulated frames in order, and score each that has ground truth."""
    scorer = Scorer(finds_objects=segmenter.parameters.pipeline == "gmm")
    for frame in frames:
        scorer.add(frame, segmenter.process(frame.depth, frame.color))
    return scorer.scores()


class Scorer:
    """Scores a recording's results as they come. Following ids costs more than all the rest."""

    def __init__(self, *, finds_objects: bool, follows_ids: bool = True) -> None:
        self._finds_objects, self._follows_ids = finds_objects, follows_ids
        self._frames = 0
        self._planes: list[HooverCounts] = []
        self._objects: list[ObjectScores] = []
        self._plane_ids, self._object_ids = _IdTally(), _IdTally()

    def add(self, frame: Any, result: Result) -> FrameScores:
        """Score the next recorded or simulated frame."""
        self._frames += 1
        planes = objects = None
        if frame.planes is not None:
            planes = hoover_counts(frame.planes, result.plane_labels, _has_depth(frame))
            self._planes.append(planes)
        if self._finds_objects and frame.objects is not None:
            labelled = getattr(frame, "labelled", None)
            objects = object_scores(frame.objects, result.object_labels, labelled)
            self._objects.append(objects)
        if self._follows_ids:
            self._plane_ids.add(frame, result.plane_labels)
        if self._follows_ids and self._finds_objects:
            self._object_ids.add(frame, result.object_labels)
        return FrameScores(planes, objects)

    def scores(self) -> RecordingScores:
        """The scores of the frames so far."""
        planes, objects = self._planes, self._objects
        return RecordingScores(
            frames=self._frames,
            planes=HooverCounts(*np.sum(planes, axis=0).tolist()) if planes else None,
            objects=ObjectScores(*np.mean(objects, axis=0).tolist()) if objects else None,
            plane_ids=self._plane_ids.scores(),
            object_ids=self._object_ids.scores(),
        )


class _IdTally:
    """Pools points over each pair of frames, 1 or 30 apart, of one camera and with poses."""

    def __init__(self) -> None:
        self._earlier: deque[PosedLabels | None] = deque([None] * _LATER, maxlen=_LATER)
        self._kept = {_NEXT: 0, _LATER: 0}
        self._visible = {_NEXT: 0, _LATER: 0}
        self._camera: Camera | None = None
        self._has_pair = False
        self._labelled = self._measured = 0

    def add(self, frame: Any, labels: np.ndarray) -> None:
        if frame.camera != self._camera:
            self._camera = frame.camera
            self._earlier.extend([None] * _LATER)
        now = None if frame.pose is None else PosedLabels(labels, frame.depth, frame.pose)
        for gap in (_NEXT, _LATER):
            if now and (before := self._earlier[-gap]):
                kept, visible = id_persistence(frame.camera, before, now)
                self._kept[gap] += kept
                self._visible[gap] += visible
                self._has_pair |= gap == _NEXT
        self._earlier.append(now)
        has_depth = _has_depth(frame)
        self._labelled += int(np.count_nonzero(has_depth & (labels > 0)))
        self._measured += int(np.count_nonzero(has_depth))

    def scores(self) -> IdScores | None:
        if not self._has_pair:
            return None
        kept, visible = self._kept, self._visible
        return IdScores(
            persistence=kept[_NEXT] / max(visible[_NEXT], 1),
            labelled=self._labelled / max(self._measured, 1),
            persistence_30=kept[_LATER] / visible[_LATER] if visible[_LATER] else None,
        )


def _has_depth(frame: Any) -> np.ndarray:
    return (frame.depth > 0) & np.isfinite(frame.depth)
