from dataclasses import replace

import numpy as np
import pytest
from numpy.lib.recfunctions import structured_to_unstructured

from benchmarks.stream_messages import cloud, cloud_points
from rgbd_segmentation.camera import Camera
from rgbd_segmentation.streams.assembly import Assembler
from rgbd_segmentation.streams.parameters import StreamParameters

CAMERA = Camera(160, 120, 131.0, 133.0, 81.5, 57.25)
RNG = np.random.default_rng(0)
DEPTH = np.float32(RNG.uniform(0.5, 3, CAMERA.shape) * (RNG.random(CAMERA.shape) > 0.2))
COLOR = RNG.integers(0, 256, (*CAMERA.shape, 3), np.uint8)


def assemble(message, assembler=None):
    return (assembler or Assembler(StreamParameters())).assemble(message, None)


def moved(points, move):
    xyz = move(structured_to_unstructured(points[["x", "y", "z"]]))
    return np.rec.fromarrays(np.moveaxis(xyz, 2, 0).astype("f4"), names="x,y,z").view(np.ndarray)


def worst_miss(found, camera):
    return abs(found.rays - camera.rays).max() * camera.fx


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("padding", [0, 24])
def test_a_cloud_gives_back_its_camera_depth_and_colour(order, padding):
    points = cloud_points(CAMERA, DEPTH, COLOR)
    if order == ">":
        points = points.byteswap().view(points.dtype.newbyteorder())
    images = assemble(cloud(points, padding=padding))
    assert images.camera.matrix == pytest.approx(CAMERA.matrix, abs=1e-4)
    assert (images.camera.is_distorted, images.optical_pose) == (False, None)
    assert np.array_equal(np.nan_to_num(images.depth), DEPTH)
    assert np.array_equal(images.color, COLOR)


def test_doubles_zeros_for_none_and_a_field_for_each_channel():
    points = cloud_points(CAMERA, DEPTH)
    arrays = [
        *(np.nan_to_num(points[axis]).astype(float) for axis in "xyz"),
        *COLOR.T.swapaxes(1, 2),
    ]
    images = assemble(cloud(np.rec.fromarrays(arrays, names="x,y,z,r,g,b").view(np.ndarray)))
    assert np.array_equal(images.depth, DEPTH)
    assert np.array_equal(images.color, COLOR)


@pytest.mark.parametrize(
    ("change", "tolerance"),
    [
        ({"fy": -133.0}, 0.001),
        ({"distortion": (0.26, -0.95, -0.005, 0.003, 1.16)}, 0.01),
        ({"distortion": (-0.01, 0.04, -0.04, 0.007), "fisheye": True, "fx": 90, "fy": 90}, 0.02),
        ({"distortion": (5.27, 3.39, 3e-5, -6e-5, 0.17, 5.6, 5.13, 0.92)}, 0.12),
    ],
)
def test_the_lens_is_recovered_from_one_flat_wall(change, tolerance):
    camera = replace(CAMERA, **change)
    images = assemble(cloud(cloud_points(camera, np.ones(camera.shape))))
    assert worst_miss(images.camera, camera) < tolerance
    assert (images.color, images.color_problem, images.optical_pose) == (None, "", None)


@pytest.mark.parametrize(
    "rotation",
    [[[0, 0, 1], [-1, 0, 0], [0, -1, 0]], [[1, 0, 0], [0, -1, 0], [0, 0, -1]]],
    ids=["x forward", "z backward"],
)
def test_a_cloud_with_other_axes_is_turned_to_the_optical_frame(rotation):
    points = moved(cloud_points(CAMERA, DEPTH), lambda xyz: xyz @ np.transpose(rotation))
    images = assemble(cloud(points))
    assert worst_miss(images.camera, CAMERA) < 0.001
    assert np.array_equal(np.nan_to_num(images.depth), DEPTH)
    assert np.array_equal(images.optical_pose[:3, :3], rotation)


def test_the_camera_stays_through_rounding_and_empty_frames_but_follows_a_real_change():
    assembler, cameras = Assembler(StreamParameters()), []
    for scale in (3, 1, 0.3, 0, 1):
        points = moved(cloud_points(CAMERA, scale * DEPTH), lambda xyz: xyz.round(3))
        cameras.append(assemble(cloud(points), assembler).camera)
    assert all(camera is cameras[0] for camera in cameras)
    zoomed = replace(CAMERA, fx=140)
    assert worst_miss(assemble(cloud(cloud_points(zoomed, DEPTH)), assembler).camera, zoomed) < 0.01


def test_a_few_measured_points_are_enough():
    depth = np.zeros_like(DEPTH)
    depth[50:60, 70:80] = 1
    assert worst_miss(assemble(cloud(cloud_points(CAMERA, depth))).camera, CAMERA) < 0.01


def test_points_behind_the_camera_do_not_spoil_the_fit():
    points = cloud_points(CAMERA, DEPTH)
    points["z"][:20] = -1
    assert worst_miss(assemble(cloud(points)).camera, CAMERA) < 0.001


def lidar(_):
    azimuth, elevation = np.meshgrid(np.linspace(-3, 3, 160), np.linspace(-0.3, 0.3, 120))
    return np.dstack([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)])


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda points: points.reshape(1, -1), r"unorganised \(19200x1 points\).*ordered_pc"),
        (lambda points: moved(points, lambda xyz: xyz + np.array([0.3, 0, 0])), "own frame"),
        (lambda points: moved(points, lidar), "lidar"),
        (lambda points: moved(points, np.zeros_like), "too few measured points"),
        (lambda points: points[["x", "y"]], "fields x, y; it needs x, y and z"),
    ],
)
def test_a_cloud_that_no_camera_made_is_refused_with_the_reason(spoil, reason):
    with pytest.raises(ValueError, match=reason):
        assemble(cloud(spoil(cloud_points(CAMERA, DEPTH))))


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [("data", b"1234", "has 4 bytes"), ("point_step", 8, "bytes"), ("width", 5000, "5000x120")],
)
def test_a_malformed_message_is_refused(field, value, reason):
    message = cloud(cloud_points(CAMERA, DEPTH))
    setattr(message, field, value)
    with pytest.raises(ValueError, match=reason):
        assemble(message)
