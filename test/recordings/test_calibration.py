from dataclasses import replace

import pytest

from rgbd_segmentation.recordings.calibration import find_camera
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.streams.parameters import StreamParameters
from test.recordings.samples import CAMERA, ROS_YAML

PINHOLE = {"fx": 60, "fy": 60, "cx": 31.5, "cy": 23.5}


def camera(folder, **options):
    return find_camera(folder, CAMERA.shape, InputOptions(**options))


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
        camera(tmp_path)
    for options in ({"camera_values": PINHOLE}, {"camera_file": ros_yaml}):
        with pytest.raises(ValueError, match="give --depth-scale"):
            camera(tmp_path, **options)


def test_the_default_depth_scale_of_camera_json_is_announced(tmp_path, caplog):
    (tmp_path / "camera.json").write_text(str(PINHOLE).replace("'", '"'))

    assert camera(tmp_path) == CAMERA
    assert "read as millimetres" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", '{"fx": 60, "depthscale": 1}', "unknown name 'depthscale'"),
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
        camera(tmp_path, camera_file=tmp_path / name)
