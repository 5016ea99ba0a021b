"""The nearest obstacles as a LaserScan."""

from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from rgbd_segmentation.ros.outputs.answer import Answer
from rgbd_segmentation.scene.scan import BEARINGS, FIRST_BEARING, STEP, scan


def scan_message(answer: Answer) -> LaserScan | None:
    """A full circle about the robot's base, or None if TF does not say where that is."""
    result, location, settings = answer.result, answer.location, answer.settings
    if location.mount is None:
        return None
    message = LaserScan(
        header=Header(stamp=answer.header.stamp, frame_id=location.base.lstrip("/")),
        angle_min=FIRST_BEARING,
        angle_max=FIRST_BEARING + (BEARINGS - 1) * STEP,
        angle_increment=STEP,
        range_max=settings.segmenter.max_depth,
    )
    ranges = scan(result.ground, result.obstacles, location.mount, settings.node.robot_height)
    message.ranges.frombytes(ranges.tobytes())
    return message
