import runpy
from pathlib import Path

import pytest

from rgbd_segmentation.ros import middleware
from rgbd_segmentation.ros.launching import plan
from rgbd_segmentation.ros.middleware import profile_variables
from rgbd_segmentation.ros.parameters import Settings
from rgbd_segmentation.ros.share import config_path

ROOT = Path(__file__).parents[2]


def test_the_default_is_a_kinect_v1_with_nominal_extrinsics():
    (node,) = plan({})
    assert node.remappings["depth/image"] == "kinect/depth/image_raw"
    assert node.parameters["color_extrinsics"][0] == -0.025


def test_the_parameter_file_and_page_are_made_from_the_definitions():
    for path, text in runpy.run_path(str(ROOT / "docs" / "parameters.py"))["FILES"].items():
        assert (ROOT / path).read_text() == text, "run `python -m docs.parameters`"
    assert Settings().updated(plan({"camera": "realsense"})[0].parameters) == Settings()


def test_arguments_outrank_the_file_which_outranks_the_preset(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("/**:\n  ros__parameters: {lens: raw, max_depth: 3, min_depth: 1, typo: 1}\n")
    given = {"camera": "zed", "parameter_file": str(file), "max_depth": "4", "up": "[0, -1, 0.5]"}
    (node,) = plan(given)
    expected = {"lens": "raw", "max_depth": 4, "min_depth": 1, "typo": 1, "up": (0, -1, 0.5)}
    assert node.parameters == expected


def test_other_topics_bring_their_camera_info_and_leave_the_presets_extrinsics():
    (node,) = plan({"depth_topic": "/a/depth/image/compressedDepth", "color_topic": "/a/rgb/image"})
    assert node.remappings["depth/camera_info"] == "/a/depth/camera_info"
    assert node.remappings["color/camera_info"] == "/a/rgb/camera_info"
    assert "color_extrinsics" not in node.parameters


def test_a_camera_elsewhere_and_compressed():
    (node,) = plan({"camera": "oak", "driver_namespace": "/front", "compressed": "True"})
    assert node.remappings["depth/image"] == "/front/stereo/image_raw/compressedDepth"
    assert node.remappings["color/image"] == "/front/rgb/image_rect/compressed"
    assert node.remappings["color/other_image"] == "/front/rgb/image_raw/compressed"


def test_compressed_depth_goes_where_each_driver_sends_it():
    (kinect,) = plan({"camera": "kinect_v2", "compressed": "true"})
    assert kinect.remappings["depth/image"] == "kinect2/qhd/image_depth_rect/compressed"
    (azure,) = plan({"camera": "azure_kinect", "compressed": "true"})
    assert azure.remappings["depth/camera_info"] == "depth_to_rgb/camera_info"


def test_a_named_colour_topic_has_no_stand_in():
    (node,) = plan({"camera": "oak", "color_topic": "/oak/rgb/image_rect"})
    assert "color/other_image" not in node.remappings


def test_a_cloud_replaces_the_presets_images():
    (node,) = plan({"points_topic": "/zivid/points", "ignore_topic": "arm_mask"})
    assert node.remappings == {"points": "/zivid/points", "ignore": "arm_mask"}


def test_the_names_that_drivers_use_mean_the_same():
    file = str(config_path("parameters.yaml"))
    shared = {"namespace": "left", "camera_namespace": "/a", "params_file": file}
    own = {"node_namespace": "left", "driver_namespace": "/a", "parameter_file": file}
    assert plan(shared) == plan(own) != plan({})


def test_rviz_and_the_demo_follow_the_namespace():
    node, camera, rviz = plan({"node_namespace": "left", "demo": "true", "rviz": "true"})
    assert camera.remappings == node.remappings
    assert rviz.remappings["/rgbd_segmentation/overlay"] == "/left/rgbd_segmentation/overlay"
    assert rviz.arguments[-2:] == ("-f", camera.parameters["frame_id"])


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"camera": "kinect9"}, "camera is 'kinect9'; it must be one of kinect_v1"),
        ({"rviz": "ture"}, "rviz is 'ture'; it must be true or false"),
        ({"pipeline": "planes"}, "pipeline is 'planes'"),
        ({"up": "[0, 1"}, "up is"),
        ({"params_file": "absent.yaml"}, "absent.yaml"),
    ],
)
def test_bad_arguments_stop_the_launch(given, reason):
    with pytest.raises((ValueError, OSError), match=reason):
        plan(given)


def test_our_profile_applies_unless_the_user_has_one_or_memory_is_short(monkeypatch):
    monkeypatch.setattr(middleware, "_SHARED_MEMORY_NEEDED", 0)
    assert set(profile_variables({}).values()) == {str(config_path("fastdds.xml"))}
    local = profile_variables({"ROS_LOCALHOST_ONLY": "1"})["FASTDDS_DEFAULT_PROFILES_FILE"]
    assert "<address>127.0.0.1</address>" in Path(local).read_text()
    assert profile_variables({"FASTRTPS_DEFAULT_PROFILES_FILE": "mine.xml"}) == {}
    monkeypatch.setattr(middleware, "_SHARED_MEMORY_NEEDED", 1 << 60)
    assert profile_variables({}) == {}
