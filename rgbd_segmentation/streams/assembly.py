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
from rgbd_segmentation.streams.units import floats_in_metres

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


class _Reading(NamedTuple):
    """A camera, and what it was read from."""

    info: Message
    circumstances: tuple
    camera: Camera


class Assembler:
    """Decodes and registers. Keep `depth_info`, `color_info` and `transforms` up to date.

    A CameraInfo is read once, so replace it instead of changing it.
    """

    def __init__(
        self, parameters: StreamParameters, depth_topic: str = "", color_topic: str = ""
    ) -> None:
        self.parameters = parameters
        self.depth_topic, self.color_topic = depth_topic, color_topic
        self.depth_info: Message | None = None
        self.color_info: Message | None = None
        self.transforms = TransformTree()
        self.asked_transforms = False
        self.stated_camera: Camera | None = None  # in place of the one that `depth_info` gives
        self.recorded_extrinsics: np.ndarray | None = None  # 4x4, where a bag has them outside TF
        self._readings: dict[str, _Reading] = {}
        self._compared: tuple[Message, Message, bool] = None, None, False
        self._registration: Registration | None = None
        self._clouds = CloudReader()

    def assemble(
        self, depth_message: Message, color_message: Message | None, *, with_color: bool = True
    ) -> Images:
        """Raises ValueError for unusable depth. An unchanged camera stays the same object.

        Unless `with_color`, colour is checked for problems but neither registered nor returned.
        A PointCloud2 in place of the depth image needs no CameraInfo, and may bring its own colour.
        """
        images = self._unpack(depth_message, with_color)
        depth = floats_in_metres(images.depth, self.parameters.float_depth_scale)
        images = images._replace(depth=depth)
        if color_message is None or images.color is not None:
            return images
        try:
            color = decode_color(color_message)
            view = self._color_view(images, color, color_message.header.frame_id, depth_message)
        except ValueError as error:
            return images._replace(color_problem=str(error))
        if with_color and view:
            color_camera, to_color = view
            cameras = images.camera, color_camera
            if self._registration is None or self._registration.cameras != cameras:
                self._registration = Registration(*cameras)
            color = self._registration(depth, color, to_color)
        return images._replace(color=color if with_color else None, color_problem="")

    def _unpack(self, message: Message, with_color: bool) -> Images:
        """What the depth image or the cloud gives by itself."""
        if is_cloud(message):
            cloud = self._clouds.read(decode_cloud(message), with_color=with_color)
            return Images(cloud.camera, cloud.depth, cloud.color, "", cloud.optical_pose)
        depth = decode_depth(message)
        if self.stated_camera and self.stated_camera.shape == depth.shape:
            return Images(self.stated_camera, depth, None, _UNPAIRED)
        if self.depth_info is None:
            raise ValueError("no CameraInfo has arrived for the depth image")
        camera = self._read_camera("depth", self.depth_info, depth, self.depth_topic)
        return Images(camera, depth, None, _UNPAIRED)

    def _read_camera(self, kind: str, info: Message, image: np.ndarray, topic: str) -> Camera:
        last, circumstances = self._readings.get(kind), (image.shape, topic, self.parameters)
        if last and last.info is info and last.circumstances == circumstances:
            return last.camera
        lens = self.parameters.lens
        rectified = lens == "rectified" or (lens == "auto" and is_rectified(topic))
        with blaming(f"CameraInfo of {topic}" if topic else "CameraInfo"):
            camera = camera_from_info(
                info, image.shape, rectified=rectified, depth_scale=self.parameters.depth_scale
            )
        camera = last.camera if last and last.camera == camera else camera
        self._readings[kind] = _Reading(info, circumstances, camera)
        return camera

    def _color_view(
        self, images: Images, color: np.ndarray, color_frame: str, depth_message: Message
    ) -> tuple[Camera, np.ndarray] | None:
        """The colour camera and the transform to it, or None if colour is registered already."""
        camera, info, depth_frame = images.camera, self.color_info, depth_message.header.frame_id
        is_alike = color_frame == depth_frame and color.shape[:2] == camera.shape
        if is_alike and not self._pinholes_differ():
            return None
        if info is None:
            raise ValueError(
                f"colour ({color.shape[1]}x{color.shape[0]} in frame {color_frame!r}) is not "
                f"registered to depth ({camera.width}x{camera.height} in {depth_frame!r}); "
                "use the driver's aligned topics, or supply the colour camera_info"
            )
        try:
            color_camera = self._read_camera("color", info, color, self.color_topic)
        except ValueError as error:
            raise ValueError(f"colour {error}") from error
        to_color = self._extrinsics(color_frame or info.header.frame_id, depth_message)
        if images.optical_pose is not None and color_frame != depth_frame:
            to_color = to_color @ images.optical_pose
        return color_camera, to_color

    def _pinholes_differ(self) -> bool:
        color, depth, differ = self._compared
        if color is not self.color_info or depth is not self.depth_info:
            color, depth = self.color_info, self.depth_info
            differ = color is not None and depth is not None and pinholes_differ(color, depth)
            self._compared = color, depth, differ
        return differ

    def _extrinsics(self, color_frame: str, depth_message: Message) -> np.ndarray:
        given = np.array(self.parameters.color_extrinsics)
        if given.any():
            return np.block([[cv2.Rodrigues(given[3:])[0], given[:3, None]], [0, 0, 0, 1]])
        if self.recorded_extrinsics is not None:
            return self.recorded_extrinsics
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
