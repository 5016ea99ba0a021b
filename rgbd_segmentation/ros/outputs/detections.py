"""Objects as vision_msgs detections. Importable only where vision_msgs is installed."""

from collections.abc import Sequence

from std_msgs.msg import Header
from vision_msgs.msg import BoundingBox3D, Detection3D, Detection3DArray, ObjectHypothesisWithPose

from rgbd_segmentation.result import Object
from rgbd_segmentation.ros.outputs.poses import pose_message, size_message

MESSAGE_TYPE = Detection3DArray


def detections_message(objects: Sequence[Object], header: Header) -> Detection3DArray:
    """A box for each object, with its id as text."""
    return Detection3DArray(header=header, detections=[_detection(o, header) for o in objects])


def _detection(found: Object, header: Header) -> Detection3D:
    pose = pose_message(found)
    # Objects have no class, but consumers read `results[0]` without looking.
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score, result.pose.pose = "object", 1.0, pose
    box = BoundingBox3D(center=pose, size=size_message(found))
    return Detection3D(header=header, id=str(found.id), bbox=box, results=[result])
