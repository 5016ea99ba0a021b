"""Keep a map of planes: one growing outline for each id. Needs the node's world_frame.

`room_map` has the rows of ~/planes/outlines, so `read_outlines` reads it. `room_map/markers`
shows it in rviz.
"""

import cv2
import numpy as np
from geometry_msgs.msg import Point
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, PointCloud2
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from rgbd_segmentation.records import OUTLINE_ROW, PlaneRecord, read_outlines, read_planes
from rgbd_segmentation.ros.clients import run_node, subscribe_together
from rgbd_segmentation.ros.outputs.arrays import cloud_message

PERIOD = 0.5  # seconds between maps
CELL = 0.03  # metres
LEAST_AREA = 0.05  # square metres
LEAST_SIGHTINGS = 5  # A plane that leaves the view with fewer was noise, or passing by.
# Beyond this angle or distance an id's plane has moved, or the node has been restarted.
SAME_DIRECTION, SAME_PLACE = np.cos(np.radians(15)), 0.25
COLORS = {"floor": (0.3, 0.8, 0.3), "wall": (0.3, 0.6, 1.0), "support": (1.0, 0.7, 0.2)}


class MappedPlane:
    """All that has been seen of one plane, as a grid of cells that lies in it."""

    def __init__(self, first: PlaneRecord) -> None:
        self.kind, self.sightings = first.kind, 0
        self.axes, self.corner = first.rotation[:, :2], first.center.copy()  # of the grid
        self.cells = np.zeros((1, 1), np.uint8)
        # Large views count most, since they fix the plane best.
        self.weight, self.normal_sum, self.centroid_sum = 0, np.zeros(3), np.zeros(3)

    @property
    def normal(self) -> np.ndarray:
        return self.normal_sum / np.linalg.norm(self.normal_sum)

    def heights(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centroid_sum / self.weight) @ self.normal

    def fits(self, plane: PlaneRecord) -> bool:
        is_near = abs(self.heights(plane.centroid)) < SAME_PLACE
        return is_near and plane.normal @ self.normal > SAME_DIRECTION

    def add(self, plane: PlaneRecord, outline: np.ndarray) -> None:
        self.kind, self.sightings = plane.kind, self.sightings + 1
        self.weight += plane.pixel_count
        self.normal_sum += plane.pixel_count * plane.normal
        self.centroid_sum += plane.pixel_count * plane.centroid

        corners = np.rint((outline - self.corner) @ self.axes / CELL).astype(np.int32)
        before = np.maximum(-corners.min(axis=0), 0)
        after = np.maximum(corners.max(axis=0) + 1 - self.cells.shape[::-1], 0)
        self.cells = np.pad(self.cells, np.column_stack([before, after])[::-1])
        self.corner -= CELL * self.axes @ before
        cv2.fillPoly(self.cells, [corners + before], 1)

    def outline(self) -> np.ndarray:
        """Nx3 corners of the largest piece, anticlockwise. Others join it as they are connected."""
        pieces, _ = cv2.findContours(self.cells, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        corners = cv2.approxPolyDP(max(pieces, key=cv2.contourArea), 1.0, closed=True)[::-1, 0]
        points = self.corner + CELL * corners @ self.axes.T
        return points - np.outer(self.heights(points), self.normal)


def line_marker(label: int, kind: str, outline: np.ndarray, header: Header) -> Marker:
    red, green, blue = COLORS.get(kind, (0.7, 0.7, 0.7))
    marker = Marker(header=header, ns=kind, id=label, type=Marker.LINE_STRIP)
    marker.color, marker.scale.x = ColorRGBA(r=red, g=green, b=blue, a=1.0), CELL
    marker.points = [Point(x=x, y=y, z=z) for x, y, z in np.vstack([outline, outline[0]]).tolist()]
    return marker


class RoomMap(Node):
    def __init__(self) -> None:
        super().__init__("room_map")
        self.header = Header()
        self.planes: dict[int, MappedPlane] = {}
        self.outlines = self.create_publisher(PointCloud2, "room_map", 1)
        self.markers = self.create_publisher(MarkerArray, "room_map/markers", 1)
        topics = {
            "rgbd_segmentation/planes/records": PointCloud2,
            "rgbd_segmentation/planes/outlines": PointCloud2,
            "rgbd_segmentation/planes/camera_info": CameraInfo,
        }
        subscribe_together(self, topics, self.add)
        self.create_timer(PERIOD, self.publish)

    def add(self, records: PointCloud2, outlines: PointCloud2, info: CameraInfo) -> None:
        if records.header.frame_id == info.header.frame_id:
            text = "The planes move with the camera; set the node's world_frame, such as to odom"
            self.get_logger().error(text, throttle_duration_sec=10)
            return
        if records.header.frame_id != self.header.frame_id:
            self.planes.clear()
        self.header, rings = records.header, read_outlines(outlines)
        for plane in read_planes(records):
            if plane.area < LEAST_AREA:
                continue
            if plane.id not in self.planes or not self.planes[plane.id].fits(plane):
                self.planes[plane.id] = MappedPlane(plane)
            self.planes[plane.id].add(plane, rings[plane.id][0])
        self.planes = {
            label: plane
            for label, plane in self.planes.items()
            if label in rings or plane.sightings >= LEAST_SIGHTINGS
        }

    def publish(self) -> None:
        if not self.header.frame_id:
            return
        rows, markers = [], [Marker(header=self.header, action=Marker.DELETEALL)]
        for label, plane in self.planes.items():
            outline = plane.outline()
            rows += [(*corner, label, 0) for corner in outline]
            markers.append(line_marker(label, plane.kind, outline, self.header))
        self.outlines.publish(cloud_message(np.array(rows, OUTLINE_ROW), self.header))
        self.markers.publish(MarkerArray(markers=markers))


if __name__ == "__main__":
    run_node(RoomMap)
