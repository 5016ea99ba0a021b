"""Segment a camera's stream. `--show-args` lists the arguments."""

import os

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from rgbd_segmentation.ros.launching import ARGUMENTS, plan
from rgbd_segmentation.ros.middleware import profile_variables


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Node]:
    arguments = {name: context.launch_configurations[name] for name in ARGUMENTS}
    return [
        Node(
            package=process.package,
            executable=process.executable,
            namespace=process.namespace or None,
            parameters=[process.parameters],
            remappings=list(process.remappings.items()),
            arguments=list(process.arguments),
            additional_env=profile_variables(os.environ),
            output="screen",
        )
        for process in plan(arguments)
    ]
