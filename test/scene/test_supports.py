import numpy as np
import pytest

from rgbd_segmentation import Camera, Segmenter
from rgbd_segmentation.simulation.scenes import BOWL, SCENES, SPHERE
from rgbd_segmentation.simulation.simulator import Simulator
from test.shapes.scenes import assert_accurate, found_in, photograph, seen_from, thing
from test.truth import PIECES, true_result

CUBE = (0.07, 0.07, 0.07)


def stands_on(found, truth, name):
    return found.support_id // PIECES == truth.scene.plane_id(name)


@pytest.mark.parametrize("roll", [0, 90, 180])
@pytest.mark.parametrize("elevation", [15, 50, 90])
@pytest.mark.parametrize("solid", [thing(CUBE), thing(CUBE, SPHERE), thing((0.2, 0.2, 0.08), BOWL)])
def test_a_standing_thing_has_its_support_at_any_roll(solid, elevation, roll):
    truth = photograph(seen_from(elevation, roll=roll), solid)
    assert stands_on(found_in(truth), truth, "table")


@pytest.mark.parametrize(("elevation", "lift"), [(15, 0.03), (50, 0.05), (50, 0.2), (90, 0.2)])
def test_a_lifted_cube_has_no_support_and_its_own_box(elevation, lift):
    truth = photograph(seen_from(elevation), thing(CUBE, at=(0, 0, lift), yaw=30))
    found = found_in(truth)
    assert found.support_id == 0
    assert found.size.max() < 0.08
    assert found.is_complete == (elevation < 90)


def test_a_box_stands_on_the_lid_under_it_and_not_on_the_one_beside_it():
    lower = thing((0.2, 0.2, 0.08), name="lower")
    solids = (
        lower,
        thing(CUBE, at=(0, 0, 0.08)),
        thing((0.1, 0.1, 0.12), at=(0.16, 0, 0), name="tall"),
    )
    for elevation in (40, 90):
        truth = photograph(seen_from(elevation), *solids)
        for name, support in (("it", "lower"), ("lower", "table"), ("tall", "table")):
            found = found_in(truth, name)
            assert stands_on(found, truth, support)
            assert_accurate(found, truth)


def test_a_box_on_a_hidden_lid_is_not_stretched_to_the_table():
    lower = thing(CUBE, name="lower", yaw=30)
    truth = photograph(seen_from(30), lower, thing(CUBE, at=(0, 0, 0.07), yaw=30))
    found = found_in(truth)
    assert found.support_id == 0
    assert_accurate(found, truth)


def test_a_carton_that_others_hem_in_stands_on_the_table():
    places = [(x, y, 0) for x in (-0.11, 0, 0.11) for y in (-0.11, 0, 0.11) if x or y]
    others = [thing((0.1, 0.1, 0.1), at=at, name=str(at)) for at in places]
    truth = photograph(seen_from(80), thing((0.1, 0.1, 0.1)), *others)
    found = found_in(truth)
    assert stands_on(found, truth, "table")
    assert_accurate(found, truth)


@pytest.mark.parametrize("knows_up", [True, False])
def test_no_wall_of_a_bin_is_a_support(knows_up):
    truth = Simulator(color=False).render(SCENES["bin"])
    result = true_result(truth, up=truth.up if knows_up else (0.0, 0.0, 0.0))
    by_name = {truth.boxes[found.id].solid: found for found in result.objects}
    assert all(stands_on(by_name[name], truth, "bin") for name in ("flat", "cereal", "can", "ball"))
    assert by_name["leaning"].support_id == 0 or stands_on(by_name["leaning"], truth, "bin")
    np.testing.assert_allclose(sorted(by_name["leaning"].size), (0.05, 0.16, 0.26), atol=0.02)


def test_a_grippers_fingers_do_not_stand_on_the_table():
    camera = Camera(width=640, height=480, fx=560.0, fy=560.0, cx=319.5, cy=239.5)
    depth, color = np.full(camera.shape, 0.35), np.full((480, 640, 3), (190, 150, 110), np.uint8)
    depth[130:220, 270:370], color[130:220, 270:370] = 0.30, (200, 40, 40)
    for left in (130, 440):
        depth[330:, left : left + 70], color[330:, left : left + 70] = 0.15, 30
    depth += np.random.default_rng(0).normal(0, 0.001, depth.shape)
    result = Segmenter(camera, pipeline="gmm").process(depth, color)
    (standing,) = [found for found in result.objects if found.support_id or found.is_complete]
    assert standing.size[2] == pytest.approx(0.05, abs=0.002)
