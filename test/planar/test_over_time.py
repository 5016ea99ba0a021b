"""Ids, and the warm start."""

import numpy as np
import pytest

from rgbd_segmentation import Parameters, Segmenter
from rgbd_segmentation.evaluation.hoover import hoover_counts
from rgbd_segmentation.evaluation.recording import score_recording
from rgbd_segmentation.planar.pipeline import RealtimePlanes
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.simulation.paths import pan, still, sway
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import KINECT, Simulator
from rgbd_segmentation.simulation.solids import Shape, Solid
from test.planar.checks import best_match, segment

ROOM = SCENES["room"]


@pytest.fixture
def simulator():
    return Simulator(color=False)


def test_a_still_camera_keeps_every_large_planes_id(simulator):
    segmenter, seen, large = Segmenter(KINECT), [], set()
    for frame in simulator.frames(ROOM, 300, still):
        planes = segmenter.process(frame.depth).planes
        seen.append({plane.id for plane in planes})
        large |= {plane.id for plane in planes if plane.pixel_count > 2000}
    assert len(large) > 10
    assert all(large <= ids for ids in seen)


def test_the_planes_reveal_a_fast_turn(simulator):
    pipeline, before = RealtimePlanes(KINECT, Parameters()), None
    for frame in simulator.frames(ROOM, 6, pan):
        motion = pipeline.process(Frame(KINECT, Parameters(), frame.depth, None)).motion
        if before is None:
            assert motion is None
        else:
            assert motion == pytest.approx(np.linalg.inv(frame.pose) @ before, abs=0.01)
        before = frame.pose


@pytest.mark.parametrize("warm_start", [True, False])
def test_ids_hold_through_fast_rotation(simulator, warm_start):
    segmenter = Segmenter(KINECT, warm_start=warm_start)
    ids = score_recording(simulator.frames(ROOM, 30, pan), segmenter).plane_ids
    assert ids.persistence > 0.97
    assert ids.labelled > 0.9


@pytest.mark.parametrize("hidden", [np.s_[:], np.s_[150:400, 200:450], np.s_[:, 300:330]])
def test_ids_come_back_after_an_occlusion(simulator, hidden):
    segmenter, answers = Segmenter(KINECT), []
    for index, frame in enumerate(simulator.frames(ROOM, 12, still)):
        if 3 <= index < 11:
            frame.depth[hidden] = 500
        answers.append(segmenter.process(frame.depth))
    for name in ("table", "lid"):
        is_face = frame.planes == ROOM.plane_id(name)
        before, (after, iou) = best_match(answers[2], is_face)[0], best_match(answers[-1], is_face)
        assert after.id == before.id
        assert iou > 0.85


def test_a_passer_by_changes_no_id(simulator):
    scene, segmenter = SCENES["lid"], Segmenter(KINECT)
    first = segmenter.process(simulator.render(scene).depth)
    for x in np.arange(-1.0, 1.0, 0.04):
        person = Solid("person", Shape.CYLINDER, (x, -0.7, 0), (0.25, 0.25, 1.9), (0, 0, 0))
        segmenter.process(simulator.render(scene.adding(person)).depth)
    last = segmenter.process(simulator.render(scene).depth)
    large = [plane for plane in first.planes if plane.pixel_count > 3000]
    assert len(large) >= 4
    assert all(best_match(last, first.plane_labels == p.id)[0].id == p.id for p in large)


def test_a_scene_cut_gives_the_cold_answer(simulator):
    segmenter = Segmenter(KINECT)
    for frame in simulator.frames(ROOM, 3):
        segmenter.process(frame.depth)
    depth = simulator.render(SCENES["obstacles"]).depth
    after, cold = segmenter.process(depth).plane_labels, segment(depth).plane_labels
    pairs = np.unique(after.astype(int) << 16 | cold)
    assert len(pairs) == len(np.unique(after)) == len(np.unique(cold))


def long_story():
    """1,000 scenes: things leave and return, and halfway the camera is somewhere else."""
    for scene, names in (
        (ROOM, ["lid", "parcel", "tea", "cereal", "carton"]),
        (SCENES["obstacles"], ["near_book", "pallet"]),
    ):
        for index in range(500):
            name = names[index // 50 % len(names)]
            yield (scene.without(name), scene.object_id(name)) if index % 50 >= 25 else (scene, 0)


def test_a_long_warm_run_scores_as_well_as_cold_and_keeps_no_ghost(simulator):
    warm, cold = Segmenter(KINECT), Segmenter(KINECT, warm_start=False)
    correct, removals, before = np.zeros(2), 0, None
    for index, (scene, removed) in enumerate(long_story()):
        frame = simulator.render(scene, sway(scene.view, index / 30))
        labels = warm.process(frame.depth).plane_labels
        if removed and index % 25 == 0:
            old_labels, old_objects = before
            on_it = np.bincount(old_labels[old_objects == removed], minlength=old_labels.max() + 1)
            its_planes = np.flatnonzero(on_it[1:] > 0.5 * np.bincount(old_labels.ravel())[1:]) + 1
            assert not np.isin(labels, its_planes).any()
            removals += len(its_planes) > 0
        if index % 10 == 9:
            answers = labels, cold.process(frame.depth).plane_labels
            correct += [
                hoover_counts(frame.planes, found, frame.depth > 0).correct for found in answers
            ]
        before = labels, frame.objects if index % 25 == 24 else None
    assert removals >= 18
    assert correct[0] >= correct[1] > 500
