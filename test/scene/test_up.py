"""Up and the floor: what the scene must show, and what is said when it does not."""

import re

import numpy as np
import pytest

from benchmarks.ground_drives import true_heights
from benchmarks.ground_heads import CAMERA, score_head
from rgbd_segmentation import Segmenter
from rgbd_segmentation.simulation import terrain
from rgbd_segmentation.simulation.scenes import RED, SCENES, furniture
from rgbd_segmentation.simulation.simulator import Simulator
from test.truth import degrees_between

ROOM, EMPTY_ROOM = SCENES["room"], SCENES["step"].without("step")


def view(scene, *place, **mount):
    return Simulator(CAMERA, color=False).render(scene, terrain.mounted(*place, **mount))


def segmenter(**parameters):
    return Segmenter(CAMERA, min_plane_pixels=150, **parameters)


def sweep(pitches):
    head = segmenter()
    for pitch in pitches:
        truth = view(ROOM, -0.7, -1.7, 1.1, pitch=pitch)
        result = head.process(truth.depth)
        assert (true_heights(result.ground, truth) < 0.1).all()
        yield truth, result


def test_up_outlives_a_glance_upwards_and_the_floor_comes_back():
    for truth, result in sweep([*range(21, -45, -3), *range(-45, 22, 3)]):
        assert degrees_between(result.up, truth.up) < 3
    assert len(result.ground) > 1000


def test_a_wall_that_was_taken_for_level_is_corrected():
    *_, (truth, result) = sweep(range(-42, 22, 3))
    assert degrees_between(result.up, truth.up) < 1
    assert len(result.ground) > 1000


@pytest.mark.parametrize("roll", [90, 180, 270])
def test_a_turned_camera_needs_its_height_and_nothing_more(roll):
    truth = view(ROOM, -0.6, -1.8, 1.3, pitch=30, yaw=-25, roll=roll)
    result = segmenter().process(truth.depth)
    assert result.up is None
    assert len(result.ground) == 0
    assert "camera_height" in result.floor_problem

    result = segmenter(camera_height=1.3).process(truth.depth)
    assert degrees_between(result.up, truth.up) < 1
    assert len(result.ground) > 2000
    assert result.floor_problem == ""


def test_the_height_alone_finds_a_floor_straight_below():
    result = segmenter(camera_height=0.8).process(view(EMPTY_ROOM, 0, -2, 0.8, pitch=88).depth)
    assert len(result.ground) > 15_000
    assert len(result.obstacles) == 0


def test_a_wall_at_the_floors_distance_does_not_take_its_place():
    robot = segmenter(camera_height=0.5)
    for y in np.arange(-0.4, 0.9, 0.04):
        truth = view(EMPTY_ROOM, 0, y, 0.5, pitch=10)
        result = robot.process(truth.depth)
        assert degrees_between(result.up, truth.up) < 2
        assert result.floor_problem == ""
    assert len(result.ground) == 0


@pytest.mark.parametrize(
    ("things", "place", "pitch"),
    [
        ([((0, 0.3, 0), (1.6, 2, 0.5))], (0, -1.0, 1.1), 20),
        ([((0, 0.9, 0), (2, 0.8, 0.72)), ((0, 1.15, 1.3), (1.6, 0.3, 0.03))], (0, 0, 1.6), 30),
    ],
    ids=["bed", "desk under a shelf"],
)
def test_furniture_is_no_ground(things, place, pitch):
    solids = [furniture(f"thing_{i}", *thing, RED) for i, thing in enumerate(things)]
    truth = view(EMPTY_ROOM.adding(*solids), *place, pitch=pitch)
    result = segmenter(up=tuple(truth.up)).process(truth.depth)
    assert (true_heights(result.ground, truth) < 0.1).all()


def test_without_a_height_neither_side_of_a_loading_dock_is_ground():
    truth = view(terrain.kerb(-0.8), 0, -1.2, 0.4, pitch=15)
    result = segmenter(up=tuple(truth.up)).process(truth.depth)
    assert len(result.ground) == 0
    assert "either of two levels" in result.floor_problem


def test_an_empty_corner_is_no_ground_since_it_could_be_overhead():
    truth = view(EMPTY_ROOM, 0, -1.5, 1.3, pitch=-30, yaw=-30, roll=180)
    assert len(segmenter().process(truth.depth).ground) == 0


def test_a_wrist_camera_keeps_the_up_that_it_is_given():
    truth = view(SCENES["box"], 0, 0, 1.3, pitch=90)
    result = segmenter().process(truth.depth, pose=truth.pose)
    assert result.up == pytest.approx(truth.up)
    assert result.planes[0].kind == "support"


@pytest.mark.parametrize("pitch", [0, 25])
@pytest.mark.parametrize("height", [0, 0.5])
def test_an_up_for_a_frame_with_x_forward_is_reported(pitch, height):
    truth = view(EMPTY_ROOM, 0, -2, 0.5, pitch=pitch)
    x, y, z = truth.up
    result = segmenter(camera_height=height).process(truth.depth, up=(z, -x, -y))
    assert "optical frame" in result.floor_problem
    assert (len(result.ground) > 0) == (height > 0)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"camera_height": 0.62}, "0.62 m above the floor, but .* 0.50 m below"),
        ({"camera_height": 0.5, "up": (0, -1, 0)}, "Up is 25 degrees from"),
        ({"camera_height": 0.5, "up": (0, 0.906, -0.423)}, "Up is 130 degrees from"),
    ],
)
def test_a_wrong_height_or_up_is_reported_and_gives_no_ground(given, words):
    result = segmenter(**given).process(view(EMPTY_ROOM, 0, -2, 0.5, pitch=25).depth)
    assert re.search(words, result.floor_problem)
    assert len(result.ground) == 0


def test_a_sample_of_the_random_head_motions():
    scores = [score_head(seed) for seed in range(16)]
    assert not any(score.wall or score.furniture for score in scores)
    assert sum(score.with_ground for score in scores) > 10
