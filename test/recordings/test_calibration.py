import json
from dataclasses import replace

import numpy as np
import pytest

from rgbd_segmentation.recordings.calibration import Calibration
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.streams.parameters import StreamParameters
from test.recordings.samples import CAMERA, ROS_YAML

PINHOLE = {"fx": 60, "fy": 60, "cx": 31.5, "cy": 23.5}


def camera(folder, **options):
    return Calibration(folder, np.zeros(CAMERA.shape, np.uint16), InputOptions(**options)).camera


@pytest.fixture
def ros_yaml(tmp_path):
    (tmp_path / "depth.yaml").write_text(ROS_YAML)
    return tmp_path / "depth.yaml"


def test_camera_json_may_be_typed_loosely(tmp_path):
    text = '\ufeff{"width": 64.0, "height": 48, "fx": 60, "fy": 6e1,  // measured\r\n'
    text += '"cx": 31.5, "cy": 23.5, "depth_scale": 1e-3, "note": "camera #2",}'
    (tmp_path / "camera.json").write_bytes(text.encode())

    assert camera(tmp_path) == CAMERA


def test_flags_win_over_a_given_file_which_wins_over_the_folder(folder, ros_yaml):
    found = camera(folder, camera_file=ros_yaml, camera_values={"fy": 70}, fallback_depth_scale=1)

    assert found == replace(CAMERA, fx=61, fy=70, cx=31, cy=23, distortion=(0.1, 0, 1e-5, 0, 0))


def test_rectified_images_use_the_projection_matrix(folder, ros_yaml):
    found = camera(folder, camera_file=ros_yaml, stream=StreamParameters(lens="rectified"))

    assert (found.fx, found.fy, found.distortion) == (63, 64, ())


def test_flags_alone_are_enough(tmp_path):
    assert camera(tmp_path, camera_values=PINHOLE | {"depth_scale": 0.001}) == CAMERA


def test_intrinsics_and_depth_scale_are_never_assumed(tmp_path, ros_yaml):
    with pytest.raises(ValueError, match=r"camera\.json: is missing; give --camera"):
        camera(tmp_path / "elsewhere")
    for options in ({}, {"camera_values": PINHOLE}, {"camera_file": ros_yaml}):
        with pytest.raises(ValueError, match="give --depth-scale"):
            camera(tmp_path, **options)


def test_the_default_depth_scale_of_camera_json_is_announced(tmp_path, caplog):
    (tmp_path / "camera.json").write_text(str(PINHOLE).replace("'", '"'))

    assert camera(tmp_path) == CAMERA
    assert "read as millimetres" in caplog.text


BY_ROWS, BY_COLUMNS = CAMERA.matrix.ravel().tolist(), CAMERA.matrix.T.ravel().tolist()
SIZE = {"width": 64, "height": 48}


@pytest.mark.parametrize(
    ("name", "content", "scale"),
    [
        ("camera_intrinsic.json", SIZE | {"intrinsic_matrix": BY_COLUMNS}, 0.002),
        ("intrinsic.json", {"intrinsic_matrix": BY_COLUMNS, "depth_scale": 4000, "fps": 30}, 25e-5),
        ("scene_camera.json", {"3": {"cam_K": BY_ROWS, "depth_scale": 0.1}}, 0.0001),
        ("camera.json", PINHOLE | SIZE | {"depth_scale": 0.1}, 0.0001),  # BOP's
        ("camera.json", {k: str(v) for k, v in (PINHOLE | {"depth_scale": 5e-4}).items()}, 5e-4),
        ("camera_info.json", {"K": list(map(str, BY_ROWS)), "D": [0] * 5}, 0.002),
        ("calib.yaml", {"k": [0] * 9, "p": [60, 0, 31.5, 0, 0, 60, 23.5, 0, 0, 0, 1, 0]}, 0.002),
        ("cam_K.txt", "6.0e+01 0 31.5\n0\t60 23.5\n0 0 1\n", 0.002),
        ("camera_matrix.csv", '"60","0","31.5"\r\n0,60,23.5\r\n0,0,1', 0.002),
        ("K.txt", "[[60.   0.  31.5]\n [ 0.  60.  23.5]\n [ 0.   0.   1. ]]", 0.002),
        ("intrinsic/depth.txt", "60 0 31.5 0\n0 60 23.5 0\n0 0 1 0\n0 0 0 1", 0.002),
    ],
)
def test_a_folders_calibration_is_found_in_any_format(tmp_path, name, content, scale):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
    (tmp_path / "camera_pose.txt").write_text("1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1")

    found = camera(tmp_path, fallback_depth_scale=0.002)

    assert replace(found, depth_scale=0.001) == CAMERA
    assert found.depth_scale == pytest.approx(scale)


def test_a_fisheye_is_named_as_ros_names_it(tmp_path, ros_yaml):
    ros_yaml.write_text(ROS_YAML.replace("plumb_bob", "equidistant"))

    found = camera(tmp_path, fallback_depth_scale=0.001)

    assert (found.fisheye, found.distortion) == (True, (0.1, 0, 1e-5, 0))


def test_of_several_calibrations_only_one_may_suit_the_images(tmp_path, ros_yaml):
    (tmp_path / "rgb.yaml").write_text(ROS_YAML.replace("[61,", "[55,"))
    with pytest.raises(ValueError, match=r"several calibrations.*: depth.yaml, rgb.yaml"):
        camera(tmp_path, fallback_depth_scale=0.001)

    ros_yaml.write_text(ROS_YAML.replace("image_width: 64", "image_width: 32"))
    assert camera(tmp_path, fallback_depth_scale=0.001).fx == 55


def test_a_calibration_that_is_found_but_unreadable_is_named(tmp_path):
    (tmp_path / "intrinsics.txt").write_text("fx = 60")

    with pytest.raises(ValueError, match=r"intrinsics\.txt, line 1: .*; or give --camera"):
        camera(tmp_path)


def test_intrinsics_for_another_size_get_a_note_with_their_source(tmp_path, caplog):
    camera(tmp_path, camera_values=PINHOLE | {"cx": 63.5, "cy": 47.5, "depth_scale": 0.001})

    assert "--cy --depth-scale: cx 63.5 and cy 47.5 suit an image of about 128x96" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", '{"fx": 60, "depthscale": 1}', "unknown name 'depthscale'"),
        ("a.json", '{"fx": 60, "depthscale": "1"}', "unknown name 'depthscale'"),
        ("a.json", '{"fx": 0.9, "fy": 1.2, "cx": 0.5, "cy": 0.5}', "looks normalised"),
        ("a.yaml", ROS_YAML.replace("64\n", "128\n"), "is for 128x48 images, but depth is 64x48"),
        ("a.txt", "1 0 0 5\n0.1 1 0 6\n0 0 1 7\n0 0 0 1", "must be fx 0 cx"),
        ("a.txt", "60 60 31.5 23.5", "has 4 values; it must have 9"),
        ("a.json", '{"fx": 60, "fy": 60}', "has no cx, cy"),
        ("a.json", '{"fx": 0, "fy": 1, "cx": 1, "cy": 1}', "fx is 0.0; it must be above 0"),
        ("a.json", '{"fx": 60\n"fy": 60}', "line 2 is not valid"),
        ("a.yaml", "image_width: 64\nimage_height: 48", "it has no camera_matrix"),
        ("a.yaml", ROS_YAML.replace("0, 0, 1]}", "1]}"), "camera_matrix has 7 values"),
    ],
)
def test_a_bad_calibration_is_named_with_its_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)

    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        camera(tmp_path, camera_file=tmp_path / name, fallback_depth_scale=0.001)
