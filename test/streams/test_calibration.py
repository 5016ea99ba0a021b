from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.stream_messages import info
from rgbd_segmentation.camera import Camera
from rgbd_segmentation.streams.calibration import camera_from_info, info_fields, off_centre

CAMERA = Camera(640, 480, 520.0, 510.0, 322.0, 238.0, distortion=(0.1, -0.2, 0.01, 0.02, 0.03))


def test_raw_images_use_k_and_d_and_rectified_ones_p():
    message = info(CAMERA)
    message.p = [500, 0, 320, -40, 0, 500, 240, 0, 0, 0, 1, 0]
    assert camera_from_info(message, (480, 640)) == CAMERA
    rectified = camera_from_info(message, (480, 640), rectified=True)
    assert rectified == Camera(640, 480, 500, 500, 320, 240)


def test_the_region_of_interest_is_cut_before_binning():
    message = info(CAMERA)
    message.binning_x, message.binning_y = 2, 4
    message.roi = SimpleNamespace(x_offset=100, y_offset=38, width=400, height=200)
    expected = replace(CAMERA, width=200, height=50, fx=260, fy=127.5, cx=111, cy=50)
    assert camera_from_info(message, (50, 200)) == expected


@pytest.mark.parametrize("model", ["plumb_bob", "rational_polynomial", ""])
@pytest.mark.parametrize("count", [5, 8, 12, 14])
def test_coefficients_count_whatever_the_model_is_called(model, count):
    camera = replace(CAMERA, distortion=tuple(np.linspace(0.01, 0.02, count)))
    assert camera_from_info(info(camera, model=model), camera.shape) == camera


@pytest.mark.parametrize(
    "d",
    [
        [0.1, 0.02, 0.03, 0.004],
        [0.1, 0.02, 0.03, 0.004, 0],
        [0.1, 0.02, 0.03, 0.004, 0, 0, 0, 0],
        [0.1, 0.02, 0, 0, 0.03, 0.004, 0, 0],  # as Orbbec's driver orders them
    ],
)
def test_an_equidistant_model_is_a_fisheye(d):
    message = SimpleNamespace(**vars(info(CAMERA, model="equidistant")) | {"d": d})
    expected = replace(CAMERA, distortion=(0.1, 0.02, 0.03, 0.004), fisheye=True)
    assert camera_from_info(message, CAMERA.shape) == expected


@pytest.mark.parametrize(
    ("count", "model"), [(4, "equidistant"), (5, "plumb_bob"), (14, "rational_polynomial")]
)
def test_a_camera_comes_back_from_its_own_fields(count, model):
    camera = replace(CAMERA, distortion=(0.01,) * count, fisheye=count == 4)
    message = SimpleNamespace(**vars(info(CAMERA)) | info_fields(camera))
    assert (message.distortion_model, camera_from_info(message, camera.shape)) == (model, camera)


def test_p_serves_where_k_is_zero():
    message = SimpleNamespace(**vars(info(CAMERA)) | {"k": np.zeros(9)})
    assert camera_from_info(message, CAMERA.shape) == replace(CAMERA, distortion=())


@pytest.mark.parametrize("size", [(848, 480), (1280, 720), (320, 240), (480, 640)])
def test_intrinsics_for_another_size_are_noticed(size):
    camera = Camera(*size, 520, 510, 319.5, 239.5)
    assert f"about 640x480, but the depth image is {size[0]}x{size[1]}" in off_centre(camera)
    assert not off_centre(replace(camera, cx=0.53 * size[0], cy=0.46 * size[1]))


def test_ros_1_field_names():
    fields = {key.upper() if key in "kdp" else key: v for key, v in vars(info(CAMERA)).items()}
    assert camera_from_info(SimpleNamespace(**fields), CAMERA.shape) == CAMERA


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"k": np.zeros(9), "p": np.zeros(12)}, "uncalibrated.*calibrate"),
        ({"k": np.full(9, np.nan)}, "must be a finite number"),
        ({"width": 1920, "height": 1080}, "describes 1920x1080 images, but the image is 640x480"),
        ({"distortion_model": "equidistant", "d": [0.1] * 5}, "5 coefficients for the equidistant"),
        ({"d": [0.1] * 6}, "6 values"),
    ],
)
def test_what_cannot_be_honoured_is_refused(change, reason):
    with pytest.raises(ValueError, match=reason):
        camera_from_info(SimpleNamespace(**vars(info(CAMERA)) | change), CAMERA.shape)
