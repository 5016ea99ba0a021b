"""Each preset against a replay of what its driver's source says it publishes."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import pytest

from benchmarks.stream_messages import image, info
from rgbd_segmentation.camera import Camera
from rgbd_segmentation.records import read_cloud, read_objects, read_planes
from rgbd_segmentation.ros.launching import PRESETS
from rgbd_segmentation.rotations import pose_matrix
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import Simulator
from rgbd_segmentation.simulation.solids import TOP
from rgbd_segmentation.streams.images import decode_depth

SCENE = SCENES["box"]
RATIONAL = (0.6, -2.7, 0.0005, -0.0003, 1.6, 0.48, -2.5, 1.5)
_ORDERS = {"bgr8": cv2.COLOR_RGB2BGR, "bgra8": cv2.COLOR_RGB2BGRA}


def pinhole(width, height, focal, distortion=()):
    return Camera(width, height, focal, focal, width / 2, height / 2, distortion=distortion)


@dataclass
class Driver:
    depth_topic: str
    color_topic: str
    info_topics: tuple[str, ...]
    camera: Camera  # as the images really are
    frame_id: str
    encoding: str = "rgb8"
    hole: float | None = None  # for depth in metres, the value where there is none
    color_offset: float | None = 0.0
    info_fields: dict = field(default_factory=dict)

    def fields(self, frame):
        depth = frame.depth
        if self.hole is not None:
            depth = np.where(depth > 0, depth / 1000, self.hole).astype(np.float32)
        color = frame.color
        if self.encoding in _ORDERS:
            color = cv2.cvtColor(color, _ORDERS[self.encoding])
        calibration = info(self.camera, frame_id=self.frame_id)
        vars(calibration).update(self.info_fields)
        encoding = "16UC1" if self.hole is None else "32FC1"
        return {
            self.depth_topic: image(depth, encoding, frame_id=self.frame_id),
            self.color_topic: image(color, self.encoding, frame_id=self.frame_id),
        } | dict.fromkeys(self.info_topics, calibration)


class KinectV1(Driver):
    """Colour is unregistered, with no frame and no stamp."""

    def fields(self, frame):
        camera = pinhole(640, 480, 526.6, (0.103, -0.186, 0, 0, 0))
        beside = frame.pose @ pose_matrix((0.025, 0, 0), (0, 0, 0, 1))
        color = Simulator(camera).render(SCENE, beside).color
        return super().fields(frame) | {
            self.color_topic: image(color, "rgb8", frame_id=""),
            "kinect/camera_info": info(camera, frame_id="kinect_rgb"),
        }


DRIVERS = {
    "kinect_v1": KinectV1(
        "kinect/depth/image_raw",
        "kinect/image_raw",
        ("kinect/depth/camera_info",),
        pinhole(640, 480, 587.0),
        "kinect_depth",
        color_offset=None,
    ),
    "kinect_v2": Driver(
        "kinect2/qhd/image_depth_rect",
        "kinect2/qhd/image_color_rect",
        ("kinect2/qhd/camera_info",),
        pinhole(960, 540, 540.0),
        "kinect2_rgb_optical_frame",
        "bgr8",
        info_fields={"d": [0.4, -0.1, 0.0, 0.0, 0.0]},  # of the raw image
    ),
    "azure_kinect": Driver(
        "depth_to_rgb/image_raw",
        "rgb/image_raw",
        ("rgb/camera_info", "depth_to_rgb/camera_info"),
        pinhole(2048, 1536, 975.0, RATIONAL),
        "rgb_camera_link",
        "bgra8",
        color_offset=0.0002,
        info_fields={"distortion_model": "rational_polynomial"},
    ),
    "openni2": Driver(
        "camera/depth/image_raw",
        "camera/rgb/image_raw",
        ("camera/rgb/camera_info",),
        pinhole(640, 480, 525.0, (0,) * 5),
        "camera_rgb_optical_frame",
        color_offset=0.014,
    ),
    "realsense": Driver(
        "camera/camera/aligned_depth_to_color/image_raw",
        "camera/camera/color/image_raw",
        ("camera/camera/color/camera_info", "camera/camera/aligned_depth_to_color/camera_info"),
        pinhole(1280, 720, 910.0, (0,) * 5),
        "camera_color_optical_frame",
    ),
    "orbbec": Driver(
        "camera/depth/image_raw",
        "camera/color/image_raw",
        ("camera/color/camera_info",),
        pinhole(1280, 720, 750.0, RATIONAL),  # eight values, labelled plumb_bob
        "camera_color_optical_frame",
        color_offset=-0.003,
    ),
    "oak": Driver(
        "oak/stereo/image_raw",
        "oak/rgb/image_rect",
        ("oak/stereo/camera_info",),
        pinhole(1280, 720, 1030.0, (0,) * 8),
        "oak_rgb_camera_optical_frame",
        "bgr8",
        color_offset=0.009,
        info_fields={"distortion_model": "rational_polynomial"},
    ),
    "zed": Driver(
        "zed/zed_node/depth/depth_registered",
        "zed/zed_node/rgb/color/rect/image",
        ("zed/zed_node/depth/camera_info",),
        pinhole(1280, 720, 530.0),
        "zed_left_camera_frame_optical",
        "bgra8",
        hole=np.nan,
    ),
    "gazebo": Driver(
        "rgbd_camera/depth_image",
        "rgbd_camera/image",
        ("rgbd_camera/camera_info",),
        pinhole(320, 240, 277.0),
        "rgbd_camera/link/rgbd_camera",
        hole=-np.inf,
    ),
    "isaac_sim": Driver(
        "depth", "rgb", ("camera_info",), pinhole(1280, 720, 1100.0), "sim_camera", hole=np.inf
    ),
}


# Other versions of a driver, with the preset that must serve them too.
DRIVERS |= {
    "oak 3": replace(
        DRIVERS["oak"], color_topic="oak/rgb/image_raw", camera=pinhole(640, 400, 500.0)
    ),
    "realsense D405": replace(
        DRIVERS["realsense"],
        color_topic="camera/camera/color/image_rect_raw",
        camera=pinhole(848, 480, 630.0, (-0.05, 0.06, 0, 0, -0.02)),
    ),
}


def overlap(found, true):
    """The intersection over union of a true mask with the found region that covers most of it."""
    region = found == np.bincount(found[true & (found > 0)]).argmax()
    return (region & true).sum() / (region | true).sum()


@pytest.mark.parametrize("version", sorted({*PRESETS, *DRIVERS}))
def test_a_preset_finds_the_table_and_the_box_in_its_drivers_stream(start, version):
    driver, name = DRIVERS[version], version.split()[0]
    frame = Simulator(driver.camera).render(SCENE)
    bench = start(camera=name, pipeline="gmm", cloud_colors="photo")
    fields, offsets = driver.fields(frame), {driver.color_topic: driver.color_offset}

    def answer(topic):
        return bench.answer(fields, topic, offsets=offsets)

    table = frame.equations[SCENE.plane_id("table", TOP)]
    records = answer("planes/records")
    assert records.header.frame_id == PRESETS[name]["frame"] == driver.frame_id
    assert any(
        plane.normal @ table.normal > np.cos(np.radians(0.5))
        and abs(plane.offset - table.offset) < 0.01
        for plane in read_planes(records)
    )
    (box,) = frame.boxes.values()
    centers = [found.center for found in read_objects(answer("objects/records"))]
    assert min(np.linalg.norm(centers - box.center, axis=1)) < 0.03
    true_box = (frame.objects > 0) & (frame.depth > 0)
    assert overlap(decode_depth(answer("objects/labels")), true_box) > 0.8
    # Colour that was swapped or misplaced would not be red all over the box.
    cloud = read_cloud(answer("objects/cloud"))
    on_box = cloud["label"] == np.bincount(cloud["label"]).argmax()
    _, green, red, _ = cloud["rgb"][on_box].copy().view(np.uint8).reshape(-1, 4).T
    assert (red > 2.0 * green).mean() > 0.9
    assert "[ERROR]" not in bench.log
