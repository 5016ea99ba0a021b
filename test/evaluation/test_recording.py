from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from rgbd_segmentation import Parameters
from rgbd_segmentation.evaluation.recording import score_recording
from test.recordings.samples import CAMERA, numbered_frame

LEFT = np.tile(np.arange(CAMERA.width) < 32, (CAMERA.height, 1)).astype(np.uint16)
FRAME = replace(numbered_frame(0), planes=1 + LEFT, objects=LEFT)


def answering(*labels, pipeline="gmm"):
    """A segmenter that gives these label images in turn."""
    results = (SimpleNamespace(plane_labels=each, object_labels=each) for each in labels)
    return SimpleNamespace(
        parameters=Parameters(pipeline=pipeline), process=lambda *_: next(results)
    )


def test_planes_are_summed_objects_averaged_and_ids_pooled():
    scores = score_recording([FRAME] * 3, answering(5 * LEFT, 5 * LEFT, 0 * LEFT))

    assert (scores.frames, scores.planes.correct, scores.planes.true) == (3, 2, 6)
    assert scores.objects.overlap_f == pytest.approx(2 / 3)
    assert scores.plane_ids == scores.object_ids == pytest.approx((1 / 2, 1 / 3))


def test_frames_without_truth_are_not_scored():
    bare = replace(FRAME, planes=None, objects=None, pose=None)

    scores = score_recording([FRAME, bare, FRAME], answering(*[LEFT] * 3, pipeline="planar"))

    assert (scores.frames, scores.planes.true) == (3, 4)
    assert scores.objects is scores.plane_ids is scores.object_ids is None
