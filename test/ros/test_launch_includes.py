"""The launch file inside other launch files, on ROS's own launch. No process is started."""

from pathlib import Path

import pytest

pytest.importorskip("launch_ros")

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch.utilities import visit_all_entities_and_collect_futures

from launch import LaunchContext, LaunchDescription
from rgbd_segmentation.ros import launching

FILE = Path(__file__).parents[2] / "launch" / "kinect.launch.py"
# What RealSense's, OpenNI 2's and Nav2's launch files declare.
THEIRS = {"camera_namespace": "camera", "namespace": "camera", "params_file": "nav2_params.yaml"}


def ours(**arguments):
    source = PythonLaunchDescriptionSource(str(FILE))
    return IncludeLaunchDescription(source, launch_arguments=arguments.items())


def declared(values):
    return [DeclareLaunchArgument(name, default_value=value) for name, value in values.items()]


@pytest.fixture
def visit(monkeypatch):
    """`visit(*actions)` gives each include's arguments, and the configurations at the end."""
    given = []
    monkeypatch.setattr(launching, "plan", lambda arguments: given.append(arguments) or [])

    def run(*actions):
        context = LaunchContext()
        visit_all_entities_and_collect_futures(LaunchDescription(actions), context)
        return given, context.launch_configurations

    return run


def test_an_include_takes_only_the_clock_from_those_before_it(visit):
    given, _ = visit(*declared(THEIRS | {"use_sim_time": "true"}), ours(camera="realsense"))
    assert given == [{"camera": "realsense", "use_sim_time": "true"}]


def test_an_include_leaves_the_defaults_of_those_after_it(visit):
    own = {"node_namespace": "left", "driver_namespace": "/a", "parameter_file": "mine.yaml"}
    _, configurations = visit(ours(**own), *declared(THEIRS))
    assert configurations == own | THEIRS


def test_includes_do_not_see_each_others_arguments(visit):
    given, _ = visit(ours(camera="zed"), ours(depth_topic="/a/depth"), ours())
    assert given == [{"camera": "zed"}, {"depth_topic": "/a/depth"}, {}]


def test_a_parents_argument_can_be_passed_to_several_includes(visit):
    includes = [ours(pipeline=LaunchConfiguration("pipeline")) for _ in range(2)]
    given, _ = visit(*declared({"pipeline": "gmm"}), *includes)
    assert given == [{"pipeline": "gmm"}] * 2
