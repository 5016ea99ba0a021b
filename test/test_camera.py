from dataclasses import replace

import cv2
import numpy as np
import pytest

from rgbd_segmentation import Camera, Segmenter
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import Simulator

KINECT = {"width": 640, "height": 480, "fx": 525, "fy": 520, "cx": 319.5, "cy": 239.5}
RATIONAL = (5.3, 3.4, 1e-3, -2e-3, 0.2, 5.6, 5.2, 0.9)
PRISM = (*RATIONAL, 3e-3, -1e-3, 2e-3, 1e-3)


def pixels_around(camera, margin=12, step=7):
    columns = np.arange(-margin, camera.width + margin, step)
    return np.dstack(np.meshgrid(columns, np.arange(-margin, camera.height + margin, step)))


@pytest.mark.parametrize("fy", [520, -520])
@pytest.mark.parametrize(
    ("distortion", "fisheye"),
    [
        ((), False),
        ((0.1, -0.1, 0.01, 0), False),
        ((0.2624, -0.9531, -0.0054, 0.0026, 1.1633), False),
        (RATIONAL, False),
        (PRISM, False),
        ((*PRISM, 0.05, -0.08), False),
        ((0, 0, 0, 0), True),
        ((-0.01, 0.04, -0.04, 0.007), True),
    ],
)
def test_every_lens_model_agrees_with_opencv_both_ways(distortion, fisheye, fy):
    camera = Camera(**KINECT | {"fy": fy}, distortion=distortion, fisheye=fisheye)
    pixels = pixels_around(camera)
    rays = camera.rays_at(pixels)
    points = np.dstack([rays, np.ones(rays.shape[:2])]).reshape(-1, 1, 3)
    project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    expected, _ = project(points, np.zeros(3), np.zeros(3), camera.matrix, np.float64(distortion))
    assert abs(expected.reshape(pixels.shape) - pixels).max() < 0.002
    assert abs(camera.pixels_at(rays) - pixels).max() < 0.002
    assert camera.rays[30, 600] == pytest.approx(camera.rays_at((600, 30)))
    assert camera.uncalibrated is None


def test_any_lens_is_refused_or_has_one_finite_ray_for_each_pixel():
    rng, refusals = np.random.default_rng(0), []
    sizes = np.array([1, 2, 0.02, 0.02, 2, 1, 2, 2, 0.02, 0.02, 0.02, 0.02, 0.1, 0.1])
    for length in [4, 5, 8, 12, 14] * 20:
        distortion = (rng.normal(size=14) * sizes * rng.choice([0.2, 1, 3]))[:length]
        try:
            camera = Camera(**KINECT, distortion=distortion, fisheye=length == 4)
        except ValueError as error:
            refusals.append(str(error))
            continue
        pixels = pixels_around(camera, step=13)
        assert abs(camera.pixels_at(camera.rays_at(pixels)) - pixels).max() < 0.01
    assert 10 < len(refusals) < 60
    assert all("folds back" in refusal for refusal in refusals)


def test_corners_that_a_wide_lens_does_not_reach_are_uncalibrated():
    camera = Camera(400, 400, 140, 140, 199.5, 199.5, fisheye=True)
    radii = np.hypot(*np.indices(camera.shape) - 199.5)
    assert np.isfinite(camera.rays).all()
    assert camera.uncalibrated[radii > 140 * np.radians(85.1)].all()
    assert not camera.uncalibrated[radii < 140 * np.radians(84.9)].any()


def test_a_ray_outside_the_view_does_not_fold_into_the_image():
    camera = Camera(**KINECT, distortion=(0.1, -0.2, 0, 0))
    columns, _ = camera.pixels_at([(x, 0) for x in np.arange(0.7, 30, 0.1)]).T
    assert columns.min() > 640


def test_a_pole_that_a_zero_cancels_is_bridged():
    camera = Camera(**KINECT, distortion=(-4.00001, 0, 0, 0, 0, -4, 0, 0))  # at a radius of 0.5
    assert camera.uncalibrated is None
    assert abs(camera.rays - Camera(**KINECT).rays).max() < 0.5 / 525


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"width": 0}, "0x480"),
        ({"width": 4096, "height": 4096}, "4096x4096"),
        ({"height": 480.5}, "height is 480.5"),
        ({"fx": 0}, "fx is 0.0; it must be above 0"),
        ({"cx": float("nan")}, "cx is nan"),
        ({"fy": "525"}, "fy is '525'"),
        ({"distortion": (1, 2, 3)}, "3 values; it must have 0, 4, 5, 8, 12 or 14"),
        ({"distortion": (0.1,) * 5, "fisheye": True}, "for a fisheye it must have 0 or 4"),
        ({"distortion": (-1, 0, 0, 0)}, "folds back and leaves"),
        ({"fy": 0}, "fy is 0.0"),
        ({"fx": 0.82, "fy": 1.09, "cx": 0.5, "cy": 0.5}, "fx is 0.82, which looks normalised"),
    ],
)
def test_a_bad_camera_is_refused_with_the_cause(change, message):
    with pytest.raises(ValueError, match=message):
        Camera(**{**KINECT, **change})


def test_only_integer_depth_is_scaled_to_metres():
    camera = Camera(**KINECT, depth_scale=0.0002)
    for depth in (np.uint16([0, 7500]), np.int32([0, 7500]), np.float64([0, 1.5])):
        metres = camera.to_metres(depth)
        assert metres.dtype == np.float32
        assert metres == pytest.approx([0, 1.5])


@pytest.mark.parametrize(
    "change", [{"fy": -262}, {"fisheye": True, "distortion": (-0.01, 0.04, -0.04, 0.007)}]
)
def test_a_mirrored_or_fisheye_camera_gives_the_same_table_and_box(change):
    plain = Camera(320, 240, 262, 262, 159.5, 119.5)
    camera = replace(plain, **change)
    frame = Simulator(replace(camera, fy=262)).render(SCENES["box"])
    rows = slice(None, None, int(np.sign(camera.fy)))
    reference = Simulator(plain).render(SCENES["box"])

    found = Segmenter(camera, pipeline="gmm").process(frame.depth[rows], frame.color[rows])
    expected = Segmenter(plain, pipeline="gmm").process(reference.depth, reference.color)

    table, true_table = found.planes[0], expected.planes[0]
    assert [*table.normal, table.offset] == pytest.approx(
        [*true_table.normal, true_table.offset], abs=0.002
    )
    assert table.kind == true_table.kind
    assert found.objects[0].center == pytest.approx(expected.objects[0].center, abs=0.005)
    assert found.objects[0].size == pytest.approx(expected.objects[0].size, abs=0.01)
