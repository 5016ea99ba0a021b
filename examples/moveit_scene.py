"""Keep the objects in MoveIt's planning scene. Needs pipeline:=gmm and a world_frame.

Everything else, such as tables and bin walls, reaches MoveIt's octomap: see moveit_sensors.yaml.
To leave out the object that you mean to grasp: ros2 param set /moveit_scene target ID
"""

import cv2
import numpy as np
from geometry_msgs.msg import Pose
from moveit_msgs.msg import CollisionObject, PlanningScene
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, PointCloud2
from shape_msgs.msg import SolidPrimitive
from std_msgs.msg import Header

from rgbd_segmentation.records import ObjectRecord, read_objects, read_outlines
from rgbd_segmentation.ros.clients import run_node, subscribe_together
from rgbd_segmentation.rotations import quaternion

BACKGROUND = "rgbd_segmentation/background"
PERIOD = 0.5  # seconds between updates
PADDING = 0.01  # metres on every side, for the sensor's noise
HIGHEST_STACK = 0.3  # metres; a surface farther below an object is not the one that it stood on


def collision_object(found: ObjectRecord, header: Header) -> CollisionObject:
    message = CollisionObject(header=header, id=f"object_{found.id}", operation=CollisionObject.ADD)
    p, q = message.pose.position, message.pose.orientation
    p.x, p.y, p.z = found.center.tolist()
    q.x, q.y, q.z, q.w = quaternion(found.rotation).tolist()
    x, y, z = (found.size + 2 * PADDING).tolist()
    kind, dimensions = {
        "cylinder": (SolidPrimitive.CYLINDER, [z, x / 2]),
        "sphere": (SolidPrimitive.SPHERE, [x / 2]),
    }.get(found.shape, (SolidPrimitive.BOX, [x, y, z]))
    message.primitives = [SolidPrimitive(type=kind, dimensions=dimensions)]
    message.primitive_poses = [Pose()]
    return message


def holds(box: ObjectRecord, point: np.ndarray) -> bool:
    return bool((np.abs((point - box.center) @ box.rotation) <= box.size / 2).all())


def is_seen_beneath(box: ObjectRecord, rings: list[np.ndarray]) -> bool:
    """Whether a plane, given as its outline and holes, is seen right under a box's centre."""
    x, y, z = box.center.tolist()
    bottom = z - np.abs(box.rotation[2]) @ box.size / 2
    outline, *holes = (cv2.pointPolygonTest(np.float32(r[:, :2]), (x, y), False) > 0 for r in rings)
    return outline and not any(holes) and bottom - HIGHEST_STACK < rings[0][:, 2].mean() < z


def still_there(
    earlier: list[ObjectRecord], seen: list[ObjectRecord], planes: list[list[np.ndarray]]
) -> list[ObjectRecord]:
    """The objects that stood somewhere, and are now hidden or out of view.

    One goes when the camera sees the place where it stood, or another object in its place.
    """
    return [
        old
        for old in earlier
        if old.support_id
        and not any(new.id == old.id or holds(new, old.center) for new in seen)
        and not any(is_seen_beneath(old, rings) for rings in planes)
    ]


class MoveItScene(Node):
    def __init__(self) -> None:
        super().__init__("moveit_scene")
        self.declare_parameter("target", 0)
        self.header: Header | None = None
        self.objects: list[ObjectRecord] = []
        self.sent: set[str] = set()
        self.publisher = self.create_publisher(PlanningScene, "planning_scene", 10)
        topics = {
            "rgbd_segmentation/objects/records": PointCloud2,
            "rgbd_segmentation/planes/outlines": PointCloud2,
            "rgbd_segmentation/objects/camera_info": CameraInfo,
        }
        subscribe_together(self, topics, self.remember)
        self.create_timer(PERIOD, self.send)

    def remember(self, records: PointCloud2, outlines: PointCloud2, info: CameraInfo) -> None:
        is_in_world = records.header.frame_id != info.header.frame_id
        if not is_in_world:
            self.warn("The node has no world_frame, so objects are forgotten once they are hidden")
        is_same_frame = self.header and self.header.frame_id == records.header.frame_id
        earlier = self.objects if is_in_world and is_same_frame else []
        seen, planes = read_objects(records), list(read_outlines(outlines).values())
        self.header, self.objects = records.header, seen + still_there(earlier, seen, planes)

    def send(self) -> None:
        """Send all changes in one message, since MoveIt's queue would drop part of a burst."""
        if self.header is None:
            return
        if not self.count_subscribers(self.resolve_topic_name(BACKGROUND)):
            self.warn(f"Nothing reads {BACKGROUND}, so MoveIt knows of no table or wall")
        target = self.get_parameter("target").value
        added = [collision_object(o, self.header) for o in self.objects if o.id != target]
        names = {message.id for message in added}
        removed = [
            CollisionObject(header=self.header, id=name, operation=CollisionObject.REMOVE)
            for name in self.sent - names
        ]
        scene = PlanningScene(is_diff=True)
        scene.robot_state.is_diff = True
        scene.world.collision_objects = added + removed
        self.publisher.publish(scene)
        self.sent = names

    def warn(self, text: str) -> None:
        self.get_logger().warning(text, throttle_duration_sec=10)


if __name__ == "__main__":
    run_node(MoveItScene)
