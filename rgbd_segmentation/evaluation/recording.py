"""Every score that a recording's ground truth allows."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from rgbd_segmentation.evaluation.hoover import HooverCounts, hoover_counts
from rgbd_segmentation.evaluation.objects import ObjectScores, object_scores
from rgbd_segmentation.evaluation.persistence import PosedLabels, id_persistence
from rgbd_segmentation.segmenter import Segmenter


class IdScores(NamedTuple):
    """Shares from 0 to 1. Labelling little would make persistence easy, so read them together."""

    persistence: float  # of the labelled points still visible a frame later, those with the same id
    labelled: float  # of the pixels that have depth, those that have an id


class RecordingScores(NamedTuple):
    """A score is None without its ground truth. Objects are scored for the gmm pipeline only."""

    frames: int
    planes: HooverCounts | None  # summed over frames
    objects: ObjectScores | None  # averaged over frames
    plane_ids: IdScores | None  # needs poses
    object_ids: IdScores | None


def score_recording(frames: Iterable[Any], segmenter: Segmenter) -> RecordingScores:
    """Segment recorded or simulated frames in order, and score each that has ground truth."""
    finds_objects = segmenter.parameters.pipeline == "gmm"
    plane_counts, object_shares = [], []
    plane_ids, object_ids = _IdTally(), _IdTally()
    count = 0
    for frame in frames:
        count += 1
        result = segmenter.process(frame.depth, frame.color)
        has_depth = (frame.depth > 0) & np.isfinite(frame.depth)
        if frame.planes is not None:
            plane_counts.append(hoover_counts(frame.planes, result.plane_labels, has_depth))
        plane_ids.add(frame, result.plane_labels, has_depth)
        if finds_objects:
            object_ids.add(frame, result.object_labels, has_depth)
        if finds_objects and frame.objects is not None:
            labelled = getattr(frame, "labelled", None)
            object_shares.append(object_scores(frame.objects, result.object_labels, labelled))
    return RecordingScores(
        frames=count,
        planes=HooverCounts(*np.sum(plane_counts, axis=0).tolist()) if plane_counts else None,
        objects=ObjectScores(*np.mean(object_shares, axis=0).tolist()) if object_shares else None,
        plane_ids=plane_ids.scores(),
        object_ids=object_ids.scores(),
    )


class _IdTally:
    """Pools points over each pair of consecutive frames that both have a pose."""

    def __init__(self) -> None:
        self._before: PosedLabels | None = None
        self._pairs = self._kept = self._visible = self._labelled = self._measured = 0

    def add(self, frame: Any, labels: np.ndarray, has_depth: np.ndarray) -> None:
        now = None if frame.pose is None else PosedLabels(labels, frame.depth, frame.pose)
        if self._before and now:
            kept, visible = id_persistence(frame.camera, self._before, now)
            self._pairs += 1
            self._kept += kept
            self._visible += visible
        self._before = now
        self._labelled += int(np.count_nonzero(has_depth & (labels > 0)))
        self._measured += int(np.count_nonzero(has_depth))

    def scores(self) -> IdScores | None:
        if not self._pairs:
            return None
        return IdScores(self._kept / max(self._visible, 1), self._labelled / max(self._measured, 1))
