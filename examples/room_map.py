"""Gather floor and walls into one cloud, `room_map`, whose `label` is 0 for floor and 1 for wall.

`camera_pose` is a PoseStamped of the depth image's optical frame, from SLAM or motion capture.
"""

from collections import deque

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

from rgbd_segmentation.records import read_cloud, read_planes
from rgbd_segmentation.ros.outputs.arrays import cloud_message
from rgbd_segmentation.ros.spinning import run_node
from rgbd_segmentation.rotations import pose_matrix
from rgbd_segmentation.streams.pairing import stamp_seconds

KINDS = ("floor", "wall")
VOXEL = 0.05  # metres
SLOP = 0.02  # seconds between a frame and its pose
ROW = np.dtype([("x", "f4"), ("y", "f4"), ("z", "f4"), ("label", "u4")])


class RoomMap(Node):
    def __init__(self) -> None:
        super().__init__("room_map")
        self.poses = self.recent(PoseStamped, "camera_pose", 200)
        self.records = self.recent(PointCloud2, "rgbd_segmentation/planes/records", 30)
        self.clouds = self.recent(PointCloud2, "rgbd_segmentation/planes/cloud", 5)
        self.voxels = np.zeros((0, 4), np.int32)
        self.publisher = self.create_publisher(PointCloud2, "room_map", 1)
        self.create_timer(0.5, self.add_newest_frame)

    def recent(self, message_type: type, topic: str, count: int) -> deque:
        messages = deque(maxlen=count)
        self.create_subscription(message_type, topic, lambda m: messages.append(m), count)
        return messages

    def add_newest_frame(self) -> None:
        for cloud in reversed(self.clouds):
            stamp = stamp_seconds(cloud)
            records = [message for message in self.records if message.header == cloud.header]
            poses = [pose for pose in self.poses if abs(stamp_seconds(pose) - stamp) < SLOP]
            if records and poses:
                self.add(cloud, records[0], poses[len(poses) // 2])
                self.clouds.clear()
                return

    def add(self, cloud: PointCloud2, records: PointCloud2, pose: PoseStamped) -> None:
        p, q = pose.pose.position, pose.pose.orientation
        to_map = pose_matrix((p.x, p.y, p.z), (q.x, q.y, q.z, q.w))
        rows, planes, found = read_cloud(cloud)[::16], read_planes(records), [self.voxels]
        for label, kind in enumerate(KINDS):
            chosen = rows[np.isin(rows["label"], [p.id for p in planes if p.kind == kind])]
            points = np.column_stack([chosen[axis] for axis in "xyz"])
            cells = np.rint((points @ to_map[:3, :3].T + to_map[:3, 3]) / VOXEL)
            found.append(np.column_stack([cells, np.full(len(cells), label)]).astype(np.int32))
        self.voxels = np.unique(np.concatenate(found), axis=0)
        columns = [*self.voxels.T[:3] * VOXEL, self.voxels[:, 3]]
        self.publisher.publish(cloud_message(np.rec.fromarrays(columns, dtype=ROW), pose.header))


if __name__ == "__main__":
    run_node(RoomMap)
