import functools
import itertools

import numpy as np
import pytest

from benchmarks.objects import (
    labelled_frames,
    mean_scores,
    right_if_confident,
    segment,
    segment_without_cut,
)
from rgbd_segmentation import Segmenter
from rgbd_segmentation.evaluation.recording import score_recording
from rgbd_segmentation.recordings.folder import FrameFolder


@functools.cache
def segmented(data, name):
    frames = labelled_frames(data, name)
    return frames, segment(frames)


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("hots", (87.2, 77.5, 88.5)),
        ("clutter_*", (86, 69.3, 83.5)),
        ("mosd_test", (92.5, 84, 94)),
        ("bin_picking", (60, 20, 25)),
    ],
)
def test_scores(data, name, least):
    scores = mean_scores(*segmented(data, name))
    assert (scores >= least).all(), scores


@pytest.mark.parametrize(("name", "gain"), [("hots", 2), ("clutter_*", 1), ("wrist_bin", 4)])
def test_the_graph_cut_improves_the_outlines(data, name, gain):
    frames, results = segmented(data, name)
    _, boundary_f, _ = mean_scores(frames, results) - mean_scores(
        frames, segment_without_cut(frames)
    )
    assert boundary_f > gain


@pytest.mark.parametrize(("name", "least"), [("hots", 95), ("clutter_*", 88), ("mosd_test", 94)])
def test_the_more_confident_half_is_right(data, name, least):
    confident, doubtful = right_if_confident(*segmented(data, name))
    assert confident >= least > doubtful


def test_an_empty_tote_holds_no_object(data):
    assert segment(itertools.islice(FrameFolder(data / "clutter_tote"), 1))[0].objects == ()


def test_a_bin_seen_without_colour_gives_its_objects_and_not_its_walls(data):
    (result,) = segment(itertools.islice(FrameFolder(data / "bin_depth_only"), 1))
    assert sum(found.confidence > 0.5 for found in result.objects) == 3
    assert np.count_nonzero(result.object_labels) < 0.1 * result.object_labels.size


def test_the_warm_start_keeps_more_ids_on_a_real_desk(data):
    frames = list(itertools.islice(FrameFolder(data / "tum_xyz"), 60))
    segmenters = (Segmenter(frames[0].camera, pipeline="gmm", warm_start=w) for w in (True, False))
    warm, cold = (score_recording(frames, segmenter).object_ids for segmenter in segmenters)
    assert warm.persistence > max(cold.persistence + 0.05, 0.93)
    assert warm.labelled > 0.3
