import cv2
import numpy as np
import pytest

from rgbd_segmentation import Camera

KINECT = {"width": 640, "height": 480, "fx": 525, "fy": 520, "cx": 319.5, "cy": 239.5}


@pytest.mark.parametrize(
    "distortion", [(), (0.1, -0.2, 0.01, 0), (5.3, 3.4, 0, 0, 0.2, 5.6, 5.2, 0.9)]
)
def test_rays_project_back_to_their_pixels(distortion):
    camera = Camera(**KINECT, distortion=distortion)
    points = np.dstack([camera.rays, np.ones(camera.shape)])[::37, ::53].reshape(-1, 3)
    pixels = cv2.projectPoints(
        points, np.zeros(3), np.zeros(3), camera.matrix, np.array(distortion)
    )[0]
    expected = np.dstack(np.meshgrid(np.arange(0, 640, 53), np.arange(0, 480, 37)))
    assert pixels.ravel() == pytest.approx(expected.ravel(), abs=0.01)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"width": 0}, "0x480"),
        ({"width": 4096, "height": 4096}, "4096x4096"),
        ({"height": 480.5}, "height is 480.5"),
        ({"fx": 0}, "fx is 0.0; it must be above 0"),
        ({"cx": float("nan")}, "cx is nan"),
        ({"fy": "525"}, "fy is '525'"),
        ({"distortion": (1, 2, 3)}, "3 values; it must have 0, 4, 5 or 8"),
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
