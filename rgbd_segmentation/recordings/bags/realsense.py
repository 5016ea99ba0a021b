"""What the RealSense SDK's bags keep on topics of their own."""

import numpy as np

from rgbd_segmentation.recordings.bags.reader import BagReader
from rgbd_segmentation.rotations import pose_matrix


def depth_scale(bag: BagReader, depth_topic: str) -> float | None:
    """Metres per unit, where the bag has the sensor's option. Not every model uses millimetres."""
    option = f"{depth_topic.partition('/Depth_')[0]}/option/Depth_Units/value"
    # By the SDK's version, the name has a space or an underscore, and the value is float32 or text.
    for topic in bag.topics:
        if topic.replace(" ", "_") == option:
            return float(f"{float(bag.first(topic).data):.6g}")
    return None


def color_extrinsics(bag: BagReader, depth_topic: str, color_topic: str) -> np.ndarray | None:
    """The 4x4 matrix that takes depth points to the colour camera, where the bag has it."""
    to_depth, to_color = (_from_reference(bag, topic) for topic in (depth_topic, color_topic))
    if to_depth is None or to_color is None:
        return None
    return to_color @ np.linalg.inv(to_depth)


def _from_reference(bag: BagReader, image_topic: str) -> np.ndarray | None:
    """A stream's transform, which unlike TF's takes points from the reference to the stream."""
    prefix = f"{image_topic.removesuffix('/image/data')}/tf/"
    for topic in bag.named("Transform"):
        if topic.startswith(prefix):
            transform = bag.first(topic)
            t, q = transform.translation, transform.rotation
            return pose_matrix([t.x, t.y, t.z], [q.x, q.y, q.z, q.w])
    return None
