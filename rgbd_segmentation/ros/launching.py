"""What kinect.launch.py starts, as plain data that needs no ROS to check."""

import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from rgbd_segmentation.files.parameter_file import read_parameter_file
from rgbd_segmentation.ros.parameters import DECLARED, Settings
from rgbd_segmentation.ros.share import config_path

NAME = "rgbd_segmentation"
PRESETS: dict[str, Any] = yaml.safe_load(config_path("cameras.yaml").read_bytes())
_RVIZ_CONFIG = config_path(f"{NAME}.rviz")
TRANSPORTS = {"depth/image": "/compressedDepth", "color/image": "/compressed"}
# The node takes this topic while nobody publishes color/image.
OTHER_COLOR = "color/other_image"
TOPIC_ARGUMENTS = {
    "depth/image": "depth_topic",
    "depth/camera_info": "depth_info_topic",
    "color/image": "color_topic",
    "color/camera_info": "color_info_topic",
    "points": "points_topic",
    "ignore": "ignore_topic",
}
# Drivers and Nav2 use these names too, and launch lets an include's argument overwrite theirs.
SHARED_NAMES = {
    "camera_namespace": "driver_namespace",
    "namespace": "node_namespace",
    "params_file": "parameter_file",
}

# Each argument's default and description. An empty one leaves the choice to the preset or file.
LAUNCH_ARGUMENTS = {
    "camera": ("kinect_v1", f"The driver's preset: {', '.join(PRESETS)}."),
    "driver_namespace": ("", "Where the driver publishes, if not where the preset expects."),
    "depth_topic": ("", "The depth image, in place of the preset's."),
    "color_topic": ("", "The colour image, in place of the preset's."),
    "depth_info_topic": ("", "Its CameraInfo, if not the camera_info beside depth_topic."),
    "color_info_topic": ("", "Its CameraInfo, if not the camera_info beside color_topic."),
    "points_topic": ("", "An organised PointCloud2, in place of the images."),
    "ignore_topic": ("", "A mono8 image that is above 0 where the robot itself is."),
    "compressed": ("false", "Take compressed images, for a camera on another machine."),
    "node_namespace": ("", "The namespace of the node, and of camera topics without a leading /."),
    "parameter_file": ("", "A parameter file, in place of config/parameters.yaml."),
    "use_sim_time": ("", "Use /clock: true or false. An include takes its parent's."),
    "rviz": ("false", "Start rviz2."),
    "fixed_frame": ("", "rviz2's fixed frame, if not the preset's depth frame."),
    "demo": ("false", "Start demo_camera in place of a driver."),
    "demo_folder": ("", "A frame folder for demo_camera, in place of the simulator."),
}
ARGUMENTS = LAUNCH_ARGUMENTS | {
    name: ("", f"{field.metadata['description']} Unless in parameter_file: {field.default!r}.")
    for name, field in DECLARED.items()
}


class Process(NamedTuple):
    """One executable to start."""

    package: str
    executable: str
    namespace: str
    parameters: dict[str, Any]
    remappings: dict[str, str]
    arguments: tuple[str, ...] = ()


def plan(given: Mapping[str, str]) -> list[Process]:
    """The processes for these launch arguments, the node first. Raises ValueError."""
    arguments = {name: default for name, (default, _) in ARGUMENTS.items()}
    arguments |= {own: given[name] for name, own in SHARED_NAMES.items() if name in given}
    arguments |= given
    if arguments["camera"] not in PRESETS:
        raise ValueError(f"camera is {given['camera']!r}; it must be one of {', '.join(PRESETS)}")
    preset, namespace = PRESETS[arguments["camera"]], arguments["node_namespace"]
    node_name = posixpath.join("/", namespace, NAME)
    topics = _topics(preset, arguments)
    parameters = _parameters(preset, arguments, node_name)
    demo = _flag(arguments, "demo")
    inputs = topics
    if arguments["points_topic"] and not demo:
        inputs = {"points": arguments["points_topic"]}
    elif _flag(arguments, "compressed") and not demo:
        inputs = topics | _compressed(topics, preset)
    if arguments["ignore_topic"]:
        inputs = inputs | {"ignore": arguments["ignore_topic"]}
    processes = [Process(NAME, "segmentation_node", namespace, parameters, inputs)]
    if demo:
        folder = arguments["demo_folder"] and str(Path(arguments["demo_folder"]).expanduser())
        chosen = {"frame_id": preset["frame"], "folder": folder}
        processes.append(Process(NAME, "demo_camera", namespace, chosen, topics))
    if _flag(arguments, "rviz"):
        moved = {f"/{NAME}/{topic}": f"{node_name}/{topic}" for topic in rviz_topics()}
        clock = {"use_sim_time": parameters.get("use_sim_time", False)}
        options = "-d", str(_RVIZ_CONFIG), "-f", arguments["fixed_frame"] or preset["frame"]
        processes.append(Process("rviz2", "rviz2", namespace, clock, moved, options))
    return processes


def rviz_topics() -> list[str]:
    """The outputs that the rviz config has a display for, such as planes/cloud."""
    return re.findall(rf"Value: /{NAME}/(\S+)", _RVIZ_CONFIG.read_text())


def _topics(preset: dict[str, Any], arguments: dict[str, str]) -> dict[str, str]:
    namespace = arguments["driver_namespace"] or preset["namespace"]
    topics = {name: posixpath.join(namespace, topic) for name, topic in preset["topics"].items()}
    for image, transport in TRANSPORTS.items():
        if topic := arguments[TOPIC_ARGUMENTS[image]]:
            folder = posixpath.dirname(topic.removesuffix(transport).removesuffix("/compressed"))
            topics[image.replace("image", "camera_info")] = posixpath.join(folder, "camera_info")
    if arguments["color_topic"]:
        topics.pop(OTHER_COLOR, None)
    named = {name: arguments[TOPIC_ARGUMENTS[name]] for name in topics.keys() - {OTHER_COLOR}}
    return topics | {name: topic for name, topic in named.items() if topic}


def _compressed(topics: dict[str, str], preset: dict[str, Any]) -> dict[str, str]:
    ends = TRANSPORTS | {OTHER_COLOR: TRANSPORTS["color/image"]} | preset.get("transports", {})
    return {
        name: topic if topic.endswith(tuple(TRANSPORTS.values())) else topic + ends[name]
        for name, topic in topics.items()
        if name in ends
    }


def _parameters(preset: dict[str, Any], arguments: dict[str, str], node: str) -> dict[str, Any]:
    """The preset's, then the file's, then the arguments'."""
    # A preset describes its own topics. On another camera's, its extrinsics would be wrong.
    own_topics = not any(arguments[f"{kind}_topic"] for kind in ("depth", "color", "points"))
    values = dict(preset.get("parameters", {})) if own_topics else {}
    file = Path(arguments["parameter_file"] or config_path("parameters.yaml")).expanduser()
    values |= read_parameter_file(file, node=node)
    for name, field in DECLARED.items():
        if text := arguments[name]:
            values[name] = text if isinstance(field.default, str) else _value(name, text)
    if arguments["use_sim_time"]:
        values["use_sim_time"] = _flag(arguments, "use_sim_time")
    # The checked values have their declared types, which ROS needs of a list such as [0, -1, 0.5].
    checked = Settings().updated(values).flat()
    return {name: checked.get(name, value) for name, value in values.items()}


def _value(name: str, text: str) -> object:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError(f"{name} is {text!r}, which is not a value") from error


def _flag(arguments: dict[str, str], name: str) -> bool:
    """As launch's own conditions read it."""
    if arguments[name].lower() not in ("true", "1", "false", "0"):
        raise ValueError(f"{name} is {arguments[name]!r}; it must be true or false")
    return arguments[name].lower() in ("true", "1")
