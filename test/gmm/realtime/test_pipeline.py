import itertools
from dataclasses import replace
from unittest.mock import patch

import cv2
import numpy as np
import pytest

from rgbd_segmentation import Camera, Segmenter
from rgbd_segmentation.gmm.realtime.detector import Detector
from rgbd_segmentation.simulation.paths import View, look_at
from rgbd_segmentation.simulation.scene import Scene
from rgbd_segmentation.simulation.scenes import (
    BLUE,
    BOX,
    CARDBOARD,
    CYLINDER,
    GREEN,
    RED,
    ROOM,
    SCENES,
    on_table,
)
from rgbd_segmentation.simulation.simulator import KINECT, Simulator
from rgbd_segmentation.simulation.solids import Solid, rotation

TAKEN_FOR_A_GAP = pytest.mark.xfail(reason="a straight strip without depth looks like a gap")
GAP_TOO_FINE = pytest.mark.xfail(reason="a gap of 2.5 pixels is sometimes missed")
SMALL = Camera(width=320, height=240, fx=262.5, fy=262.5, cx=159.5, cy=119.5)


def segmenter_for(camera=KINECT, **parameters):
    return Segmenter(camera, pipeline="gmm", **parameters)


def ids_found(truth, result):
    """Each true object's id in a result that holds it and nothing else, at an IoU of 0.8."""
    ids = {}
    for label, box in truth.boxes.items():
        is_true = truth.objects == label
        ids[box.solid] = np.bincount(result.object_labels[is_true]).argmax()
        is_found = result.object_labels == ids[box.solid]
        assert (is_true & is_found).sum() > 0.8 * (is_true | is_found).sum(), box.solid
    assert sorted(ids.values()) == sorted(thing.id for thing in result.objects)
    return ids


def follow(frames, camera=KINECT, **parameters):
    segmenter = segmenter_for(camera, **parameters)
    return [ids_found(truth, segmenter.process(truth.depth, truth.color)) for truth in frames]


@pytest.mark.parametrize("sensor", ["kinect", "stereo", "tof", "ideal"])
@pytest.mark.parametrize(
    "name", ["touching", "stacked", "camouflaged", "printed", "card", "curved", "empty_table"]
)
def test_each_solid_is_one_object_with_a_steady_id(name, sensor):
    ids = follow(Simulator(sensor=sensor).frames(SCENES[name], 3, rate=5))
    assert ids == ids[:1] * 3


@pytest.mark.parametrize("warm_start", [True, False])
@pytest.mark.parametrize(
    "camera",
    [SMALL, Camera(1280, 720, 920, 920, 640, 360), replace(KINECT, distortion=(0.2, -0.4, 0, 0))],
)
def test_other_cameras(camera, warm_start):
    ids = follow(Simulator(camera).frames(SCENES["touching"], 3), camera, warm_start=warm_start)
    assert ids == ids[:1] * 3


def test_a_bin_gives_its_objects_and_not_its_walls():
    assert len(follow(Simulator().frames(SCENES["bin"], 1))[0]) == 5


def test_objects_are_found_with_no_support_in_view():
    truth = Simulator().render(SCENES["curved"])
    result = segmenter_for().process(truth.depth * (truth.objects > 0), truth.color)
    assert len(ids_found(truth, result)) == len(truth.boxes)
    assert not any(thing.support_id for thing in result.objects)


def test_a_print_on_the_table_is_no_object():
    scene = SCENES["empty_table"].adding(
        Solid("print", BOX, on_table(0, 0), (0.15, 0.1, 1e-4), BLUE, is_object=False)
    )
    assert follow(Simulator().frames(scene, 6, rate=5)) == [{}] * 6


def test_a_box_cut_in_two_by_something_in_front_is_one_object():
    scene = SCENES["empty_table"].adding(
        Solid("box", BOX, on_table(0, 0.05), (0.3, 0.08, 0.1), BLUE),
        Solid("tube", CYLINDER, on_table(0.01, -0.08), (0.06, 0.06, 0.3), GREEN),
    )
    assert len(follow([Simulator().render(scene)])[0]) == 2


@pytest.mark.parametrize(
    ("name", "solid"), [("stacked", "upper"), ("box", "box"), ("card", "card")]
)
def test_objects_vanish_and_appear_in_one_frame(name, solid):
    simulator, scene = Simulator(), SCENES[name]
    scenes = [scene.without(solid), scene, scene, scene.without(solid), scene]
    ids = follow(map(simulator.render, scenes))
    assert [solid in found for found in ids] == [False, True, True, False, True]
    assert ids[1] == ids[4]


@pytest.mark.parametrize("pace", [0.02, 0.15])
def test_a_moved_object_keeps_its_id(pace):
    simulator, scene = Simulator(), SCENES["touching"]
    ids = follow(
        simulator.render(scene.moving("right", on_table(0.07 + pace * n, 0.015))) for n in range(3)
    )
    assert ids == ids[:1] * 3


def test_another_scene_gives_the_cold_answer_with_new_ids():
    before, after = (Simulator().render(SCENES[name]) for name in ("obstacles", "bin"))
    segmenter = segmenter_for()
    first = segmenter.process(before.depth, before.color)
    warm, cold = (each.process(after.depth, after.color) for each in (segmenter, segmenter_for()))
    assert not {thing.id for thing in first.objects} & {thing.id for thing in warm.objects}
    assert [thing.pixel_count for thing in warm.objects] == [
        thing.pixel_count for thing in cold.objects
    ]


def test_a_stacked_box_stands_on_the_one_below():
    scene, segmenter = SCENES["stacked"], segmenter_for()
    for truth in Simulator().frames(scene, 4):
        result = segmenter.process(truth.depth, truth.color)
        ids = ids_found(truth, result)
        supports = {thing.id: thing.support_id for thing in result.objects}
        for name, below in (("lower", "table"), ("upper", "lower")):
            top = np.bincount(result.plane_labels[truth.planes == scene.plane_id(below)]).argmax()
            assert supports[ids[name]] == top


@pytest.mark.parametrize(
    "fault", ["blocky", "sparse", "holes", pytest.param("stripes", marks=TAKEN_FOR_A_GAP)]
)
def test_coarse_or_broken_depth_is_covered(fault):
    truth = Simulator().render(SCENES["stacked"])
    depth, (rows, columns) = truth.depth, np.indices(KINECT.shape)
    if fault == "blocky":
        depth = cv2.resize(depth[1::3, 1::3], (639, 480), interpolation=cv2.INTER_NEAREST)[
            rows, columns.clip(0, 638)
        ]
    elif fault == "sparse":
        depth = depth * ((rows % 2) & (columns % 2) > 0)
    elif fault == "holes":
        depth = depth * ((columns % 50 > 14) | (rows % 40 > 14))
    else:
        depth = depth * (columns % 50 > 8)
    result = segmenter_for().process(depth, truth.color)
    assert len(ids_found(replace(truth, depth=depth), result)) == 2


def test_float_depth_and_the_reference_solver_give_the_same_objects():
    pytest.importorskip("maxflow")
    truth = Simulator(SMALL).render(SCENES["touching"])
    native = segmenter_for(SMALL).process(truth.depth, truth.color)
    other = segmenter_for(SMALL, solver="pymaxflow").process(truth.depth / 1000, truth.color)
    assert (native.object_labels == other.object_labels).mean() > 0.999


@pytest.mark.parametrize(
    "size", [(1, 1), (7, 300), (8, 8), (9, 4000), (4000, 8), (161, 123), (640, 480)]
)
@pytest.mark.parametrize("roughness", [0, 30, 3000])
def test_noise_of_any_size_gives_a_consistent_result(size, roughness):
    camera, random = Camera(*size, 500, 500, size[0] / 2, size[1] / 2), np.random.default_rng(0)
    segmenter = segmenter_for(camera)
    for _ in range(2):
        depth = random.normal(1000, roughness, camera.shape).clip(0).astype(np.uint16)
        result = segmenter.process(
            depth, random.integers(256, size=(*camera.shape, 3), dtype=np.uint8)
        )
        ids, counts = np.unique(result.object_labels[result.object_labels > 0], return_counts=True)
        assert dict(zip(ids, counts, strict=True)) == {
            thing.id: thing.pixel_count for thing in result.objects
        }


def test_pixel_counts_are_exact_and_largest_first():
    truth = Simulator().render(SCENES["room"])
    result = segmenter_for().process(truth.depth, truth.color)
    counts = [np.count_nonzero(result.object_labels == thing.id) for thing in result.objects]
    assert len(counts) > 5
    assert [thing.pixel_count for thing in result.objects] == counts == sorted(counts, reverse=True)


def test_a_box_seen_from_straight_above_stands_on_the_table():
    scene = replace(SCENES["box"], view=View(on_table(0, 0, 0.8), on_table(0, 0)))
    truth = Simulator().render(scene)
    result = segmenter_for().process(truth.depth, truth.color)
    assert [thing.support_id for thing in result.objects] == [result.planes[0].id]


def test_a_large_card_is_an_object():
    card = Solid("card", BOX, on_table(0, 0), (0.3, 0.21, 0.004), BLUE)
    assert list(follow([Simulator().render(SCENES["empty_table"].adding(card))])[0]) == ["card"]


def test_plain_boxes_with_level_fronts_and_unequal_tops_are_two():
    scene = SCENES["empty_table"].adding(
        Solid("left", BOX, on_table(-0.07, 0), (0.14, 0.12, 0.13), RED),
        Solid("right", BOX, on_table(0.07, 0), (0.14, 0.12, 0.1), BLUE),
    )
    assert len(follow([Simulator().render(scene)])[0]) == 2


def test_ids_outlast_an_empty_frame():
    truth, segmenter = Simulator().render(SCENES["touching"]), segmenter_for()
    first, empty, last = (segmenter.process(truth.depth * on, truth.color) for on in (1, 0, 1))
    assert empty.objects == ()
    assert ids_found(truth, first) == ids_found(truth, last)


def test_pure_noise_under_a_real_picture_has_no_objects():
    color = Simulator().render(SCENES["room"]).color
    depth = np.random.default_rng(0).integers(500, 4000, KINECT.shape).astype(np.uint16)
    assert not segmenter_for(KINECT).process(depth, color).objects


def on_floor(eye, *solids):
    return Scene((ROOM, *solids), View(eye, (0, 0, 0.2)))


@pytest.mark.parametrize(
    ("gap", "eye"),
    [
        *itertools.product([0.01, 0.02], [(0, 0, 1.7), (0.3, -1.0, 1.5), (0, -0.6, 1.8)]),
        (0.02, (0, -0.2, 2.3)),
        pytest.param(0.01, (0, -0.2, 2.3), marks=GAP_TOO_FINE),
    ],
)
def test_every_carton_of_a_pallet_layer_is_found(gap, eye):
    places = [(x * (0.3 + gap), y * (0.25 + gap), 0) for x in (-1, 0, 1) for y in (-1, 0, 1)]
    cartons = (Solid(str(at), BOX, at, (0.3, 0.25, 0.2), CARDBOARD) for at in places)
    assert len(follow([Simulator().render(on_floor(eye, *cartons))])[0]) == 9


def test_cans_that_all_but_touch_are_apart():
    places = [on_table(0.068 * x, 0.068 * y) for x in (0, 1) for y in (0, 1)]
    cans = (Solid(str(at), CYLINDER, at, (0.066, 0.066, 0.115), RED) for at in places)
    scene = replace(SCENES["empty_table"], view=View(on_table(0, -0.3, 0.65), on_table(0, 0)))
    assert len(follow([Simulator().render(scene.adding(*cans))])[0]) == 4


@pytest.mark.parametrize(
    ("size", "eye"),
    [
        ((0.6, 0.5, 0.5), (0, -1.6, 1.3)),
        ((1.1, 0.06, 0.06), (0, -1.1, 1.0)),
        ((0.3,) * 3, (0, -3.1, 1.2)),
    ],
)
def test_only_the_two_parameters_limit_size_and_range(size, eye):
    truth = Simulator().render(on_floor(eye, Solid("it", BOX, (0, 0, 0), size, BLUE, yaw=25)))
    assert follow([truth]) == follow([truth], max_object_size=1.15 * max(size)) == [{"it": 1}]
    nearest = float(truth.true_depth[truth.objects > 0].min())
    for limit in ({"max_object_size": 0.8 * max(size)}, {"max_depth": 0.8 * nearest}):
        assert not segmenter_for(**limit).process(truth.depth, truth.color).objects, limit


def test_a_larger_limit_makes_a_crate_an_object():
    crate = Solid("crate", BOX, (0, 0, 0), (1.6, 0.9, 0.8), CARDBOARD, yaw=20)
    truth = Simulator().render(on_floor((0, -3.0, 2.0), crate))
    assert not segmenter_for().process(truth.depth, truth.color).objects
    assert follow([truth], max_object_size=2.5) == [{"crate": 1}]


@pytest.mark.parametrize("name", ["stacked", "curved", "bin", "empty_table"])
def test_depth_alone_will_do(name):
    truth = Simulator(color=False).render(SCENES[name])
    assert len(follow([truth])[0]) == len(truth.boxes)


@pytest.mark.parametrize("roll", [90, 180, 235])
def test_the_camera_may_be_rolled(roll):
    pose = look_at(*SCENES["curved"].view)
    pose[:3, :3] = pose[:3, :3] @ rotation(z=roll)
    assert len(follow([Simulator().render(SCENES["curved"], pose)])[0]) == 4


def test_ignored_pixels_get_no_label_and_are_not_counted():
    truth = Simulator().render(SCENES["touching"])
    ignore = truth.objects == truth.scene.object_id("right")
    ignore[:, 280:284] = True
    result = segmenter_for().process(truth.depth, truth.color, ignore=ignore)
    assert not result.object_labels[ignore].any()
    assert [each.pixel_count for each in result.objects] == [np.count_nonzero(result.object_labels)]


@pytest.mark.parametrize("shift", [-4, 4])
def test_depth_that_lies_beside_its_colour_gives_no_points_of_the_background(shift):
    truth = Simulator().render(SCENES["box"])
    result = segmenter_for().process(np.roll(truth.depth, shift, axis=1), truth.color)
    (box,) = truth.boxes.values()
    points = result.points(result.objects[0])
    outside = np.abs((points - box.center) @ box.rotation) - box.size / 2
    assert len(points) > 0.8 * np.count_nonzero(truth.objects)
    assert np.count_nonzero(outside.max(axis=1) > 0.025) < 0.002 * len(points)


def test_an_object_that_returns_no_depth_is_found_by_its_colour():
    truth = Simulator().render(SCENES["box"])
    assert len(follow([replace(truth, depth=truth.depth * (truth.objects == 0))])[0]) == 1


@pytest.mark.parametrize(("warm_start", "runs"), [(True, 2), (False, 8)])
def test_the_detector_rests_while_the_scene_stays_as_it_was(warm_start, runs):
    with patch.object(Detector, "detect", autospec=True, side_effect=Detector.detect) as detect:
        ids = follow(Simulator().frames(SCENES["stacked"], 8), warm_start=warm_start)
    assert detect.call_count == runs
    assert ids == ids[:1] * 8
