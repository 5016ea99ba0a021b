from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.rotations import pose_matrix
from rgbd_segmentation.streams.registration import Registration

DEPTH_CAMERA = Camera(80, 60, 73.0, 73.0, 39.5, 29.5)
SHIFT = pose_matrix((-0.1, 0, 0), (0, 0, 0, 1))


def coordinates(camera):
    """A picture whose colours say where they are: column, row, 255."""
    rows, columns = np.indices(camera.shape)
    return np.dstack([columns, rows, np.full_like(rows, 255)]).astype(np.uint8)


@pytest.mark.parametrize(
    "lens",
    [
        {},
        {"distortion": (0.1, -0.2, 0.01, 0.02, 0.13)},
        {"distortion": (0.3, *[0.02] * 7)},
        {"distortion": (0.1, *[0.01] * 13), "fy": -152.0},
        {"distortion": (0.1, 0.02, 0.03, 0.004), "fisheye": True},
    ],
)
def test_colours_come_from_where_opencv_projects(lens):
    camera = replace(Camera(200, 150, 150.0, 152.0, 101.0, 73.0), **lens)
    to_color = pose_matrix((-0.025, 0.003, 0.004), (0.01, -0.02, 0.005, 1))
    depth = np.tile(np.linspace(900, 1300, 80).astype(np.uint16), (60, 1))
    found = Registration(DEPTH_CAMERA, camera)(depth, coordinates(camera), to_color)
    points = np.dstack([DEPTH_CAMERA.rays, np.ones(depth.shape)]) * depth[..., None] / 1000
    rotation, coefficients = (
        cv2.Rodrigues(to_color[:3, :3])[0],
        np.array(camera.distortion or [0.0] * 4),
    )
    project = cv2.fisheye.projectPoints if camera.fisheye else cv2.projectPoints
    expected, _ = project(
        points.reshape(-1, 1, 3), rotation, to_color[:3, 3].copy(), camera.matrix, coefficients
    )
    seen = found[..., 2].ravel() == 255
    assert seen.mean() > 0.95
    assert np.abs(found[..., :2].reshape(-1, 2) - expected[:, 0])[seen].max() < 0.51


@pytest.mark.parametrize("scale", [1, 3])
def test_what_a_nearer_thing_hides_does_not_take_its_colour(scale):
    camera = Camera(80 * scale, 60 * scale, 73.0 * scale, 73.0 * scale, 40 * scale, 30 * scale)
    depth = np.full(DEPTH_CAMERA.shape, 5.0, np.float32)
    depth[:, 40:60] = 0.5
    found = Registration(DEPTH_CAMERA, camera)(depth, coordinates(camera), SHIFT)
    seen = found[30, :, 2] == 255
    assert not seen[27:40].any()  # The parallax is 73 * 0.1 * (1 / 0.5 - 1 / 5) = 13 pixels.
    assert seen[3:25].all()
    assert seen[40:].all()


@given(
    arrays(np.float32, array_shapes(min_dims=2, max_dims=2, max_side=12)),
    array_shapes(min_dims=2, max_dims=2, max_side=40),
    arrays(np.float64, 3, elements=st.floats(-3, 3)),
)
def test_any_depth_gives_only_the_pictures_colours_or_black(depth, shape, translation):
    depth_camera = Camera(*depth.shape[::-1], 9.0, 9.0, 4.0, 4.0)
    camera = Camera(*shape[::-1], 30.0, 30.0, 15.0, 15.0, distortion=(0.1, 0.2, 0, 0))
    to_color = pose_matrix(translation, (*translation, 1))
    found = Registration(depth_camera, camera)(depth, np.full((*shape, 3), 7, np.uint8), to_color)
    assert found.shape == (*depth.shape, 3)
    assert np.isin(found, (0, 7)).all()
