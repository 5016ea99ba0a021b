"""Object ids, given the simulator's true masks with new numbers in each frame."""

import numpy as np
import pytest

from rgbd_segmentation import Camera, Parameters
from rgbd_segmentation.planar.pipeline import RealtimePlanes
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.regions.found import FoundObjects
from rgbd_segmentation.regions.runs import find_runs
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.simulation.paths import look_at
from rgbd_segmentation.simulation.scenes import BLUE, BOX, GREEN, RED, SCENES, SLATE, on_table
from rgbd_segmentation.simulation.simulator import Simulator
from rgbd_segmentation.simulation.solids import Solid
from rgbd_segmentation.tracking.ids import id_counter
from rgbd_segmentation.tracking.objects import ObjectTracker, _fill_view
from rgbd_segmentation.tracking.sightings import View

CAMERA = Camera(width=320, height=240, fx=262.5, fy=262.5, cx=159.5, cy=119.5)
TABLE = SCENES["empty_table"]


class Watcher:
    def __init__(self, sensor="kinect"):
        self.simulator, self.planes = (
            Simulator(CAMERA, sensor),
            RealtimePlanes(CAMERA, Parameters()),
        )
        self.tracker, self.random = ObjectTracker(CAMERA, id_counter()), np.random.default_rng(0)

    def look(self, scene, pose=None, is_posed=False, merged=(), error=0.0, has_color=True):
        """Each visible solid's id. The `merged` ones come as one mask, as touching things may.

        The given pose is `error` metres off, along the table.
        """
        truth = self.simulator.render(scene, pose)
        given = truth.pose + np.eye(4, k=3) * error if is_posed else None
        frame = Frame(CAMERA, Parameters(), truth.depth, truth.color if has_color else None, given)
        numbers = np.uint16([0, *self.random.permutation(50) + 1])
        for name in merged:
            numbers[scene.object_id(name)] = numbers[scene.object_id(merged[0])]
        labels = numbers[truth.objects]
        labels[np.bincount(labels.ravel())[labels] < 40] = 0
        ids, counts = np.unique(labels[labels > 0], return_counts=True)
        found = FoundObjects(labels, ids, counts, np.ones(len(ids)))
        self.latest = self.tracker.update(frame, self.planes.process(frame), found)
        seen = np.unique(truth.objects[labels > 0])
        return {
            scene.solids[n - 1].name: self.latest.labels[truth.objects == n].max() for n in seen
        }


def cubes(colors, pitch=0.1):
    places = (on_table(pitch * (n - 1), 0) for n in range(len(colors)))
    return TABLE.adding(
        *(Solid(str(n), BOX, at, (0.05,) * 3, colors[n]) for n, at in enumerate(places))
    )


def from_above(x):
    return look_at(on_table(x, 0, 0.6), on_table(x, 0))


def assert_no_id_passed(before, after):
    assert all(id == before.get(name) or id not in before.values() for name, id in after.items())


@pytest.mark.parametrize("sensor", ["kinect", "stereo"])
@pytest.mark.parametrize("is_posed", [False, True])
@pytest.mark.parametrize("colors", [(RED, GREEN, BLUE), (RED, RED, RED)])
def test_a_step_of_the_camera_passes_no_id_on(colors, is_posed, sensor):
    watcher, scene = Watcher(sensor), cubes(colors)
    looks = [watcher.look(scene, from_above(x), is_posed) for x in (0, 0, 0.1, 0.1)]
    assert_no_id_passed(looks[0], looks[2])
    assert looks[0] == looks[1]
    assert looks[2] == looks[3]
    if is_posed or len(set(colors)) > 1:
        assert looks[0] == looks[2]


@pytest.mark.parametrize(
    ("size", "color"), [((0.06,) * 3, BLUE), ((0.06, 0.06, 0.15), RED), ((0.12, 0.1, 0.06), RED)]
)
def test_two_things_that_swap_places_do_not_swap_ids(size, color):
    left, right = on_table(-0.1, 0), on_table(0.1, 0)
    scene = TABLE.adding(
        Solid("a", BOX, left, (0.06,) * 3, RED), Solid("b", BOX, right, size, color)
    )
    watcher = Watcher()
    before = [watcher.look(scene) for _ in range(3)][-1]
    swapped = scene.moving("a", right).moving("b", left)
    for _ in range(3):
        after = watcher.look(swapped)
        assert_no_id_passed(before, after)
    assert after["b"] == before["b"]


@pytest.mark.parametrize("is_merged", [False, True])
@pytest.mark.parametrize("pace", [0.025, 0.04, 0.07, 0.12])
def test_a_box_keeps_its_id_while_an_arm_passes_over_it(pace, is_merged):
    scene, watcher = cubes([RED, RED, GREEN], pitch=0.15), Watcher()
    before = [watcher.look(scene, from_above(0)) for _ in range(8)][-1]
    for x in np.arange(-0.4, 0.45, pace):
        arm = Solid("arm", BOX, on_table(x, 0.15, 0.1), (0.13, 0.5, 0.05), SLATE)
        merged = ("arm", "1") if is_merged and abs(x) < 0.1 else ()
        ids = watcher.look(scene.adding(arm), from_above(0), merged=merged)
        if not merged:
            assert_no_id_passed(before, ids)
    assert watcher.look(scene, from_above(0)) == before


def test_with_poses_a_thing_keeps_its_id_and_ages_while_out_of_view():
    scene, watcher = cubes([RED, RED, BLUE]), Watcher()
    before = watcher.look(scene, from_above(0), is_posed=True)
    for _ in range(120):
        assert not watcher.look(scene, look_at(on_table(0, 0, 0.6), (0, -3, 1.3)), is_posed=True)
    assert watcher.look(scene, from_above(0.05), is_posed=True) == before
    assert watcher.latest.ages.tolist() == [121] * 3


def test_a_thing_that_was_seen_gone_is_forgotten():
    scene, watcher = cubes([RED, GREEN]), Watcher()
    before = watcher.look(scene)
    for _ in range(3):
        watcher.look(scene.without("0"))
    after = watcher.look(scene)
    assert after["1"] == before["1"]
    assert after["0"] not in before.values()


def test_a_double_does_not_take_the_id_of_a_thing_that_is_only_hidden():
    scene, watcher = cubes([RED, RED], pitch=0.2), Watcher()
    before = watcher.look(scene.without("1"), from_above(-0.1))
    cover = Solid("cover", BOX, on_table(-0.2, 0), (0.12,) * 3, BLUE)
    assert_no_id_passed(before, watcher.look(scene.adding(cover), from_above(-0.1)))


@pytest.mark.parametrize("frames_away", [0, 20])
@pytest.mark.parametrize("error", [0.02, 0.05, 0.08, 0.1])
def test_an_error_of_the_pose_passes_no_id_along_a_row_of_equal_things(error, frames_away):
    scene, watcher = cubes([RED, RED, RED]), Watcher()
    before = [watcher.look(scene, from_above(0), is_posed=True) for _ in range(3)][-1]
    for _ in range(frames_away):
        watcher.look(scene, look_at(on_table(0, 0, 0.6), (0, -3, 1.3)), is_posed=True)
    for _ in range(3):
        assert_no_id_passed(before, watcher.look(scene, from_above(0), True, error=error))


def test_a_frame_without_a_pose_or_without_colour_costs_no_id():
    scene, watcher = cubes([RED, GREEN, BLUE]), Watcher()
    before = watcher.look(scene, from_above(0), is_posed=True)
    assert watcher.look(scene, from_above(0), is_posed=True, has_color=False) == before
    for n in range(110):
        watcher.look(scene, look_at(on_table(0, 0, 0.6), (0, -3, 1.3)), is_posed=n != 100)
    assert watcher.look(scene, from_above(0), is_posed=True) == before


def test_a_box_that_is_put_on_its_double_does_not_take_its_id():
    lower = Solid("lower", BOX, on_table(0, 0), (0.08,) * 3, RED)
    upper = Solid("upper", BOX, on_table(0, 0, 0.08), (0.08,) * 3, RED)
    watcher = Watcher()
    before = watcher.look(TABLE.adding(lower))
    assert watcher.look(TABLE.adding(lower, upper))["lower"] == before["lower"]


@pytest.mark.parametrize("side", [1, 2, 4, 5])
def test_a_cell_shows_its_middle_pixel_or_the_first_of_its_diagonal_on_an_object(side):
    random, camera = np.random.default_rng(side), Camera(40, 20, 50, 50, 20, 10)
    labels = random.choice(np.arange(3, dtype=np.uint16), camera.shape, p=(0.7, 0.2, 0.1))
    depth = random.uniform(1, 2, camera.shape).astype(np.float32)
    picture = random.integers(0, 256, (*camera.shape, 3), np.uint8)
    view, row_of = View.of(camera, side, has_color=True), np.array([NONE, 1, 0], np.int32)
    _fill_view(view, side, find_runs(labels), row_of, depth, picture)
    for row, column in np.ndindex(camera.height // side, camera.width // side):
        diagonal = [(row * side + step, column * side + step) for step in (side // 2, *range(side))]
        pixel = next((each for each in diagonal if labels[each]), diagonal[0])
        cell = (row + 1) * view.stride + column + 1
        assert view.regions[cell] == row_of[labels[pixel]]
        assert view.w[cell] == pytest.approx(1 / depth[pixel])
        np.testing.assert_array_equal(view.colors[cell][:3], picture[pixel])
