"""Mistakes in a set-up that still yields results."""

from collections.abc import Iterator

import numpy as np

from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.result import Result
from rgbd_segmentation.ros.outputs.answer import Answer
from rgbd_segmentation.ros.outputs.publishers import GROUND_TOPICS
from rgbd_segmentation.ros.problems import Level
from rgbd_segmentation.streams.assembly import Images
from rgbd_segmentation.streams.calibration import off_centre
from rgbd_segmentation.streams.units import out_of_range

_STRIDE = 32  # pixels between the labels that show whether anything was found
_NO_DEPTH = "The depth image is empty; check the camera's view and its driver"


def find_mistakes(answer: Answer, wanted: set[str]) -> Iterator[tuple[str, Level, str]]:
    """The source, level and text of each problem that a frame shows, given the wanted topics."""
    result, location = answer.result, answer.location
    for text in location.problems:
        yield "tf", Level.WARN, text
    if answer.lacks_pose:
        yield "pose", Level.ERROR, "Nothing is published in world_frame while TF gives no pose"
    if "scan" in wanted and location.mount is None:
        yield "scan", Level.ERROR, _no_base(answer)
    if not GROUND_TOPICS.isdisjoint(wanted) and result.floor_problem:
        yield "floor", Level.WARN, result.floor_problem
    if text := _foreign_calibration(answer):
        yield "calibration", Level.WARN, text
    if answer.camera_info is not None and (text := off_centre(result.camera)):
        yield "calibration", Level.WARN, f"CameraInfo's {text}"


def unusable_depth(images: Images, result: Result, parameters: Parameters) -> str:
    """A sentence if no depth is in range, as when its unit is wrong; and otherwise nothing."""
    if np.count_nonzero(result.plane_labels[::_STRIDE, ::_STRIDE]):
        return ""
    if text := out_of_range(images.depth, images.camera, parameters):
        return f"The {text}"
    return "" if (images.depth > 0).any() else _NO_DEPTH


def _no_base(answer: Answer) -> str:
    base, optical = answer.settings.node.base_frame, answer.header.frame_id
    return (
        f"No ~/scan: TF has no current transform from {optical!r} to base_frame, {base!r}; "
        "publish the camera's mount, or set base_frame to the frame on the floor under the robot"
    )


def _foreign_calibration(answer: Answer) -> str:
    """Whether the CameraInfo may be another camera's."""
    image_frame, info = answer.header.frame_id, answer.camera_info
    if info is None or info.header.frame_id in ("", image_frame):
        return ""
    return (
        f"Depth is in frame {image_frame!r}, but its CameraInfo is for {info.header.frame_id!r}; "
        "if those are two cameras, turn on the driver's alignment or set depth_info_topic"
    )
