"""Objects as vision_msgs detections. Importable only where vision_msgs is installed."""

from collections.abc import Sequence

import numpy as np
from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesisWithPose

from rgbd_segmentation.result import Object
from rgbd_segmentation.ros.outputs.view import View

MESSAGE_TYPE = Detection3DArray
_COMPLETE_ERROR = 0.005  # metres; docs/boxes.md has the measurements


def detections_message(objects: Sequence[Object], view: View) -> Detection3DArray:
    """A box for each object, with its id as text."""
    return Detection3DArray(header=view.header, detections=[_detection(o, view) for o in objects])


def _detection(found: Object, view: View) -> Detection3D:
    detection, result = (
        Detection3D(header=view.header, id=str(found.id)),
        ObjectHypothesisWithPose(),
    )
    box = detection.bbox
    box.center = result.pose.pose = view.pose(found.center, found.rotation)
    box.size.x, box.size.y, box.size.z = found.size.tolist()
    result.hypothesis.class_id, result.hypothesis.score = found.shape, found.confidence
    # What is hidden of an incomplete object may be as large as what is seen.
    error = _COMPLETE_ERROR + (0.0 if found.is_complete else found.size.max() / 2)
    result.pose.covariance = np.diag([error**2] * 3 + [0.0] * 3).ravel()
    detection.results = [result]
    return detection
