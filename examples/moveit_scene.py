"""Keep MoveIt's planning scene filled with the objects and what they stand on. Needs pipeline:=gmm.

A table goes in as a thin box, since MoveIt makes a plane infinite.
"""

from geometry_msgs.msg import Pose
from moveit_msgs.msg import CollisionObject
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from shape_msgs.msg import SolidPrimitive
from std_msgs.msg import Header

from rgbd_segmentation.records import RegionRecord, read_objects, read_planes
from rgbd_segmentation.ros.spinning import run_node
from rgbd_segmentation.rotations import quaternion

THICKNESS = 0.02  # metres
LEAST_TABLE_AREA = 0.15  # square metres


def collision_box(name: str, header: Header, box: RegionRecord, under: float) -> CollisionObject:
    """A record's box, made thicker by `under` on its lower side."""
    message = CollisionObject(header=header, id=name, operation=CollisionObject.ADD)
    p, q = message.pose.position, message.pose.orientation
    p.x, p.y, p.z = (box.center - box.rotation[:, 2] * under / 2).tolist()
    q.x, q.y, q.z, q.w = quaternion(box.rotation).tolist()
    x, y, z = box.size.tolist()
    message.primitives = [SolidPrimitive(type=SolidPrimitive.BOX, dimensions=[x, y, z + under])]
    message.primitive_poses = [Pose()]
    return message


class MoveItScene(Node):
    def __init__(self) -> None:
        super().__init__("moveit_scene")
        self.planes = self.objects = None
        self.names = set()
        self.publisher = self.create_publisher(CollisionObject, "collision_object", 100)
        self.create_subscription(PointCloud2, "rgbd_segmentation/planes/records", self.on_planes, 1)
        self.create_subscription(
            PointCloud2, "rgbd_segmentation/objects/records", self.on_objects, 1
        )
        self.create_timer(0.5, self.update)

    def on_planes(self, message: PointCloud2) -> None:
        self.planes = message

    def on_objects(self, message: PointCloud2) -> None:
        self.objects = message

    def update(self) -> None:
        if self.planes is None or self.objects is None:
            return
        header, objects = self.objects.header, read_objects(self.objects)
        supports = {found.support_id for found in objects}
        boxes = [collision_box(f"object_{o.id}", header, o, 0.0) for o in objects]
        boxes += [
            collision_box(f"table_{plane.id}", self.planes.header, plane, THICKNESS)
            for plane in read_planes(self.planes)
            if plane.id in supports or (plane.kind == "support" and plane.area > LEAST_TABLE_AREA)
        ]
        names = {box.id for box in boxes}
        for name in self.names - names:
            boxes.append(CollisionObject(header=header, id=name, operation=CollisionObject.REMOVE))
        for box in boxes:
            self.publisher.publish(box)
        self.names, self.planes, self.objects = names, None, None


if __name__ == "__main__":
    run_node(MoveItScene)
