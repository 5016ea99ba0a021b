import numpy as np
import pytest

from rgbd_segmentation.simulation.sensors import SENSORS, Sensor
from rgbd_segmentation.simulation.simulator import KINECT


def measure(sensor, left, right=None):
    """Metres measured on a wall whose two halves stand at these depths."""
    depth = np.full(KINECT.shape, left, np.float32)
    depth[:, 320:] = right or left
    return sensor.measure(depth, KINECT, seed=0) / 1000


@pytest.mark.parametrize(("name", "power"), [("kinect", 2), ("stereo", 2), ("tof", 1)])
def test_noise_grows_with_depth_as_the_principle_dictates(name, power):
    near, far = (measure(SENSORS[name], z)[140:340, 220:420] for z in (1.5, 3))
    assert np.median(far) == pytest.approx(3, rel=0.01)
    assert np.log2(far.std() / near.std()) == pytest.approx(power, abs=0.25)


def test_a_kinect_reports_disparity_steps():
    levels = np.unique(measure(SENSORS["kinect"], 3))
    assert np.diff(1 / levels) == pytest.approx(-0.00285, rel=0.05)


def test_matching_noise_is_correlated_and_time_of_flight_noise_is_not():
    def correlation(name):
        patch = measure(SENSORS[name], 2)[140:340, 220:420]
        return np.corrcoef(patch[:, 2:].ravel(), patch[:, :-2].ravel())[0, 1]

    assert correlation("tof") < 0.2 < 0.4 < correlation("kinect") < correlation("stereo")


def test_the_shadow_is_as_wide_as_the_parallax_and_on_one_side():
    sensor = Sensor(baseline=0.075)
    assert np.flatnonzero(measure(sensor, 2, 1)[0] == 0).tolist() == list(range(301, 320))
    assert measure(sensor, 1, 2).all()


def test_flying_pixels_hang_between_the_sides_of_an_edge():
    depth = measure(SENSORS["tof"], 1, 2)
    rows, columns = np.nonzero((depth > 1.05) & (depth < 1.95))
    assert len(rows) > 300
    assert set(columns) == {319, 320}


def test_warp_bends_the_corners():
    depth = measure(Sensor(warp=0.004), 2)
    assert depth[240, 320] == pytest.approx(2, abs=0.002)
    assert depth[0, 0] == pytest.approx(1.984, abs=0.002)


@pytest.mark.parametrize("name", SENSORS)
def test_nothing_and_the_too_distant_are_holes(name):
    assert not measure(SENSORS[name], np.inf).any()
    assert np.median(measure(SENSORS[name], 500)) == 0
