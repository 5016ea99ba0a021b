from dataclasses import replace

import numpy as np
import pytest

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.evaluation.persistence import PosedLabels, id_persistence
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import Simulator

CAMERA = Camera(width=6, height=1, fx=10, fy=10, cx=2.5, cy=0)


def wall(labels, depth=(1000,) * 6, x=0.0):
    pose = np.eye(4)
    pose[0, 3] = x
    return PosedLabels(np.array([labels]), np.array([depth]), pose)


@pytest.mark.parametrize(
    ("after", "counts"),
    [
        (wall([1, 1, 2, 2, 2, 9]), (5, 5)),
        (wall([1, 0, 2, 2, 7, 9]), (3, 5)),
        (wall([1, 2, 2, 2, 0, 0], x=0.1), (4, 4)),
        (wall([1, 1, 5, 5, 2, 0], depth=[1019, 981, 979, 0, 1000, 1000]), (3, 3)),
        (wall([1, 1, 2, 2, 2, 0], depth=[1.0, 1.0, np.nan, np.inf, 1.0, 1.0]), (3, 3)),
    ],
)
def test_known_counts(after, counts):
    assert id_persistence(CAMERA, wall([1, 1, 2, 2, 2, 0]), after) == counts


@pytest.mark.parametrize("distortion", [(), (-0.25, 0.08, 0.002, -0.001)])
def test_true_labels_persist_as_the_camera_moves(distortion):
    camera = replace(Camera(320, 240, 262, 262, 160, 120), distortion=distortion)
    frames = Simulator(camera, "ideal", color=False).frames(SCENES["room"], 2, rate=1)
    before, after = (PosedLabels(frame.planes, frame.depth, frame.pose) for frame in frames)
    kept, visible = id_persistence(camera, before, after)
    assert visible > 0.7 * before.labels.size
    assert kept > 0.99 * visible
