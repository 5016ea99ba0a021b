"""Segment a camera's stream. `--show-args` lists the arguments."""

import inspect
import os

from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
)
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from rgbd_segmentation.ros.launching import ARGUMENTS, plan
from rgbd_segmentation.ros.middleware import profile_variables


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    # The group keeps the defaults from the launch files that are included after this one.
    return LaunchDescription([OpaqueFunction(function=_nodes), GroupAction(declarations)])


def _nodes(context: LaunchContext) -> list[Node]:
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
        for process in plan(_own_arguments(context))
    ]


def _own_arguments(context: LaunchContext) -> dict[str, str]:
    """What was passed to this file, and the `use_sim_time` that a whole bring-up shares.

    The context also holds the arguments of every parent and of every earlier include.
    """
    include = _current_include()
    if include is None:
        return dict(context.launch_configurations)
    names = {
        perform_substitutions(context, normalize_to_list_of_substitutions(name))
        for name, _ in include.launch_arguments
    } | {"use_sim_time"}
    return {name: value for name, value in context.launch_configurations.items() if name in names}


def _current_include() -> IncludeLaunchDescription | None:
    """The action that included this file; `ros2 launch` makes one too.

    launch has no call that gives it, but it visits actions recursively, so it is on the stack.
    """
    values = (value for caller in inspect.stack(0) for value in caller.frame.f_locals.values())
    return next((value for value in values if isinstance(value, IncludeLaunchDescription)), None)
