"""Everything that the node listens to, each topic only while it is of use."""

import threading
import time
from functools import partial
from typing import NamedTuple

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, PointCloud2

from rgbd_segmentation.ros.inputs.inbox import Inbox
from rgbd_segmentation.ros.inputs.receiver import Receiver
from rgbd_segmentation.ros.inputs.serialised import CalibrationReader
from rgbd_segmentation.ros.inputs.topic import Input
from rgbd_segmentation.ros.inputs.transforms import TransformListener
from rgbd_segmentation.ros.parameters import Settings
from rgbd_segmentation.streams.assembly import Assembler
from rgbd_segmentation.streams.locating import Locator
from rgbd_segmentation.streams.pairing import Pair

_DEPTH_LIKE, _COLOR_LIKE = "depth|stereo", "rgb|color|^(?!.*depth)"


class Demand(NamedTuple):
    """What the subscribed outputs and the open requests call for."""

    settings: Settings
    color: bool = False
    ground: bool = False
    waits_for_color: bool = False


class Sources:
    """The executor and the worker both call `serve`."""

    def __init__(self, node: Node, inbox: Inbox, assembler: Assembler) -> None:
        self.receiver = Receiver(node)
        create = partial(Input, node, self.receiver)
        of_depth, of_color = map(CalibrationReader, (inbox.add_depth_info, inbox.add_color_info))
        self.depth_info = create("depth/camera_info", CameraInfo, of_depth, _DEPTH_LIKE)
        self.color_info = create("color/camera_info", CameraInfo, of_color, _COLOR_LIKE)
        self.color = create("color/image", Image, inbox.add_color, _COLOR_LIKE)
        self.ignore = create("ignore", Image, inbox.add_mask, "mask")
        self.points = create("points", PointCloud2, inbox.add_depth, "point|cloud")
        self._depth_image = create("depth/image", Image, inbox.add_depth, _DEPTH_LIKE)
        self.depth = self.points if self.points.is_remapped else self._depth_image
        self.transforms = TransformListener(
            node, self.receiver, assembler.transforms, inbox.look_again
        )
        self._inbox, self._assembler = inbox, assembler
        self._lock = threading.Lock()
        self._demand: Demand | None = None

    @property
    def takes_clouds(self) -> bool:
        """Whether depth comes as clouds, which need neither CameraInfo nor a colour image."""
        return self.depth is self.points

    def owns_override(self, parameter: str) -> bool:
        """Whether a parameter is a QoS override for one of the inputs."""
        sources = self.depth_info, self.color_info, self.color, self.ignore
        return any(s.owns_override(parameter) for s in (*sources, self.points, self._depth_image))

    def is_serving(self, demand: Demand) -> bool:
        """Whether `serve` has seen this demand, and the driver, whose frames are arriving."""
        return demand == self._demand and self.depth.is_published

    def serve(self, demand: Demand) -> None:
        """Look at the publishers again, and listen to just what this demand needs."""
        with self._lock:
            self._demand = demand
            self._match(demand)
            assembler, frame = self._assembler, self._inbox.depth_frame
            assembler.depth_topic, assembler.color_topic = self.depth.topic, self.color.topic
            self.transforms.listen_to_moving_frames(
                self.locator(demand).needs_moving_frames(frame)
                or (assembler.asked_transforms and self.color.is_on)
            )
            # Of a driver that has just started, the colour topic may not be discovered yet.
            is_settled = self.depth.is_published and time.monotonic() > self.depth.connected_by
            may_come = self.color.is_published or (self.color.is_on and not is_settled)
            self._inbox.expect(
                color=may_come,
                needs_color=may_come and demand.waits_for_color,
                masks=self.ignore.is_published,
            )

    def locator(self, demand: Demand) -> Locator:
        """What finds the camera in TF, as far as this demand needs it."""
        settings = demand.settings
        return Locator(self._assembler.transforms, settings.node, settings.segmenter, demand.ground)

    def ready_at(self, locator: Locator, pair: Pair) -> float:
        """Until when a frame waits for a late transform, or for a topic that is connecting."""
        ready = pair.arrival + locator.patience(pair.depth)
        if pair.color is None:
            ready = max(ready, self.color.connected_by)
        elif not self.color_info.arrivals:
            ready = max(ready, self.color_info.connected_by)
        connected_by = self.transforms.connected_by
        if connected_by > ready and not locator.has_reached(pair.depth):
            return connected_by
        return ready

    def _match(self, demand: Demand) -> None:
        if not self.points.is_remapped:
            has_images = self._depth_image.has_publisher()
            is_cloud = not has_images and self.points.has_publisher()
            self.depth = self.points if is_cloud else self._depth_image
        has_color = demand.color and not self.takes_clouds
        # In this order, a depth image is taken after the messages that came with it.
        for source, is_on in (
            (self.depth_info, not self.takes_clouds),
            (self.color_info, has_color),
            (self.color, has_color),
            (self.ignore, True),
            (self.points, self.takes_clouds),
            (self._depth_image, not self.takes_clouds),
        ):
            if is_on:
                source.match(demand.settings.node.reliability)
            else:
                source.turn_off()
