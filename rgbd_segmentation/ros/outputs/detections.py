"""Objects as vision_msgs detections. Importable only where vision_msgs is installed."""

from collections.abc import Sequence

from std_msgs.msg import Header
from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesisWithPose

from rgbd_segmentation.result import Object
from rgbd_segmentation.rotations import quaternion

MESSAGE_TYPE = Detection3DArray


def detections_message(objects: Sequence[Object], header: Header) -> Detection3DArray:
    """A box for each object, with its id as text."""
    return Detection3DArray(header=header, detections=[_detection(o, header) for o in objects])


def _detection(found: Object, header: Header) -> Detection3D:
    detection = Detection3D(header=header, id=str(found.id))
    pose, size = detection.bbox.center, detection.bbox.size
    p, q = pose.position, pose.orientation
    p.x, p.y, p.z = found.center.tolist()
    q.x, q.y, q.z, q.w = quaternion(found.rotation).tolist()
    size.x, size.y, size.z = found.size.tolist()
    # Objects have no class, but consumers read `results[0]` without looking.
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score, result.pose.pose = "object", 1.0, pose
    detection.results = [result]
    return detection
