from dataclasses import replace

import cv2
import numpy as np
import pytest

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.simulation.paths import LOOP_SECONDS, View, look_at, pan, still, sway
from rgbd_segmentation.simulation.scene import Scene
from rgbd_segmentation.simulation.scenes import SCENES, on_table
from rgbd_segmentation.simulation.simulator import Simulator
from rgbd_segmentation.simulation.solids import BOTTOM, CUP_HOLLOW, Shape, Solid

SMALL = Camera(width=160, height=120, fx=131.0, fy=131.0, cx=79.5, cy=59.5)
DISTORTED = replace(SMALL, distortion=(-0.25, 0.08, 0.002, -0.001))


def render(scene, camera=SMALL):
    return Simulator(camera, "ideal").render(scene)


def points(frame):
    return np.dstack([frame.camera.rays, np.ones(frame.depth.shape)]) * frame.true_depth[..., None]


@pytest.mark.parametrize("camera", [SMALL, DISTORTED])
@pytest.mark.parametrize("name", SCENES)
def test_pixels_lie_on_their_true_planes_and_in_their_true_boxes(name, camera):
    frame = render(SCENES[name], camera)
    assert frame.depth.all()
    assert np.abs(frame.depth / 1000 - frame.true_depth).max() < 0.00051
    for plane_id, plane in frame.equations.items():
        assert plane.offset > 0
        distances = points(frame)[frame.planes == plane_id] @ plane.normal + plane.offset
        assert np.abs(distances).max() < 1e-5
    for object_id, box in frame.boxes.items():
        local = (points(frame)[frame.objects == object_id] - box.center) @ box.rotation
        assert (np.abs(local) <= box.size / 2 + 1e-5).all()
    assert len(frame.boxes) == sum(solid.is_object for solid in frame.scene.solids)


def is_inside(shape, x, y, z):
    radius = np.hypot(x, y)
    return {
        Shape.BOX: np.maximum(abs(x), abs(y)) <= 1,
        Shape.CYLINDER: radius <= 1,
        Shape.SPHERE: np.hypot(radius, z) <= 1,
        Shape.BOWL: abs(np.hypot(radius, (z - 1) / 2) - 1) < 0.002,
        Shape.CUP: (radius <= 1) & ((radius >= CUP_HOLLOW) | (z <= -CUP_HOLLOW)),
    }[shape] & (abs(z) <= 1)


@pytest.mark.parametrize("shape", [shape for shape in Shape if shape != Shape.ROOM])
def test_depth_matches_marching_along_each_ray(shape):
    solid = Solid("it", shape, (0, 0, 0), (0.4, 0.3, 0.25), (9, 9, 9), yaw=25, tilt=20)
    camera = Camera(width=32, height=24, fx=40, fy=40, cx=15.5, cy=11.5)
    frame = render(Scene((solid,), View((0.1, -0.4, 0.7), (0, 0, 0.1))), camera)
    steps = np.arange(0.3, 1.2, 0.0004)
    along = np.dstack([camera.rays, np.ones(camera.shape)])[..., None, :] * steps[:, None]
    box = frame.boxes[1]
    local = (along - box.center) @ box.rotation / (box.size / 2)
    inside = is_inside(shape, *np.moveaxis(local, -1, 0))
    marched = np.where(inside.any(axis=-1), steps[inside.argmax(axis=-1)], 0)
    assert np.count_nonzero(marched) > 150
    assert np.mean(np.abs(marched - frame.depth / 1000) < 0.003) > 0.98
    assert not frame.planes[frame.depth == 0].any()
    assert np.array_equal(frame.objects > 0, frame.depth > 0)


def test_the_lens_is_opencvs():
    ball = Solid("ball", Shape.SPHERE, (0.5, 0.3, -0.02), (0.04, 0.04, 0.04), (9, 9, 9))
    frame = render(Scene((ball,), View((0, 0, 1), (0, 0, 0))), DISTORTED)
    lens, unmoved = np.array(DISTORTED.distortion), np.zeros(3)
    expected = cv2.projectPoints(np.array([[0.5, -0.3, 1]]), unmoved, unmoved, SMALL.matrix, lens)
    assert np.argwhere(frame.objects).mean(axis=0)[::-1] == pytest.approx(
        expected[0][0, 0], abs=0.5
    )


def test_floor_and_heights():
    frame = render(SCENES["lid"])
    assert np.array_equal(frame.floor, frame.planes == frame.scene.plane_id("room", BOTTOM))
    assert frame.heights[frame.floor] == pytest.approx(0, abs=1e-5)
    assert frame.heights[frame.planes == frame.scene.plane_id("lid")] == pytest.approx(0.75)
    assert frame.equations[frame.scene.plane_id("table")].normal == pytest.approx(frame.up)


def test_a_box_casts_a_shadow_away_from_the_lamp():
    scene = SCENES["box"]
    bare, covered = render(scene.without("box")), render(scene)
    darker = (covered.color[..., 0] < 0.8 * bare.color[..., 0]) & (covered.objects == 0)
    world = points(covered)[darker] @ covered.pose[:3, :3].T + covered.pose[:3, 3]
    assert darker.sum() > 20
    assert world.mean(axis=0)[:2] @ scene.lamp[:2] < 0


def test_edits_keep_the_ids_of_everything_else():
    scene = SCENES["room"]
    edited = render(scene.without("lid").moving("tea", on_table(0, -0.2), yaw=0))
    assert edited.boxes.keys() == render(scene).boxes.keys() - {scene.object_id("lid")}
    center = edited.pose @ [*edited.boxes[scene.object_id("tea")].center, 1]
    assert center[:3] == pytest.approx(on_table(0, -0.2, 0.05))


def test_the_seed_fixes_the_noise_and_each_frame_has_its_own():
    def depths(**keywords):
        return [f.depth for f in Simulator(SMALL, **keywords).frames(SCENES["room"], 2, still)]

    assert np.array_equal(depths(seed=1), depths(seed=1, color=False))
    assert not np.array_equal(depths(seed=1), depths(seed=2))
    assert not np.array_equal(*depths(seed=1))


@pytest.mark.parametrize("path", [still, sway, pan])
def test_paths_start_at_the_view_and_loop(path):
    view = SCENES["room"].view
    assert path(view, 0) == pytest.approx(look_at(*view))
    assert path(view, 0.7 + LOOP_SECONDS) == pytest.approx(path(view, 0.7))
    assert np.linalg.det(path(view, 0.7)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Simulator(sensor="lidar"), "one of ideal, kinect, stereo, rough_stereo, tof"),
        (lambda: SCENES["lid"].without("cat"), "no solid is named 'cat'"),
        (lambda: SCENES["lid"].adding(SCENES["lid"]["lid"]), "several solids are named 'lid'"),
        (lambda: replace(SCENES["lid"]["lid"], size=(1, 0, 1)), "must be above 0"),
        (lambda: look_at((1, 1, 1), (1, 1, 1)), "must differ"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
