import itertools

import cv2
import numpy as np
import pytest

from rgbd_segmentation import Camera, Segmenter
from rgbd_segmentation.shapes.boxes import _faces
from rgbd_segmentation.simulation.paths import look_at, still
from rgbd_segmentation.simulation.scenes import BOX, CYLINDER, RED, SCENES, on_table
from rgbd_segmentation.simulation.simulator import Simulator
from rgbd_segmentation.simulation.solids import Solid
from test.truth import TrueSegmenter, degrees_between, plane_on, true_result

SMALL = Camera(width=320, height=240, fx=262.5, fy=262.5, cx=159.5, cy=119.5)


def table_with(size, yaw=0.0, shape=BOX):
    return SCENES["empty_table"].adding(Solid("it", shape, on_table(0, 0), size, RED, yaw=yaw))


def assert_fits(box, true_box):
    turn = true_box.rotation.T @ box.rotation
    assert np.linalg.det(box.rotation) == pytest.approx(1)
    assert np.linalg.norm(box.center - true_box.center) < 0.01
    assert np.abs(np.abs(turn.round()) @ box.size - true_box.size).max() < 0.01
    assert np.abs(turn[:, 0]).max() > np.cos(np.radians(5))
    assert turn[2, 2] > np.cos(np.radians(1))


@pytest.mark.parametrize("size", [(0.2, 0.12, 0.14), (0.08, 0.08, 0.22), (0.3, 0.06, 0.05)])
@pytest.mark.parametrize(("yaw", "distance"), [(25, 0.6), (45, 0.9), (150, 1.3)])
def test_a_box_with_three_faces_in_view_is_within_a_centimetre(size, yaw, distance):
    pose = look_at(on_table(0, -distance, 0.1 + 0.7 * distance), on_table(0, 0))
    truth = Simulator().render(table_with(size, yaw), pose)
    result = Segmenter(truth.camera, pipeline="gmm").process(truth.depth, truth.color)
    (true_box,) = truth.boxes.values()
    box = min(result.objects, key=lambda found: np.linalg.norm(found.center - true_box.center))
    assert_fits(box, true_box)


@pytest.mark.parametrize("sensor", ["kinect", "tof"])
def test_a_label_that_spills_over_its_object_leaves_the_box_alone(sensor):
    truth = Simulator(sensor=sensor, color=False).render(SCENES["box"])
    labels = cv2.dilate(truth.objects, np.ones((5, 5)))
    labels[5:12, 300:307] = labels.max()
    (box,) = true_result(truth, object_labels=labels).objects
    assert_fits(box, *truth.boxes.values())


@pytest.mark.parametrize("count", [1, 2, 7, 1500])
@pytest.mark.parametrize("side", [-1, 1])
def test_the_face_towards_the_camera_is_the_median_of_its_band(count, side):
    distances = np.sort(np.random.default_rng(count).uniform(1, 1.2, count))
    trimmed = distances[count // 500 : count - count // 500]
    band = trimmed[trimmed < trimmed[0] + 0.1]
    lengths = np.random.default_rng(0).permutation(np.float32(side * distances))
    span = float(lengths.min()), float(lengths.max())
    near, far = _faces(lengths, span, 0.1 * side)[::side]
    expected = distances[count // 500 + len(band) // 2], trimmed[-1]
    assert (side * near, side * far) == pytest.approx(expected, abs=1e-5)


def test_a_box_seen_from_above_reaches_down_to_its_support():
    truth = Simulator(color=False).render(
        SCENES["box"], look_at(on_table(0, 0, 0.8), on_table(0, 0))
    )
    (box,) = true_result(truth).objects
    assert_fits(box, *truth.boxes.values())
    assert box.size[0] > box.size[1]


def test_an_object_with_no_depth_has_a_finite_box():
    truth = Simulator(SMALL, color=False).render(SCENES["box"])
    truth.depth[truth.objects > 0] = 0
    (box,) = true_result(truth).objects
    assert np.isfinite([box.center, box.size, *box.rotation]).all()


@pytest.mark.parametrize("size", [(0.2, 0.12, 0.14), (0.15, 0.15, 0.1)])
def test_the_axes_follow_a_box_through_half_a_turn(size):
    simulator, segmenter, errors = Simulator(SMALL, color=False), TrueSegmenter(SMALL), []
    for yaw in range(10, 200, 5):
        truth = simulator.render(table_with(size, yaw))
        (box,), (true_box,) = segmenter.process(truth).objects, truth.boxes.values()
        errors.append(degrees_between(box.rotation[:, 0], true_box.rotation[:, 0]))
    assert max(errors) < 6


@pytest.mark.parametrize("knows_motion", [True, False])
def test_the_axes_stay_put_as_the_camera_circles(knows_motion):
    simulator, segmenter = Simulator(SMALL, color=False), TrueSegmenter(SMALL, knows_motion)
    axes = []
    for angle in np.radians(range(0, 120, 3)):
        eye = on_table(0.8 * np.sin(angle), -0.8 * np.cos(angle), 0.7)
        truth = simulator.render(SCENES["box"], look_at(eye, on_table(0, 0)))
        axes.append(truth.pose[:3, :3] @ segmenter.process(truth).objects[0].rotation[:, 0])
    assert max(degrees_between(axis, axes[0]) for axis in axes) < 6


def test_a_round_object_does_not_spin():
    segmenter, scene = TrueSegmenter(SMALL), table_with((0.12, 0.12, 0.15), shape=CYLINDER)
    frames = Simulator(SMALL, color=False).frames(scene, 20, still)
    axes = [segmenter.process(truth).objects[0].rotation[:, 0] for truth in frames]
    assert max(itertools.starmap(degrees_between, itertools.combinations(axes, 2))) < 3


def test_a_planes_pose_and_extent_hold_still_in_the_world():
    scene, simulator = SCENES["lid"], Simulator(color=False)
    segmenter = Segmenter(simulator.camera)
    for truth in simulator.frames(scene, 12, rate=10):
        result = segmenter.process(truth.depth)
        for name in ("table", "lid"):
            plane, solid = plane_on(result, truth.planes == scene.plane_id(name)), scene[name]
            to_solid = np.linalg.inv(solid.pose) @ truth.pose
            center = to_solid[:3, :3] @ plane.center + to_solid[:3, 3]
            np.testing.assert_allclose(center, (0, 0, solid.size[2] / 2), atol=0.015)
            np.testing.assert_allclose(plane.size, (*solid.size[:2], 0), atol=0.02)
            assert degrees_between(plane.rotation[:, 0], to_solid[0, :3]) < 2
