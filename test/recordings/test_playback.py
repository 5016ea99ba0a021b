from dataclasses import replace

import numpy as np
import pytest

from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.recordings.playback import segment
from rgbd_segmentation.recordings.recording import RecordedFrame
from rgbd_segmentation.segmenter import Segmenter
from test.recordings.samples import CAMERA

# A wall ahead. With this pose, a world with z up would make it a ceiling.
WALL = RecordedFrame("wall", CAMERA, np.full(CAMERA.shape, 1000, np.uint16), pose=np.eye(4))


@pytest.fixture(autouse=True)
def _no_rehearsal(monkeypatch):
    monkeypatch.setattr(Segmenter, "compile", lambda _: None)


def planes(frames, parameters=Parameters(), poses="on"):  # noqa: B008
    return [segmented.result.planes[0] for segmented in segment(frames, parameters, poses)]


def test_a_folders_poses_give_up_only_on_request():
    (unposed,), (posed,), (upright,) = (planes([WALL], poses=use) for use in ("off", "on", "z-up"))
    (from_tf,) = planes([replace(WALL, is_world_upright=True)])
    (level,) = planes([WALL], Parameters(up=(0, -1, 0)))

    assert posed.kind == unposed.kind != upright.kind == from_tf.kind
    assert level.kind == "wall"


def test_what_a_frame_says_of_the_camera_reaches_the_segmenter():
    floor = replace(WALL, pose=None, up=np.array([0, 0, -1.0]))

    (known,), (higher,) = (planes([replace(floor, camera_height=height)]) for height in (1, 1.7))

    assert known.kind == "floor" != higher.kind


def test_no_id_is_used_again_after_time_jumps_or_the_camera_changes():
    jumped = replace(WALL, epoch=1)
    zoomed = replace(jumped, camera=replace(CAMERA, fx=70))

    assert [plane.id for plane in planes([WALL, WALL, jumped, zoomed])] == [1, 1, 2, 3]
