"""Single frames with known answers."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.planes import error_coverage, without_the_cut
from rgbd_segmentation import Camera, Segmenter
from rgbd_segmentation.planar.assemble.assembler import MAX_PLANES
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.sensors import SENSORS
from rgbd_segmentation.simulation.simulator import KINECT, Simulator
from rgbd_segmentation.simulation.solids import BOTTOM
from test.planar.checks import assert_well_formed, best_match, degrees_between, segment

LENS = replace(KINECT, distortion=(0.26, -0.6, -0.005, 0.003, 0.5))
X, Y = np.moveaxis(KINECT.rays, -1, 0)


def render(scene, sensor="kinect", camera=KINECT):
    return Simulator(camera, sensor, color=False).render(SCENES[scene])


def fit_to_true_pixels(frame, is_face):
    """The offset that even perfect labels would give, on a sensor that warps the face."""
    inner = cv2.erode(np.uint8(is_face), np.ones((7, 7))) > 0
    rays = np.c_[frame.camera.rays[inner], np.ones(inner.sum())]
    return 1 / np.linalg.norm(np.linalg.lstsq(rays, 1000 / frame.depth[inner], rcond=None)[0])


@pytest.mark.parametrize("camera", [KINECT, LENS], ids=["pinhole", "lens"])
@pytest.mark.parametrize("warp", [0, SENSORS["kinect"].warp])
def test_floor_wall_table_and_lid_are_four_exact_planes(camera, warp):
    scene, frame = SCENES["lid"], render("lid", replace(SENSORS["kinect"], warp=warp), camera)
    result, ids = segment(frame.depth, camera), set()
    floor, wall = scene.plane_id("room", BOTTOM), np.bincount(frame.planes[:20].ravel()).argmax()
    for face in (floor, wall, scene.plane_id("table"), scene.plane_id("lid")):
        is_face, true = (frame.planes == face) & (frame.depth > 0), frame.equations[face]
        plane, iou = best_match(result, is_face)
        sensors_error = abs(fit_to_true_pixels(frame, is_face) - true.offset) if warp else 0
        assert iou > 0.9
        assert degrees_between(plane.normal, true.normal) < 0.5
        assert abs(plane.offset - true.offset) < max(0.01, sensors_error)
        ids.add(plane.id)
    assert len(ids) == 4


# At 2 m, the blobs of `rough_stereo` are as high as this step.
@pytest.mark.parametrize("sensor", [name for name in SENSORS if name != "rough_stereo"])
@pytest.mark.parametrize("is_raised", [X > 0.01, (abs(X) < 0.17) & (abs(Y) < 0.15)])
def test_a_3_cm_step_at_2_m_makes_two_planes(sensor, is_raised):
    depth = SENSORS[sensor].measure(np.float32(2 - 0.03 * is_raised), KINECT, seed=1)
    result = segment(depth)
    assert len(result.planes) == 2
    assert all(best_match(result, side & (depth > 0))[1] > 0.95 for side in (is_raised, ~is_raised))


@pytest.mark.parametrize("metres", [1.0, 2.0, 3.5])
@pytest.mark.parametrize("noise", [0.0, 0.0011])
def test_a_warped_wall_is_one_plane_into_the_corners(metres, noise):
    sensor = replace(SENSORS["kinect"], warp=0.008, disparity_noise=noise, fixed_noise=noise)
    depth = sensor.measure(np.float32(metres / (1 + 0.1 * Y)), KINECT, seed=0)
    result = segment(depth)
    assert len(result.planes) == 1
    assert result.planes[0].pixel_count > 0.99 * np.count_nonzero(depth)


@pytest.mark.parametrize("sensor", SENSORS)
def test_curved_things_are_left_unlabelled(sensor):
    frame = render("curved", sensor)
    is_curved = (frame.planes == 0) & (frame.depth > 0)
    assert is_curved.sum() > 30_000
    assert (segment(frame.depth).plane_labels[is_curved] > 0).mean() < (
        0.1 if sensor == "rough_stereo" else 0.05
    )


@pytest.mark.parametrize("sensor", ["kinect", "tof"])
def test_a_person_before_a_wall_is_not_taken_for_noise(sensor):
    torso = np.sqrt((1 - (X / 0.13) ** 2 - (Y / 0.4) ** 2).clip(0))
    depth = SENSORS[sensor].measure(
        np.float32(np.where(torso > 0, 1.9 - 0.14 * torso, 4)), KINECT, 0
    )
    assert (segment(depth).plane_labels[torso > 0] > 0).mean() < 0.05


def test_a_crease_is_straight():
    w = 0.7 - 0.7 * abs(X - 0.3 * Y - 0.05)
    result = segment(SENSORS["kinect"].measure(np.float32(1 / w), KINECT, seed=0))
    left, _ = best_match(result, X - 0.3 * Y < 0.05)
    last_column = 639 - (result.plane_labels == left.id)[:, ::-1].argmax(axis=1)
    errors = abs(last_column + 0.5 - (KINECT.cx + KINECT.fx * (0.05 + 0.3 * Y[:, 0])))
    assert np.percentile(errors, 95) < 1
    assert errors.max() < 4


def test_a_face_thinner_than_a_cell_is_found():
    across = np.arange(640) - 0.2 * np.arange(480)[:, None] - 250
    w = 1 + 0.1 * Y + 0.006 * across.clip(0, 6)
    depth = 1 / w + np.random.default_rng(0).normal(0, 0.0005, w.shape)
    assert best_match(segment(depth), (across > 0) & (across < 6))[1] > 0.8


def test_stray_pixels_do_not_hide_the_lid():
    frame, rng = render("lid"), np.random.default_rng(0)
    is_stray = rng.random(KINECT.shape) < 0.02
    depth = np.where(is_stray, rng.integers(300, 9000, KINECT.shape), frame.depth).astype(np.uint16)
    is_lid = (frame.planes == SCENES["lid"].plane_id("lid")) & ~is_stray
    assert best_match(segment(depth), is_lid)[1] > 0.85


def test_smoothed_depth_hangs_no_plane_from_an_edge():
    metres = cv2.GaussianBlur(np.float32(np.where(Y > 0.1 * X, 1, 2)), (0, 0), 2)
    assert len(segment(SENSORS["kinect"].measure(metres, KINECT, seed=0)).planes) == 2


def test_scattered_holes_do_not_hide_a_plane():
    depth = SENSORS["kinect"].measure(np.float32(1.5 / (1 + 0.4 * Y)), KINECT, seed=0)
    depth[np.random.default_rng(0).random(depth.shape) < 0.15] = 0
    assert best_match(segment(depth), depth > 0)[1] > 0.98


@pytest.mark.parametrize("spread", [(500, 4000), (1000, 1500), (0, 65536)])
def test_pure_noise_has_no_planes(spread):
    depth = np.random.default_rng(0).integers(*spread, KINECT.shape).astype(np.uint16)
    assert not segment(depth).planes


@pytest.mark.parametrize("sensor", ["kinect", "tof"])
@pytest.mark.parametrize("zoom", [1.05, 1.3, 2, 3, 5])
def test_depth_projected_into_a_finer_image_gives_the_same_planes(sensor, zoom):
    frame, is_kept = render("lid", sensor), np.zeros(KINECT.shape, bool)
    is_kept[np.ix_(*(np.arange(0, side, zoom).astype(int) for side in KINECT.shape))] = True
    result = segment(frame.depth * is_kept)
    assert not result.plane_labels[~is_kept].any()
    for name in ("table", "lid"):
        is_face = (frame.planes == SCENES["lid"].plane_id(name)) & (frame.depth > 0) & is_kept
        plane, iou = best_match(result, is_face)
        assert iou > 0.9
        assert len(result.points(plane)) == plane.pixel_count


@pytest.mark.parametrize("focal_baseline", [20, 40])
@pytest.mark.parametrize("sensor", ["ideal", "kinect"])
def test_whole_pixels_of_disparity_do_not_cut_a_table_into_terraces(sensor, focal_baseline):
    frame = render("empty_table", sensor)
    disparity = np.rint(1000 * focal_baseline / frame.depth.clip(1))
    depth = np.uint16(1000 * focal_baseline / disparity + 0.5) * (frame.depth > 0)
    is_table = (frame.planes == SCENES["empty_table"].plane_id("table")) & (depth > 0)
    assert best_match(segment(depth), is_table)[1] > 0.85


def test_saturated_depth_is_no_surface():
    depth = np.full(KINECT.shape, 65535, np.uint16)
    assert not segment(depth, max_depth=100).planes
    assert not segment(depth, replace(KINECT, depth_scale=0.0001)).planes


def test_a_masked_array_is_missing_where_it_is_masked():
    result = segment(np.ma.masked_where(X > 0, np.full(KINECT.shape, 1500, np.uint16)))
    assert np.array_equal(result.plane_labels > 0, X <= 0)


@pytest.mark.parametrize("sensor", ["kinect", "stereo", "tof"])
def test_two_deviations_hold_most_of_the_true_errors(sensor):
    assert 0.9 <= min(shares := error_coverage(sensor, views=8)) <= max(shares) <= 0.99


def cell_border_length(depth):
    """In sides of cells, before the borders are refined to pixels."""
    segmenter = Segmenter(KINECT)
    segmenter.process(depth)
    labels = segmenter._planar._warm_start._cells.labelling.labels
    cells = labels[: 62 * 82].reshape(62, 82)[1:-1, 1:-1]
    return (cells[1:] != cells[:-1]).sum() + (cells[:, 1:] != cells[:, :-1]).sum()


@pytest.mark.parametrize(("sensor", "fold"), [("kinect", 0.1), ("rough_stereo", 0.2)])
def test_the_graph_cut_straightens_the_border_along_a_shallow_fold(sensor, fold):
    metres = np.float32(1 / (0.7 - fold * abs(X - 0.3 * Y)))
    depths = [SENSORS[sensor].measure(metres, KINECT, seed) for seed in range(3)]
    straight = 60 + 0.3 * 60
    with_cut = np.mean([cell_border_length(depth) for depth in depths])
    with without_the_cut():
        without_cut = np.mean([cell_border_length(depth) for depth in depths])
    assert with_cut < 1.07 * straight
    assert without_cut > 1.15 * with_cut


def test_solvers_and_threads_change_nothing():
    pytest.importorskip("maxflow")
    camera = Camera(1920, 1200, 1400, 1400, 960, 600)
    frames = list(Simulator(camera, color=False).frames(SCENES["room"], 2))
    answers = []
    for parameters in ({}, {"solver": "pymaxflow"}, {"threads": 3}):
        segmenter = Segmenter(camera, **parameters)
        answers.append([segmenter.process(frame.depth) for frame in frames][-1])
    for answer in answers[1:]:
        assert np.array_equal(answer.plane_labels, answers[0].plane_labels)
        assert [p.offset for p in answer.planes] == [p.offset for p in answers[0].planes]


@pytest.mark.parametrize(("width", "height"), [(1, 1), (7, 300), (333, 1), (4096, 3072)])
def test_sizes_at_the_limits(width, height):
    camera = Camera(width, height, 2000, 2000, width / 2, height / 2)
    result = segment(np.full(camera.shape, 1500, np.uint16), camera)
    is_plane = min(width, height) > 1
    assert [plane.pixel_count for plane in result.planes] == [width * height] * is_plane


@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 2**32), st.sampled_from([16, 200]))
def test_any_frames_give_well_formed_planes(width, height, seed, min_pixels):
    rng = np.random.default_rng(seed)
    camera = Camera(width, height, 80, 90, width / 2, height / 3, distortion=rng.normal(0, 0.02, 5))
    segmenter = Segmenter(camera, min_plane_pixels=min_pixels, smoothness=rng.choice([0, 45, 1000]))
    fields = [
        cv2.GaussianBlur(rng.normal(size=camera.shape), (0, 0), rng.uniform(1, 9)) for _ in range(9)
    ]
    slopes = rng.normal(0, 0.3, (9, 2))[np.argmax(fields, axis=0)]
    for _ in range(4):
        w = (
            1
            + (slopes * camera.rays).sum(axis=2)
            + rng.normal(0, rng.choice([0, 0.002, 0.2]), camera.shape)
        )
        depth = np.float32(1 / w)
        depth[rng.random(camera.shape) < rng.choice([0, 0.05, 0.5, 1])] = rng.choice(
            [0, np.nan, np.inf, -np.inf, 1e30]
        )
        assert_well_formed(segmenter.process(depth), (depth >= 0.1) & (depth <= 10), min_pixels)


def test_only_the_largest_planes_of_too_many_are_kept():
    camera = Camera(800, 800, 800, 800, 400, 400)
    squares = np.indices((50, 50)).sum(axis=0) % 2
    depth = np.uint16(1000 + 200 * squares.repeat(16, axis=0).repeat(16, axis=1))
    result = segment(depth, camera, min_plane_pixels=100)
    assert len(result.planes) == MAX_PLANES
