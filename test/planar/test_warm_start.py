"""Frames that skip work must give what a full solve would."""

import numpy as np
import pytest

from rgbd_segmentation import Segmenter
from rgbd_segmentation.evaluation.hoover import hoover_counts
from rgbd_segmentation.planar.label.start import StartKind
from rgbd_segmentation.planar.temporal.warm_start import WarmStart
from rgbd_segmentation.simulation.paths import pan, still
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.sensors import SENSORS
from rgbd_segmentation.simulation.simulator import KINECT, Simulator
from test.planar.checks import assert_well_formed, best_match


@pytest.fixture
def starts(monkeypatch):
    """How each frame has started so far."""
    seen, prepare = [], WarmStart.prepare

    def noting(*arguments):
        start = prepare(*arguments)
        seen.append(start.kind)
        return start

    monkeypatch.setattr(WarmStart, "prepare", noting)
    return seen


@pytest.mark.parametrize(("path", "usual"), [(still, StartKind.HELD), (pan, StartKind.CARRIED)])
def test_frames_that_skip_work_score_as_well_as_cold_ones(starts, path, usual):
    correct = np.zeros(2)
    for sensor in ("kinect", "stereo", "tof"):
        segmenters = Segmenter(KINECT), Segmenter(KINECT, warm_start=False)
        for frame in Simulator(sensor=sensor, color=False).frames(SCENES["room"], 20, path):
            results, has_depth = [each.process(frame.depth) for each in segmenters], frame.depth > 0
            assert_well_formed(results[0], has_depth, 600)
            correct += [
                hoover_counts(frame.planes, r.plane_labels, has_depth).correct for r in results
            ]
    assert starts[::2].count(usual) > 20
    assert set(starts[1::2]) == {StartKind.COLD}
    assert correct[0] >= correct[1] > 700


@pytest.mark.parametrize("place", [np.s_[203:231, 301:329], np.s_[100:220, 301:311]])
@pytest.mark.parametrize("metres", [1.5, 1.94])
def test_a_small_face_comes_and_goes_at_once_while_labels_are_held(starts, place, metres):
    wall = np.full(KINECT.shape, 2, np.float32)
    with_face, segmenter = wall.copy(), Segmenter(KINECT)
    with_face[place] = metres
    for index, scene in enumerate([wall] * 4 + [with_face] * 5 + [wall]):
        result = segmenter.process(SENSORS["kinect"].measure(scene, KINECT, index))
        assert len(result.planes) == 1 + (scene is with_face)
        if scene is with_face:
            assert best_match(result, with_face < 2)[1] > 0.7
    assert starts[3] is starts[8] is StartKind.HELD


def test_planes_follow_a_creep_too_slow_to_notice_in_one_frame():
    segmenter = Segmenter(KINECT)
    for index in range(40):
        metres = np.full(KINECT.shape, 1 - 0.0003 * index, np.float32)
        (plane,) = segmenter.process(SENSORS["tof"].measure(metres, KINECT, index)).planes
        assert (plane.id, plane.offset) == (1, pytest.approx(metres[0, 0], abs=0.002))


@pytest.mark.parametrize("place", [np.s_[100:400, 301:306], np.s_[203:229, 301:327]])
def test_a_face_shows_at_once_where_there_was_no_depth(starts, place):
    scene, segmenter = np.full(KINECT.shape, 2, np.float32), Segmenter(KINECT)
    scene[80:420, 250:400] = 0
    for index in range(5):
        scene[place] = 1.5 * (index == 4)
        result = segmenter.process(
            scene + np.random.default_rng(index).normal(0, 0.003, scene.shape) * (scene > 0)
        )
    assert starts[3] is StartKind.HELD
    assert len(result.planes) == 2


def behind_a_moving_square(side, start, step, frames):
    """For each frame, how far a square has crossed a wall, and the labels."""
    segmenter = Segmenter(KINECT, min_plane_pixels=5000)
    for index in range(frames):
        scene, left = np.full(KINECT.shape, 2, np.float32), start + step * index
        scene[200 : 200 + side, left : left + side] = 1.5
        yield (
            step * index,
            segmenter.process(SENSORS["tof"].measure(scene, KINECT, index)).plane_labels,
        )


def test_a_speck_crossing_a_held_view_leaves_no_trail(starts):
    for moved, labels in behind_a_moving_square(side=8, start=104, step=8, frames=10):
        assert labels[202:206, 90 : 100 + moved].mean() > 0.95
    assert starts[-1] is StartKind.HELD


def test_a_large_curved_thing_does_not_keep_frames_cold(starts):
    ball = np.sqrt((1 - (KINECT.rays**2).sum(axis=2) / 0.36**2).clip(0))
    scene, segmenter = np.float32(np.where(ball > 0, 1.3 - 0.4 * ball, 3)), Segmenter(KINECT)
    for index in range(6):
        segmenter.process(SENSORS["kinect"].measure(scene, KINECT, index))
    assert starts.count(StartKind.COLD) == 1


def test_what_a_moving_thing_uncovers_is_labelled_at_once(starts):
    for moved, labels in behind_a_moving_square(side=40, start=100, step=30, frames=8):
        assert labels[205:235, 60 : 95 + moved].mean() > 0.99
    assert StartKind.CARRIED in starts
