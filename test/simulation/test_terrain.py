import numpy as np
import pytest

from rgbd_segmentation import Camera
from rgbd_segmentation.simulation import terrain
from rgbd_segmentation.simulation.simulator import Simulator

CAMERA = Camera(width=3, height=3, fx=100.0, fy=100.0, cx=1.0, cy=1.0)
ONE_IN_TEN = np.degrees(np.arctan(0.1))


@pytest.mark.parametrize(
    ("scene", "heights"),
    [
        (terrain.kerb(0.1), [0, 0.1, 0.1, 0.1]),
        (terrain.kerb(-1.2), [0, -1.2, -1.2, -1.2]),
        (terrain.stairs(0.2, count=3, tread=0.3), [0, 0.2, 0.4, 0.6]),
        (terrain.stairs(-0.2, count=3, tread=0.3), [0, -0.2, -0.4, -0.6]),
        (terrain.ramp(ONE_IN_TEN), [0, 0.01, 0.05, 0.2]),
        (terrain.ramp(-ONE_IN_TEN), [0, -0.01, -0.05, -0.2]),
        (terrain.well(0.09), [0, -0.09, -0.09, 0]),
        (terrain.rug(0.02), [0, 0.02, 0.02, 0]),
    ],
)
def test_each_floor_has_its_heights(scene, heights):
    simulator = Simulator(CAMERA, "ideal", color=False)
    poses = [terrain.mounted(0, y, 2.0, pitch=90) for y in (-0.1, 0.1, 0.5, 3.0)]
    seen = [simulator.render(scene, pose).heights[1, 1] for pose in poses]
    assert seen == pytest.approx(heights, abs=1e-4)


def test_a_mount_pitches_down_yaws_left_and_rolls_about_its_axis():
    pose = terrain.mounted(1, 2, 3, pitch=30, yaw=90, roll=180)
    assert pose[:3, 3] == pytest.approx([1, 2, 3])
    assert pose[:3, 2] == pytest.approx([-np.sqrt(0.75), 0, -0.5])
    assert pose[2, :3] == pytest.approx([0, np.sqrt(0.75), -0.5])
