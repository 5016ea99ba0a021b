"""Two RealSense cameras, each with its driver and a node: the floor ahead, and things at the hand.

    ros2 launch examples/two_cameras.launch.py front_serial:=_123456789 wrist_serial:=_987654321

The underscore makes the driver read a serial number as text.
"""

from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.substitutions import FindPackageShare

from launch import Action, LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *camera("front", pipeline="planar", max_depth="4.0"),
            *camera("wrist", pipeline="gmm", max_depth="1.5"),
        ]
    )


def camera(name: str, **parameters: str) -> list[Action]:
    """A driver on /NAME/NAME/..., and a node that publishes on /NAME/rgbd_segmentation/..."""
    driver = {
        "camera_namespace": name,
        "camera_name": name,  # It begins the names of the TF frames, which must differ.
        "serial_no": LaunchConfiguration(f"{name}_serial"),
        "align_depth.enable": "true",
    }
    node = {"camera": "realsense", "driver_namespace": f"/{name}/{name}", "node_namespace": name}
    return [
        DeclareLaunchArgument(f"{name}_serial", description=f"The {name} camera's serial number."),
        # The driver reads every argument in sight, so it needs a group. The node needs none.
        GroupAction(
            [include("realsense2_camera", "rs_launch.py", {})],
            forwarding=False,
            launch_configurations=driver,
        ),
        include("rgbd_segmentation", "kinect.launch.py", node | parameters),
    ]


def include(package: str, file: str, arguments: dict) -> IncludeLaunchDescription:
    path = PathJoinSubstitution([FindPackageShare(package), "launch", file])
    return IncludeLaunchDescription(
        PythonLaunchDescriptionSource(path), launch_arguments=arguments.items()
    )
