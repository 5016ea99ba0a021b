"""From a pair of messages to what a Segmenter takes."""

import struct
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.files.access import blaming
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.calibration import camera_from_info, pinholes_differ
from rgbd_segmentation.streams.clouds import CloudReader, decode_cloud, is_cloud
from rgbd_segmentation.streams.images import decode_color, decode_depth
from rgbd_segmentation.streams.pairing import MAX_STAMP_OFFSET, stamp_seconds
from rgbd_segmentation.streams.parameters import StreamParameters
from rgbd_segmentation.streams.registration import Registration
from rgbd_segmentation.streams.rvl import decode_rvl
from rgbd_segmentation.streams.transforms import TransformTree

_UNPAIRED = (
    f"no colour image is within {MAX_STAMP_OFFSET * 1000:.0f} ms of the depth image; "
    "either colour is being lost, or the driver must stamp both by one clock"
)


class Images(NamedTuple):
    """One frame. `color` is registered to `depth`, or None; if unusable, with the reason.

    `optical_pose` is set for a cloud whose frame does not have the optical axes. It is 4x4, from
    the optical frame, in which results are, to the cloud's.
    """

    camera: Camera
    depth: np.ndarray
    color: np.ndarray | None
    color_problem: str
    optical_pose: np.ndarray | None = None


class Assembler:
    """Decodes and registers. Keep `depth_info`, `color_info` and `transforms` up to date."""

    def __init__(
        self, parameters: StreamParameters, depth_topic: str = "", color_topic: str = ""
    ) -> None:
        self.parameters = parameters
        self.depth_topic, self.color_topic = depth_topic, color_topic
        self.depth_info: Message | None = None
        self.color_info: Message | None = None
        self.transforms = TransformTree()
        self.asked_transforms = False
        self._camera: Camera | None = None
        self._registration: Registration | None = None
        self._clouds = CloudReader()

    def assemble(
        self, depth_message: Message, color_message: Message | None, *, with_color: bool = True
    ) -> Images:
        """Raises ValueError for unusable depth. An unchanged camera stays the same object.

        Unless `with_color`, colour is checked for problems but neither registered nor returned.
        A PointCloud2 in place of the depth image needs no CameraInfo, and brings its own colour.
        """
        if is_cloud(depth_message):
            cloud = self._clouds.read(decode_cloud(depth_message), with_color=with_color)
            return Images(cloud.camera, cloud.depth, cloud.color, "", cloud.optical_pose)
        depth = decode_depth(depth_message)
        if self.depth_info is None:
            raise ValueError("no CameraInfo has arrived for the depth image")
        camera = self._read_camera(self.depth_info, depth, self.depth_topic)
        if self._camera is None or camera != self._camera:
            self._camera = camera
        camera = self._camera
        if color_message is None:
            return Images(camera, depth, None, _UNPAIRED)
        try:
            color = decode_color(color_message)
            view = self._color_view(camera, color, color_message.header.frame_id, depth_message)
        except ValueError as error:
            return Images(camera, depth, None, str(error))
        if with_color and view:
            color_camera, to_color = view
            if self._registration is None or self._registration.cameras != (camera, color_camera):
                self._registration = Registration(camera, color_camera)
            color = self._registration(depth, color, to_color)
        return Images(camera, depth, color if with_color else None, "")

    def _read_camera(self, info: Message, image: np.ndarray, topic: str) -> Camera:
        lens = self.parameters.lens
        rectified = lens == "rectified" or (lens == "auto" and is_rectified(topic))
        with blaming(f"CameraInfo of {topic}" if topic else "CameraInfo"):
            return camera_from_info(
                info, image.shape, rectified=rectified, depth_scale=self.parameters.depth_scale
            )

    def _color_view(
        self, camera: Camera, color: np.ndarray, color_frame: str, depth_message: Message
    ) -> tuple[Camera, np.ndarray] | None:
        """The colour camera and the transform to it, or None if colour is registered already."""
        info, depth_frame = self.color_info, depth_message.header.frame_id
        is_alike = color_frame == depth_frame and color.shape[:2] == camera.shape
        if is_alike and (info is None or not pinholes_differ(info, self.depth_info)):
            return None
        if info is None:
            raise ValueError(
                f"colour ({color.shape[1]}x{color.shape[0]} in frame {color_frame!r}) is not "
                f"registered to depth ({camera.width}x{camera.height} in {depth_frame!r}); "
                "use the driver's aligned topics, or supply the colour camera_info"
            )
        try:
            color_camera = self._read_camera(info, color, self.color_topic)
        except ValueError as error:
            raise ValueError(f"colour {error}") from error
        return color_camera, self._extrinsics(color_frame or info.header.frame_id, depth_message)

    def _extrinsics(self, color_frame: str, depth_message: Message) -> np.ndarray:
        given = np.array(self.parameters.color_extrinsics)
        if given.any():
            return np.block([[cv2.Rodrigues(given[3:])[0], given[:3, None]], [0, 0, 0, 1]])
        depth_frame = depth_message.header.frame_id
        try:
            return self.transforms.lookup(color_frame, depth_frame, stamp_seconds(depth_message))
        except ValueError as error:
            self.asked_transforms = True
            raise ValueError(
                f"colour is not registered to depth, and {error}; use the driver's aligned "
                "topics, publish that transform, or set color_extrinsics"
            ) from error


def compile_kernels() -> None:
    """Compile, or load from the cache, what decoding and registration may need."""
    camera = Camera(width=1, height=1, fx=1.0, fy=1.0, cx=0.0, cy=0.0, fisheye=True)
    depth = decode_rvl(struct.pack("<III", 1, 1, 1 << 28))
    Registration(camera, camera)(depth, np.zeros((1, 1, 3), np.uint8), np.eye(4))


def is_rectified(topic: str) -> bool:
    """Whether a topic's name says so, as image_rect and rgb/rect/image do."""
    return not {"rect", "rectified"}.isdisjoint(topic.replace("_", "/").split("/"))
