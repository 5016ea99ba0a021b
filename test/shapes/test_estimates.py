import cv2
import numpy as np
import pytest

from benchmarks.box_scenes import NEAREST, random_trial
from benchmarks.boxes import judge
from rgbd_segmentation.simulation.scenes import BOWL, CYLINDER, SPHERE
from rgbd_segmentation.simulation.simulator import Simulator
from rgbd_segmentation.simulation.solids import Shape
from test.shapes.scenes import assert_accurate, found_in, photograph, seen_from, thing
from test.truth import degrees_between, true_result

BOTTLE = thing((0.08, 0.08, 0.2), CYLINDER)


@pytest.mark.parametrize("sensor", NEAREST)
@pytest.mark.parametrize(
    ("solid", "elevation", "shape"),
    [
        (BOTTLE, 5, "cylinder"),
        (BOTTLE, 50, "cylinder"),
        (thing((0.1, 0.1, 0.1), Shape.CUP), 40, "cylinder"),
        (thing((0.06, 0.06, 0.2), CYLINDER, (0, 0, 0.03), yaw=60, tilt=90), 40, "cylinder"),
        (thing((0.09, 0.09, 0.09), SPHERE), 20, "sphere"),
        (thing((0.16, 0.1, 0.06), yaw=30), 35, "box"),
        (thing((0.16, 0.16, 0.06), BOWL), 78, "other"),
    ],
)
def test_a_shape_is_named_and_its_box_includes_its_back(solid, elevation, shape, sensor):
    truth = photograph(seen_from(elevation, roll=70), solid, sensor=sensor)
    found = found_in(truth)
    assert (found.shape, found.is_complete) == (shape, True)
    assert_accurate(found, truth)
    if shape == "cylinder":
        assert abs(found.rotation[:, 2] @ truth.boxes[found.id].rotation[:, 2]) > 0.995


def test_a_box_tilts_with_a_leaning_slab():
    truth = photograph(seen_from(45), thing((0.2, 0.14, 0.03), at=(0, 0, 0.035), yaw=20, tilt=30))
    found = found_in(truth)
    assert_accurate(found, truth)
    assert degrees_between(found.rotation[:, 2], truth.boxes[found.id].rotation[:, 2]) < 2
    assert found.support_id


@pytest.mark.parametrize(
    ("pose", "solids"),
    [
        (seen_from(3), [thing((0.2, 0.2, 0.25))]),
        (seen_from(40), [thing((0.3, 0.1, 0.1), at=(0.45, 0, 0))]),
        (
            seen_from(30),
            [thing((0.3, 0.1, 0.1)), thing((0.2, 0.05, 0.3), at=(0.15, -0.2, 0), name="screen")],
        ),
    ],
    ids=["from the front", "cut by the image's edge", "half hidden"],
)
def test_a_carton_with_an_unseen_length_is_not_complete(pose, solids):
    truth = photograph(pose, *solids)
    found = found_in(truth)
    assert not found.is_complete
    assert found.size.prod() < np.prod(solids[0].size)


def test_a_carton_that_runs_into_ignored_pixels_is_not_complete():
    truth = photograph(seen_from(40), thing((0.3, 0.1, 0.1)))
    ignore = np.zeros(truth.depth.shape, bool)
    ignore[:, 370:] = True
    assert found_in(truth).is_complete
    assert not found_in(truth, object_labels=truth.objects * ~ignore, ignore=ignore).is_complete


@pytest.mark.parametrize(
    ("part", "shape", "size"),
    [
        (thing((0.03, 0.03, 0.06), CYLINDER, (0, 0, 0.2), "neck"), "cylinder", (0.08, 0.08, 0.26)),
        (
            thing((0.05, 0.012, 0.04), at=(0.06, 0, 0.05), name="handle"),
            "other",
            (0.08, 0.125, 0.2),
        ),
    ],
)
def test_a_box_holds_both_the_round_back_and_what_sticks_out(part, shape, size):
    truth = photograph(seen_from(15), BOTTLE, part)
    labels = (truth.objects > 0) * np.uint16(truth.scene.object_id("it"))
    found = found_in(truth, object_labels=labels)
    assert found.shape == shape
    np.testing.assert_allclose(sorted(found.size), size, atol=0.012)


@pytest.mark.parametrize("sensor", NEAREST)
@pytest.mark.parametrize("lift", [0, 0.15])
def test_a_mask_that_is_off_by_two_pixels_changes_little(sensor, lift):
    truth = photograph(
        seen_from(55), thing((0.1, 0.08, 0.12), at=(0, 0, lift), yaw=40), sensor=sensor
    )
    for labels in (cv2.dilate(truth.objects, np.ones((5, 5))), np.roll(truth.objects, 2, axis=0)):
        found = found_in(truth, object_labels=labels)
        assert_accurate(found, truth)
        assert bool(found.support_id) == (lift == 0)


@pytest.mark.parametrize(
    "solid", [thing((0.07, 0.07, 0.12), CYLINDER), thing((0.15, 0.012, 0.002), yaw=50)]
)
def test_a_thing_with_no_depth_gets_its_box_from_its_support(solid):
    truth = photograph(seen_from(40), solid)
    truth.depth[truth.objects > 0] = 0
    found = found_in(truth)
    assert_accurate(found, truth)
    assert found.support_id
    assert not found.is_complete


@pytest.mark.parametrize("sensor", NEAREST)
def test_a_sample_of_the_random_trials(sensor):
    simulator, verdicts = Simulator(sensor=sensor, color=False), []
    for seed in range(3, 15):
        trial = random_trial(seed, sensor)
        truth = simulator.render(trial.scene, trial.pose)
        verdicts += judge(trial, truth, true_result(truth, up=truth.up))
    complete = [verdict.is_accurate(sensor) for verdict in verdicts if verdict.is_complete]
    assert not any(verdict.has_support for verdict in verdicts if verdict.is_lifted)
    assert np.mean([verdict.has_right_support for verdict in verdicts]) > 0.93
    assert len(complete) > 0.8 * len(verdicts)
    assert np.mean(complete) > 0.95


def test_a_long_thing_of_no_shape_tilts_its_box():
    slope = np.array([np.cos(0.5), 0, np.sin(0.5)])
    beads = [
        thing((0.04,) * 3, SPHERE, (i * 0.04 - 0.08) * slope + (0, i % 2 * 0.02, 0.038), str(i))
        for i in range(5)
    ]
    truth = photograph(seen_from(70), *beads)
    labels = (truth.objects > 0) * np.uint16(truth.scene.object_id("0"))
    found = found_in(truth, "0", object_labels=labels)
    assert found.shape == "other"
    assert abs(found.rotation[:, 0] @ truth.pose[:3, :3].T @ slope) > 0.99
    np.testing.assert_allclose(found.size, (0.2, 0.06, 0.04), atol=0.015)
