"""Plane ids through turns, poses that misbehave, and things that come and go."""

import functools
from dataclasses import replace

import numpy as np
import pytest

from rgbd_segmentation import Camera, Parameters, Segmenter
from rgbd_segmentation.planar.pipeline import RealtimePlanes
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.simulation.paths import View, look_at
from rgbd_segmentation.simulation.scene import Scene
from rgbd_segmentation.simulation.scenes import BOX, RED, ROOM, SCENES, on_table
from rgbd_segmentation.simulation.simulator import Simulator
from rgbd_segmentation.simulation.solids import BOTTOM, TOP, Solid, rotation
from rgbd_segmentation.tracking import tracker

CAMERA = Camera(width=320, height=240, fx=262.5, fy=262.5, cx=159.5, cy=119.5)
EMPTY = Scene((ROOM,), View((0, 0, 1), (1, 0, 1)))
STEP = 6  # degrees a frame


def segmenter_for(**parameters):
    return Segmenter(CAMERA, min_plane_pixels=150, **parameters)


def turned(degrees, shift=(0, 0, 0)):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation(z=degrees), shift
    return pose


@functools.cache
def one_turn():
    simulator, eye = Simulator(CAMERA, color=False), np.array([-0.3, -0.9, 1.1])
    gazes = (rotation(z=angle) @ (1, 0, -0.2) for angle in range(0, 360, STEP))
    return [simulator.render(EMPTY, look_at(eye, eye + gaze)) for gaze in gazes]


def ids_by_face(frames, poses):
    """For each true face, the ids of the planes that lay on it."""
    segmenter, ids = segmenter_for(), {}
    for frame, pose in zip(frames, poses, strict=True):
        result = segmenter.process(frame.depth, pose=pose)
        for plane in result.planes:
            if plane.pixel_count > 600:
                face = np.bincount(frame.planes[result.plane_labels == plane.id]).argmax()
                ids.setdefault(face, set()).add(plane.id)
    return ids


POSES = {
    "exact": lambda poses, n: poses[n],
    "drifting": lambda poses, n: turned(0.012 * STEP * n, (0.0005 * n, 0, 0)) @ poses[n],
    "a frame late": lambda poses, n: poses[max(n - 1, 0)],
    "stalling": lambda poses, n: poses[n - n % 4 if 20 < n < 50 else n],
    "missing at times": lambda poses, n: None if n % 25 > 20 else poses[n],
    "jumping": lambda poses, n: turned(90, (1, 2, 0)) @ poses[n] if n > 40 else poses[n],
    "relocalising": lambda poses, n: (
        None if 35 < n <= 40 else turned(90 * (n > 40), (0.5 * (n > 40), 0, 0)) @ poses[n]
    ),
    "glitching": lambda poses, n: turned(40, (0.5, 0, 0)) @ poses[n] if n == 40 else poses[n],
}


@pytest.mark.parametrize("kind", POSES)
def test_two_turns_in_a_room_give_each_wall_one_id(kind):
    frames = 2 * one_turn()
    poses = [frame.pose for frame in frames]
    ids = ids_by_face(frames, [POSES[kind](poses, n) for n in range(len(frames))])
    walls = ids.keys() - {EMPTY.plane_id("room", BOTTOM), EMPTY.plane_id("room", TOP)}
    assert len(walls) == 4
    assert [len(own) for own in ids.values()] == [1] * len(ids)
    assert len(set.union(*ids.values())) == len(ids)


def test_without_poses_no_id_passes_to_another_wall():
    ids = ids_by_face(2 * one_turn(), [None] * 2 * len(one_turn()))
    assert len(set.union(*ids.values())) == sum(map(len, ids.values()))


def id_on(result, frame, scene, name):
    return np.bincount(result.plane_labels[frame.planes == scene.plane_id(name)]).argmax()


@pytest.mark.parametrize("is_taken_away", [False, True])
def test_a_lid_is_remembered_while_the_camera_looks_away_unless_it_is_seen_gone(is_taken_away):
    scene, simulator, segmenter = SCENES["box"], Simulator(CAMERA, color=False), segmenter_for()
    there = simulator.render(scene)
    empty = simulator.render(scene.without("box"))
    away = simulator.render(scene, look_at(scene.view.eye, (0, -3, 1)))
    story = [there] * 3 + [empty] * 5 * is_taken_away + [away] * 200 + [there]
    results = [segmenter.process(frame.depth, pose=frame.pose) for frame in story]
    first, last = (id_on(results[n], there, scene, "box") for n in (0, -1))
    assert first > 0 < last
    assert (first != last) == is_taken_away
    assert id_on(results[0], there, scene, "table") == id_on(results[-1], there, scene, "table")


def test_memory_is_bounded():
    segmenter, squares = segmenter_for(), np.indices((15, 20)).sum(axis=0) % 2
    depth = np.uint16(1000 + 200 * squares.repeat(16, axis=0).repeat(16, axis=1))
    for n in range(12):
        planes = segmenter.process(depth, pose=turned(0, (20.0 * n, 0, 0))).planes
        segmenter.process(0 * depth, pose=turned(0, (20.0 * n + 10, 0, 0)))
    assert 12 * len(planes) > 1.2 * tracker.MAX_LOST
    assert segmenter._planar._tracker._tracker._size == tracker.MAX_LOST


@pytest.mark.parametrize("sensor", ["kinect", "stereo", "tof"])
def test_a_board_that_crosses_a_still_view_is_not_taken_for_the_cameras_motion(sensor):
    scene = replace(EMPTY, view=View((-0.7, -1.2, 1.2), (-0.7, 1.3, 0.6)))
    simulator, pipeline = (
        Simulator(CAMERA, sensor, color=False),
        RealtimePlanes(CAMERA, Parameters()),
    )
    travelled = np.eye(4)
    for x in np.arange(-2.0, 0.2, 0.05):
        board = Solid("board", BOX, (x, 0, 0.3), (0.7, 0.02, 1.0), RED, yaw=35)
        frame = simulator.render(scene.adding(board))
        motion = pipeline.process(Frame(CAMERA, Parameters(), frame.depth, None)).motion
        travelled = travelled if motion is None else motion @ travelled
    assert travelled == pytest.approx(np.eye(4), abs=0.02)


def test_a_table_that_is_cut_in_two_and_joined_again_keeps_its_id():
    scene, simulator = SCENES["empty_table"], Simulator(CAMERA, color=False)
    segmenter, whole = segmenter_for(), simulator.render(SCENES["empty_table"])
    before = id_on(segmenter.process(whole.depth), whole, scene, "table")
    for x in np.arange(-0.5, 0.55, 0.05):
        beam = Solid("beam", BOX, on_table(x, 0), (0.06, 1.0, 0.1), RED)
        segmenter.process(simulator.render(scene.adding(beam)).depth)
    assert id_on(segmenter.process(whole.depth), whole, scene, "table") == before


def test_numbering_can_go_on_across_a_reset_and_into_another_segmenter():
    depth, first, second = one_turn()[0].depth, segmenter_for(), segmenter_for(smoothness=30)
    ids = [plane.id for plane in first.process(depth).planes]
    first.reset(continue_ids=True)
    ids += [plane.id for plane in first.process(depth).planes]
    second.continue_ids_of(first)
    ids += [plane.id for plane in second.process(depth).planes]
    assert sorted(ids) == list(range(1, len(ids) + 1))
