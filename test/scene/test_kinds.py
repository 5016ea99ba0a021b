from dataclasses import replace

import numpy as np
import pytest

from rgbd_segmentation import Camera, Segmenter
from rgbd_segmentation.simulation.paths import look_at
from rgbd_segmentation.simulation.scenes import RED, SCENES, furniture, on_table
from rgbd_segmentation.simulation.simulator import Simulator
from rgbd_segmentation.simulation.solids import BOTTOM, TOP
from test.truth import PIECES, TrueSegmenter, degrees_between, plane_on, true_result

CAMERA = Camera(width=320, height=240, fx=262.5, fy=262.5, cx=159.5, cy=119.5)
EMPTY_ROOM = SCENES["step"].without("step")


def render(scene, *view):
    return Simulator(CAMERA, color=False).render(scene, look_at(*view) if view else None)


def kinds(result, true_id=None):
    return {plane.kind for plane in result.planes if true_id in (None, plane.id // PIECES)}


@pytest.mark.parametrize("up_is_given", [False, True])
def test_a_room_keeps_its_kinds_as_the_camera_moves(up_is_given):
    scene, simulator = SCENES["room"], Simulator(color=False)
    segmenter, seen = Segmenter(simulator.camera), {}
    for truth in simulator.frames(scene, 8, rate=10):
        result = segmenter.process(truth.depth, up=9.8 * truth.up if up_is_given else None)
        assert degrees_between(result.up, truth.up) < 1
        assert plane_on(result, truth.floor).kind == "floor"
        assert plane_on(result, truth.heights > 1).kind == "wall"
        for name in ("table", "lid", "cabinet"):
            assert plane_on(result, truth.planes == scene.plane_id(name)).kind == "support"
        for plane in result.planes:
            assert seen.setdefault(plane.id, plane.kind) in (plane.kind, "other")


@pytest.mark.parametrize("scene", ["empty_table", "box", "room"])
@pytest.mark.parametrize("up_is_given", [False, True])
def test_a_table_with_no_floor_in_view_is_not_the_floor(scene, up_is_given):
    truth = render(
        SCENES[scene].without("room", "leg_0", "leg_1"), on_table(0, -0.7, 0.6), on_table(0, 0)
    )
    result = true_result(truth, up=truth.up if up_is_given else (0.0, 0.0, 0.0))
    assert kinds(result, SCENES[scene].plane_id("table")) == {"support"}
    assert len(result.ground) == 0


def test_a_desk_against_a_wall_under_a_box_is_not_the_floor():
    scene = EMPTY_ROOM.adding(
        furniture("desk", (0, 0.9, 0), (2.0, 0.8, 0.72), RED),
        furniture("box", (0.2, 1.0, 0.72), (0.4, 0.4, 0.35), RED),
    )
    result = true_result(render(scene, (0, 0.1, 1.25), (0, 1.0, 0.95)))
    assert kinds(result, scene.plane_id("desk")) == {"support"}
    assert "wall" in kinds(result)


def test_a_stage_is_the_floor_only_for_a_camera_that_stands_on_it():
    scene = EMPTY_ROOM.adding(furniture("stage", (-0.7, -0.7, 0), (4, 4, 0.05), RED))
    for y, kind in ((-2, "floor"), (-3.6, "support")):
        result = true_result(render(scene, (0, y, 0.6), (0.3, y + 1.2, 0)))
        assert kinds(result, scene.plane_id("stage")) == {kind}


def test_a_ceiling_needs_up_to_be_given():
    truth = render(EMPTY_ROOM, (0, -2, 1.2), (0, 1, 2.3))
    assert kinds(true_result(truth)) == {"unknown"}
    result = true_result(truth, up=truth.up)
    assert kinds(result, EMPTY_ROOM.plane_id("room", TOP)) == {"ceiling"}
    assert kinds(result) == {"ceiling", "wall"}


@pytest.mark.parametrize(
    ("scene", "view"),
    [
        ("bin", ()),
        ("box", (on_table(0, 0, 0.6), on_table(0, 0))),
        ("step", ((0, 0, 1.4), (0, 1, 1.4))),
    ],
)
def test_up_is_unknown_where_a_wall_could_be_a_table(scene, view):
    result = true_result(render(SCENES[scene], *view))
    assert result.up is None
    assert kinds(result) == {"unknown"}


def test_the_up_parameter_serves_a_camera_that_is_upside_down():
    truth = render(SCENES["obstacles"])
    segmenter = Segmenter(CAMERA, up=truth.up * (-1, -1, 1))
    assert (
        plane_on(segmenter.process(truth.depth[::-1, ::-1]), truth.floor[::-1, ::-1]).kind
        == "floor"
    )


def test_a_stated_camera_height_settles_what_is_floor():
    patch = render(EMPTY_ROOM, (0, -2, 0.4), (0, -1.6, 0))
    assert kinds(Segmenter(CAMERA).process(patch.depth)) == {"support"}
    assert kinds(Segmenter(CAMERA, camera_height=0.43).process(patch.depth)) == {"floor"}

    landing = EMPTY_ROOM.adding(furniture("landing", (-0.7, -2, 0), (4, 2, 0.4), RED))
    truth = render(landing, (0, -2, 1.2), (0, -0.8, 0.4))
    result = Segmenter(CAMERA).process(truth.depth, camera_height=0.8)
    assert plane_on(result, truth.planes == landing.plane_id("landing")).kind == "floor"
    np.testing.assert_allclose(result.ground @ truth.up, -0.8, atol=0.03)


def test_a_ramp_that_comes_into_view_does_not_tip_the_world():
    ramp = replace(furniture("ramp", (0, -0.2, 0.3), (2.2, 1.8, 0.02), RED), tilt=20)
    segmenter = TrueSegmenter(CAMERA)
    segmenter.process(render(EMPTY_ROOM))
    truth = render(EMPTY_ROOM.adding(ramp))
    result = segmenter.process(truth)
    assert degrees_between(result.up, truth.up) < 0.1
    assert result.planes[0].kind == "other"


def test_the_floor_is_remembered_while_the_camera_looks_down_but_not_across_a_cut():
    segmenter, floor = TrueSegmenter(CAMERA), EMPTY_ROOM.plane_id("room", BOTTOM)
    for ahead in np.linspace(1.5, 0.01, 6):
        truth = render(EMPTY_ROOM, (-0.7, -3, 0.6), (-0.7, ahead - 3, 0))
        assert kinds(segmenter.process(truth), floor) == {"floor"}
    segmenter.pose = None
    assert kinds(segmenter.process(truth)) == {"unknown"}
