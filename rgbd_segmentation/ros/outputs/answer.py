"""One frame's result, with what its messages share."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header

from rgbd_segmentation.result import Plane, Region, Result
from rgbd_segmentation.ros.outputs.arrays import cloud_message, image_message
from rgbd_segmentation.ros.outputs.rows import point_rows
from rgbd_segmentation.ros.outputs.slots import Slots
from rgbd_segmentation.ros.outputs.view import View
from rgbd_segmentation.ros.parameters import Settings
from rgbd_segmentation.streams.calibration import info_fields
from rgbd_segmentation.streams.locating import Location


@dataclass
class Answer:
    """`header` and `camera_info` are the depth image's. A cloud has no CameraInfo.

    `optical_pose` is that of `Images`: it is set if the header's frame has other axes.
    """

    result: Result
    header: Header
    settings: Settings = field(default_factory=Settings)
    camera_info: CameraInfo | None = None
    location: Location = field(default_factory=Location)
    optical_pose: np.ndarray | None = None
    slots: Slots = field(default_factory=Slots)
    needs_all_planes: bool = False  # If so, each slot's cloud is a part of theirs.

    @property
    def lacks_pose(self) -> bool:
        """Whether there is a world frame, but TF could not place this image in it."""
        return bool(self.settings.node.world_frame) and self.location.pose is None

    @cached_property
    def sensor(self) -> View:
        """The frame of the clouds whose consumers trace rays from its origin."""
        return View(self.header, self.optical_pose)

    @cached_property
    def world(self) -> View:
        """The frame of planes and objects: `world_frame` if there is one, or else the sensor's."""
        if self.location.pose is None:
            return self.sensor
        frame = self.settings.node.world_frame.lstrip("/")
        return View(Header(stamp=self.header.stamp, frame_id=frame), self.location.pose)

    @cached_property
    def holders(self) -> list[Plane | None]:
        return self.slots.assign(self.result.planes)

    def image(self, image: np.ndarray, encoding: str) -> Image:
        return image_message(image, encoding, self.header)

    def table(self, rows: np.ndarray) -> PointCloud2:
        """Rows that are in the world's frame already."""
        return cloud_message(rows, self.world.header)

    @cached_property
    def plane_points(self) -> np.ndarray:
        return self._points(self.result.planes)

    def cloud(self, regions: Iterable[Region]) -> PointCloud2:
        return self.table(self._points(regions))

    def slot_cloud(self, slot: int) -> PointCloud2:
        holder, planes = self.holders[slot], self.result.planes
        if holder and self.needs_all_planes:
            first = sum(plane.pixel_count for plane in planes[: planes.index(holder)])
            return self.table(self.plane_points[first : first + holder.pixel_count])
        return self.cloud([holder] if holder else [])

    def thinned(self, points: np.ndarray) -> PointCloud2:
        return cloud_message(self.sensor.rows(point_rows(points)), self.header)

    def stamped_camera_info(self) -> CameraInfo:
        if self.camera_info is None:
            return CameraInfo(header=self.header, **info_fields(self.result.camera))
        camera_info = copy.copy(self.camera_info)
        camera_info.header = self.header
        return camera_info

    def _points(self, regions: Iterable[Region]) -> np.ndarray:
        photo = self.settings.node.cloud_colors == "photo"
        return self.world.rows(self.result.cloud(regions, photo=photo))
