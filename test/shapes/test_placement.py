from dataclasses import replace

import numpy as np
import pytest

from rgbd_segmentation import Segmenter
from rgbd_segmentation.simulation.paths import look_at, still
from rgbd_segmentation.simulation.scenes import CYLINDER, SCENES, TABLE_HEIGHT, on_table
from rgbd_segmentation.simulation.simulator import KINECT, Simulator
from test.shapes.scenes import assert_accurate, found_in, photograph, seen_from, thing
from test.truth import PIECES, TrueSegmenter, pixels_of, true_result

LEFT = thing((0.1, 0.08, 0.12), at=(-0.15, 0, 0), yaw=30)
RIGHT = thing((0.08, 0.08, 0.15), CYLINDER, (0.15, 0, 0), "right")


@pytest.fixture(scope="module")
def truth():
    return photograph(seen_from(40), LEFT, RIGHT)


@pytest.mark.parametrize("sensor", ["kinect", "stereo", "tof"])
def test_lengths_hold_still_before_a_still_camera(sensor):
    scene, segmenter = SCENES["empty_table"].adding(LEFT, RIGHT), Segmenter(KINECT, pipeline="gmm")
    frames = Simulator(sensor=sensor).frames(scene, 20, still)
    results = [segmenter.process(frame.depth, frame.color, up=frame.up) for frame in frames]
    sizes = [[found.size for found in sorted(r.objects, key=lambda o: o.id)] for r in results]
    assert np.ptp(sizes, axis=0).max() < 0.005


@pytest.mark.parametrize("step", [(0.001, 0, 0), (0.01, 0, 0), (0, 0.003, 0)])
def test_a_box_follows_a_thing_that_slides_and_keeps_its_lengths(step):
    segmenter, sizes = TrueSegmenter(KINECT), set()
    for index in range(15):
        truth = photograph(
            seen_from(40), thing((0.1, 0.08, 0.12), at=np.multiply(step, index), yaw=30)
        )
        (found,) = segmenter.process(truth, truth.up).objects
        assert np.linalg.norm(found.center - truth.boxes[found.id].center) < 0.01
        sizes.add(found.size.tobytes())
    assert len(sizes) == 1


def test_a_box_is_carried_along_as_the_camera_moves():
    segmenter, simulator = TrueSegmenter(KINECT), Simulator(color=False)
    sizes = set()
    for truth in simulator.frames(SCENES["box"], 15):
        (found,) = segmenter.process(truth, truth.up).objects
        assert_accurate(found, truth)
        sizes.add(found.size.tobytes())
    assert len(sizes) <= 3


def test_a_thing_that_rises_with_the_camera_loses_its_support():
    segmenter, supports = TrueSegmenter(KINECT), []
    for lift in np.arange(8) * 0.01:
        truth = photograph(seen_from(30, height=0.05 + lift), thing((0.07,) * 3, at=(0, 0, lift)))
        supports += [bool(found.support_id) for found in segmenter.process(truth, truth.up).objects]
    assert supports[0]
    assert not any(supports[3:])


@pytest.mark.parametrize(
    ("workspace", "has_pose", "names"),
    [
        ((0, 0, 0, 0, 0, 0), False, ["it", "right"]),
        ((0, -1, 0, 1, 1, 2), False, ["right"]),
        ((-1, -1, 0, -0.145, 1, 2), True, ["it"]),
        ((-1, -1, 0, -0.155, 1, 2), True, []),
        ((-1, -1, TABLE_HEIGHT, 1, 1, TABLE_HEIGHT + 0.065), True, ["it"]),
    ],
)
def test_only_objects_with_their_centres_in_the_workspace_are_reported(
    truth, workspace, has_pose, names
):
    segmenter = TrueSegmenter(KINECT, workspace=workspace)
    result = segmenter.process(truth, truth.up, pose=truth.pose if has_pose else None)
    ids = sorted(map(truth.scene.object_id, names))
    assert sorted(found.id for found in result.objects) == ids
    np.testing.assert_array_equal(result.object_labels, truth.objects * np.isin(truth.objects, ids))
    on_objects = truth.objects[pixels_of(result.background, KINECT)]
    assert set(on_objects) == set(truth.objects.ravel()) - set(ids)


def test_the_background_is_all_that_is_neither_object_nor_ignored(truth):
    ignore = np.zeros(KINECT.shape, bool)
    ignore[400:] = True
    points = true_result(truth, ignore=ignore).background
    rows, columns = pixels_of(points, KINECT)
    assert (points.dtype, points.flags.writeable) == (np.float32, False)
    assert not (ignore | (truth.objects > 0))[rows, columns].any()
    np.testing.assert_allclose(points[:, 2], truth.depth[rows, columns] / 1000, 1e-6)
    rest = np.count_nonzero(~ignore & (truth.objects == 0) & (truth.depth > 0))
    assert len(points) == pytest.approx(rest / 16, rel=0.05)


def test_an_objects_planes_are_its_faces_from_largest_to_smallest(truth):
    result = true_result(truth)
    faces = [p.id for p in result.planes if truth.equations[p.id // PIECES].solid == "it"]
    assert len(faces) == 3
    assert found_in(truth).plane_ids == tuple(faces)
    assert found_in(truth, "right").plane_ids == (truth.scene.plane_id("right") * PIECES,)


def test_pixels_with_the_backgrounds_depth_give_an_object_no_points(truth):
    label, labels = truth.scene.object_id("it"), truth.objects.copy()
    labels[:100, :100] = label
    result = true_result(truth, object_labels=labels, has_own_depth=truth.objects > 0)
    (found,) = [each for each in result.objects if each.id == label]
    count = np.count_nonzero((truth.objects == label) & (truth.depth > 0))
    assert len(result.points(found)) == len(result.cloud([found])) == count
    assert found.pixel_count == np.count_nonzero(labels == label)


@pytest.mark.parametrize(
    "lens", [{"fy": -KINECT.fy}, {"distortion": (-0.25, 0.05, 0.0, 0.0)}, {"fisheye": True}]
)
def test_boxes_and_outlines_are_right_through_any_lens(lens):
    pose = look_at(on_table(0, -0.6, 0.5), on_table(-0.2, 0))
    truth = photograph(pose, LEFT, RIGHT, camera=replace(KINECT, **lens))
    result = true_result(truth, up=truth.up)
    for found in result.objects:
        assert_accurate(found, truth)
    for plane in result.planes:
        turning = np.cross(plane.outline, np.roll(plane.outline, -1, axis=0)).sum(axis=0)
        assert turning @ plane.normal > 0
