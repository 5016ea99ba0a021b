from dataclasses import replace

import numpy as np
import pytest

from benchmarks.ground_drives import WIDE, score_drive, true_heights
from benchmarks.ground_real import score_corridor, score_lab
from rgbd_segmentation import Camera, Segmenter
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.simulation import terrain
from rgbd_segmentation.simulation.paths import look_at
from rgbd_segmentation.simulation.scenes import RED, SCENES, furniture
from rgbd_segmentation.simulation.simulator import KINECT, Simulator
from test.truth import pixels_of

SIMULATOR = Simulator(WIDE, "tof", color=False)


def view(scene, *, distance=1.0, height=0.4, pitch=15, **mount):
    return SIMULATOR.render(scene, terrain.mounted(0, -distance, height, pitch=pitch, **mount))


def clouds(truth, depth=None, ignore=None, **parameters):
    """The ground, obstacles and drops in the world, within 3 m, given only the camera's height."""
    segmenter = Segmenter(truth.camera, camera_height=truth.pose[2, 3], **parameters)
    result = segmenter.process(truth.depth if depth is None else depth, ignore=ignore)
    assert result.floor_problem == ""
    assert {*map(tuple, result.drop_offs)} <= {*map(tuple, result.obstacles)}
    points = (result.ground, result.obstacles, result.drop_offs)
    world = (part @ truth.pose[:3, :3].T + truth.pose[:3, 3] for part in points)
    return [part[np.hypot(*(part - truth.pose[:3, 3]).T[:2]) < 3] for part in world]


def assert_marks_the_edge(drops):
    x, y, z = drops[abs(drops[:, 0]) < 0.5].T
    assert np.histogram(x, 20, (-0.5, 0.5))[0].min() > 0
    assert abs(y).max() < 0.06
    assert z == pytest.approx(0.125, abs=0.015)


@pytest.mark.parametrize(
    "scene", [terrain.kerb(-0.05), terrain.kerb(-0.14), terrain.kerb(-1.2), terrain.stairs(-0.17)]
)
@pytest.mark.parametrize("roll", [0, 90, 180, 235])
def test_the_edge_of_a_drop_is_marked_and_nothing_beyond_it_is_ground(scene, roll):
    ground, obstacles, drops = clouds(view(scene, roll=roll))
    assert_marks_the_edge(drops)
    assert len(obstacles) == len(drops)
    assert len(ground) > 2000
    assert ground[:, 1].max() < 0


def test_a_drop_is_found_when_looking_straight_down():
    for yaw in (0, 90, 180):
        truth = view(terrain.kerb(-0.1), distance=0.3, height=1.0, pitch=90, yaw=yaw)
        ground, _, drops = clouds(truth)
        assert_marks_the_edge(drops)
        assert ground[:, 1].max() < 0


def test_a_wall_is_no_ground_where_it_crosses_the_floors_level():
    wall = furniture("wall", (0, 1, -1), (8, 0.2, 3), RED)
    ground, _, drops = clouds(view(terrain.kerb(-1).adding(wall)))
    assert_marks_the_edge(drops)
    assert ground[:, 1].max() < 0


def test_a_drop_into_nothing_is_marked_but_a_dark_mat_and_a_mask_are_not():
    truth = view(terrain.hall())
    ahead = (WIDE.rays @ truth.pose[1, :2] + truth.pose[1, 2]) * truth.true_depth - 1
    assert_marks_the_edge(clouds(truth, truth.depth * (ahead < 0))[2])
    assert len(clouds(truth, truth.depth * (abs(ahead - 0.4) > 0.4))[1]) == 0
    assert len(clouds(truth, ignore=ahead > 0)[1]) == 0
    assert len(clouds(truth, max_depth=1.2)[1]) == 0


def test_an_edge_that_has_passed_under_the_camera_still_stops_the_robot():
    segmenter = Segmenter(WIDE, camera_height=0.4)
    for distance in np.linspace(0.6, 0.2, 5):
        truth = view(terrain.kerb(-0.06), distance=distance)
        result = segmenter.process(truth.depth)
    assert len(result.ground) == 0
    assert len(result.drop_offs) > 100


@pytest.mark.parametrize("distance", [0.2, 0.6, 1.0, 2.0])
@pytest.mark.parametrize(
    "scene", [terrain.ramp(4.8), terrain.ramp(9), terrain.ramp(-4.8), terrain.rug(0.02)]
)
def test_ramps_and_rugs_are_ground_at_every_distance(scene, distance):
    truth = view(scene, distance=distance, height=0.6, pitch=20)
    ground, obstacles, _ = clouds(truth, up=tuple(truth.up))
    assert len(obstacles) == 0
    assert ((abs(ground[:, 0]) < 0.5) & (ground[:, 1] > 0.5)).sum() > 50


@pytest.mark.parametrize("distance", [0.6, 1.0, 2.0])
@pytest.mark.parametrize("scene", [terrain.rug(0.07), terrain.stairs(0.17), terrain.ramp(16)])
def test_platforms_stairs_and_steep_ramps_are_obstacles_at_every_distance(scene, distance):
    ground, obstacles, _ = clouds(view(scene, distance=distance))
    assert 0.25 > obstacles[:, 1].min() > -0.02
    assert ground[:, 2].max() < 0.02


@pytest.mark.parametrize("height", [0.05, -0.06])
@pytest.mark.parametrize("distance", [0.05, 0.3])
def test_a_kerb_alongside_is_marked_along_its_length(height, distance):
    ground, obstacles, _ = clouds(view(terrain.kerb(height), distance=distance, yaw=-88))
    beside = obstacles[obstacles[:, 1] < 0.1]
    assert np.histogram(beside[:, 0], 4, (0.6, 1.4))[0].min() > 0
    assert obstacles[:, 1].min() > -0.05
    assert ground[:, 1].max() < 0.005


def test_the_limits_are_the_robots_own():
    assert len(clouds(view(terrain.kerb(0.07)), max_step=0.09)[1]) == 0
    assert len(clouds(view(terrain.kerb(0.02)), max_step=0.01)[1]) > 500
    assert len(clouds(view(terrain.ramp(16, length=3)), max_slope=20)[1]) == 0
    assert len(clouds(view(terrain.ramp(6)), max_slope=3)[1]) > 500


def test_a_box_on_a_ramp_is_an_obstacle_and_the_ramp_behind_it_is_ground():
    box = furniture("box", (0, 0.5, 0), (0.3, 0.2, 0.11), RED)
    ground, obstacles, _ = clouds(view(terrain.ramp(6).adding(box), height=0.7, pitch=25))
    assert len(obstacles) > 30
    assert abs(obstacles[:, :2] - (0, 0.5)).max() < 0.2
    assert ((abs(ground[:, 0]) < 0.1) & (ground[:, 1] > 1)).any()


def test_a_mat_well_leaves_the_floor_around_it_as_ground():
    for depth, is_a_drop in ((0.02, False), (0.09, True)):
        ground, obstacles, drops = clouds(view(terrain.well(depth), height=0.7, pitch=25))
        assert len(obstacles) == len(drops)
        assert (len(drops) > 0) == is_a_drop
        assert (ground[:, 2].min() < -0.01) != is_a_drop
        assert ((abs(ground[:, 0]) < 0.3) & (ground[:, 1] > 1)).any()


@pytest.mark.parametrize("sensor", ["kinect", "tof"])
def test_low_things_are_obstacles_and_the_floor_among_them_is_ground(sensor):
    scene = SCENES["obstacles"]
    truth = Simulator(sensor=sensor, color=False).render(scene)
    result = Segmenter(KINECT).process(truth.depth)
    ground, obstacles = pixels_of(result.ground, KINECT), pixels_of(result.obstacles, KINECT)
    assert true_heights(result.ground, truth).max() < 0.025
    assert truth.floor[ground].sum() > 0.8 * truth.floor.sum() / 16
    assert truth.floor[obstacles].sum() < 0.005 * len(result.ground)
    for name in ("near_book", "puck", "pallet"):
        label = scene.object_id(name)
        assert (truth.objects[obstacles] == label).sum() >= (truth.objects == label).sum() // 32


def test_the_pieces_of_a_floor_cut_up_by_furniture_are_ground():
    xs = (-0.6, -0.35, 0.3, 0.36)
    bars = [furniture(f"bar_{x}", (x, 0, 0), (0.03, 2.6, 0.05), RED) for x in xs]
    bars += [furniture(f"rung_{y}", (0, y, 0), (3, 0.03, 0.05), RED) for y in (-0.5, 0.2)]
    truth = Simulator(color=False).render(SCENES["step"].without("step").adding(*bars))
    ground, _, _ = clouds(truth)
    counts = np.histogram2d(*ground.T[:2], bins=[(-2, *xs[:3], 2), (-2, -0.5, 0.2, 2)])[0]
    assert (counts > 50).sum() >= counts.size - 1  # The farthest, 25 cm wide, is all margin.


def test_flying_pixels_are_left_out_and_a_thin_pole_is_kept():
    scene = SCENES["obstacles"].adding(furniture("pole", (0, 0, 0), (0.015, 0.015, 1.0), RED))
    truth = Simulator(sensor="tof", color=False).render(scene, look_at(*scene.view))
    result = Segmenter(KINECT).process(truth.depth)
    obstacles = pixels_of(result.obstacles, KINECT)
    assert (np.abs(truth.depth / 1000 - truth.true_depth) > 0.1).sum() > 300
    assert np.abs(result.obstacles[:, 2] - truth.true_depth[obstacles]).max() < 0.1
    assert (truth.faces[obstacles] // 8 == scene.object_id("pole") - 1).sum() > 30


@pytest.mark.parametrize("row", [60, 330])
@pytest.mark.parametrize(
    ("side", "columns", "marked"),
    [
        (10, (100, 300, 500), [False, False, False]),
        (10, (100, 104, 110), [False, True, True]),
        (40, (100, 300, 500), [True, True, True]),
    ],
)
def test_a_speck_must_last_two_frames_and_a_larger_thing_need_not(row, side, columns, marked):
    segmenter, seen = Segmenter(WIDE, camera_height=0.4), []
    for column in columns:
        depth = view(terrain.hall()).depth
        depth[row : row + side, column : column + side] = 500
        seen.append(bool((segmenter.process(depth).obstacles[:, 2] < 1).any()))
    assert seen == marked


def test_a_mirrored_image_and_floating_point_depth_give_the_same_drop():
    truth = view(terrain.kerb(-0.1))
    flipped = replace(truth, camera=replace(WIDE, fy=-WIDE.fy))
    assert_marks_the_edge(clouds(flipped, truth.depth[::-1])[2])
    assert_marks_the_edge(clouds(truth, np.where(truth.depth, truth.depth / 1000, np.nan))[2])


@pytest.mark.parametrize("shape", [(1, 1), (3, 40), (9, 7), (48, 64)])
def test_a_tiny_image_of_a_floor_has_no_obstacles(shape):
    camera = Camera(width=shape[1], height=shape[0], fx=50.0, fy=50.0, cx=0.0, cy=0.0)
    result = Segmenter(camera, up=(0, 0, -1), camera_height=1).process(np.ones(shape))
    assert result.obstacles.shape == result.drop_offs.shape == (0, 3)


@pytest.mark.parametrize("sensor", ["kinect", "tof", "stereo"])
def test_a_sample_of_the_random_drives(sensor):
    scores = [score_drive(sensor, seed) for seed in range(40, 52)]
    assert sum(score.has_hazard for score in scores) >= 6
    assert not any(score.is_missed or score.wrong_ground for score in scores)
    assert sum(score.false_marks for score in scores) <= 1
    assert np.mean([score.covered for score in scores]) > 0.9


def test_real_stereo_floors_are_not_marked(data):
    lab, corridor = score_lab(data / "lab_floor"), score_corridor(data / "corridor")
    assert lab.lost == 0
    # Those frames are the ones whose floor label takes in a real thing, 4 to 9 cm high.
    assert lab.marking <= 7
    assert corridor.well_inside == 0
    assert corridor.on_bottle > 10


def test_a_real_kinects_warp_makes_few_obstacles(data):
    folder, floor_points, phantoms = FrameFolder(data / "tum_cabinet"), 0, 0
    segmenter = Segmenter(folder.camera)
    for index in range(0, len(folder), 6):
        result = segmenter.process(folder[index].depth)
        floor = [plane.id for plane in result.planes if plane.kind == "floor"]
        labels = result.plane_labels[pixels_of(result.obstacles, folder.camera)]
        floor_points += len(result.ground)
        phantoms += np.isin(labels, floor).sum()
    assert floor_points > 50_000
    assert phantoms < 0.002 * floor_points
