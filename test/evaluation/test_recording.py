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
    assert scores.plane_ids == scores.object_ids == pytest.approx((1 / 2, 1 / 3, None))


def test_frames_without_truth_are_not_scored():
    bare = replace(FRAME, planes=None, objects=None, pose=None)

    scores = score_recording([FRAME, bare, FRAME], answering(*[LEFT] * 3, pipeline="planar"))

    assert (scores.frames, scores.planes.true) == (3, 4)
    assert scores.objects is scores.plane_ids is scores.object_ids is None


def test_one_change_of_id_costs_little_over_one_frame_and_much_over_thirty():
    labels = [5 * LEFT] * 5 + [6 * LEFT] * 35

    ids = score_recording([FRAME] * 40, answering(*labels)).plane_ids

    assert ids.persistence == pytest.approx(38 / 39)
    assert ids.persistence_30 == pytest.approx(5 / 10)


def test_an_id_that_comes_back_is_kept_over_thirty_frames():
    labels = [5 * LEFT] + [0 * LEFT] * 29 + [5 * LEFT]

    ids = score_recording([FRAME] * 31, answering(*labels)).object_ids

    assert (ids.persistence, ids.persistence_30) == (0, 1)


def test_a_camera_that_has_turned_away_gives_no_figure_over_thirty_frames():
    turned = replace(FRAME, pose=FRAME.pose @ np.diag([-1, 1, -1, 1]))

    ids = score_recording([FRAME] * 30 + [turned], answering(*[LEFT] * 31)).plane_ids

    assert (ids.persistence, ids.persistence_30) == (1, None)


def test_ids_are_not_followed_from_one_camera_to_another():
    other = replace(FRAME, camera=replace(CAMERA, fx=2 * CAMERA.fx))

    ids = score_recording([FRAME, other, other], answering(LEFT, 2 * LEFT, 2 * LEFT)).plane_ids

    assert ids.persistence == 1
