from dataclasses import replace

import numpy as np
import pytest

from benchmarks.stream_messages import image, info, transform
from rgbd_segmentation.camera import Camera
from rgbd_segmentation.streams.assembly import Assembler
from rgbd_segmentation.streams.parameters import StreamParameters

CAMERA = Camera(40, 30, 50.0, 50.0, 19.5, 14.5)
DEPTH = image(np.full(CAMERA.shape, 1000, np.uint16), "16UC1", frame_id="depth")
COLUMNS = np.indices((30, 40, 3), np.uint8)[1]
FIVE_PIXELS = (0.1, 0, 0)


def assembler(topic="", **parameters):
    made = Assembler(StreamParameters(**parameters), topic)
    made.depth_info = info(CAMERA, frame_id="depth")
    return made


def test_colour_of_depths_size_and_frame_is_taken_as_it_is():
    made = assembler(color_extrinsics=(*FIVE_PIXELS, 0, 0, 0))
    for color_info in (None, info(CAMERA)):
        made.color_info = color_info
        color = made.assemble(DEPTH, image(COLUMNS, "rgb8", frame_id="depth")).color
        assert np.array_equal(color, COLUMNS)


@pytest.mark.parametrize(("pixels", "frame_id"), [(COLUMNS, ""), (COLUMNS[::2], "depth")])
def test_other_colour_is_never_used_without_its_camera_info(pixels, frame_id):
    images = assembler().assemble(DEPTH, image(pixels, "rgb8", frame_id=frame_id))
    assert images.color is None
    assert "is not registered" in images.color_problem


def test_extrinsics_come_from_the_parameter_or_else_from_tf():
    made, color = assembler(), image(COLUMNS, "rgb8", frame_id="")
    made.color_info = info(CAMERA, frame_id="rgb")
    assert "set color_extrinsics" in made.assemble(DEPTH, color).color_problem
    assert made.asked_transforms
    made.transforms.add(transform("rgb", "depth", FIVE_PIXELS), static=True)
    assert made.assemble(DEPTH, color).color[9, 10, 0] == 15
    made.parameters = StreamParameters(color_extrinsics=(-0.1, 0, 0, 0, 0, 0))
    assert made.assemble(DEPTH, color).color[9, 10, 0] == 5


def test_colour_that_is_not_wanted_is_checked_but_not_registered():
    made, color = assembler(), image(COLUMNS, "rgb8", frame_id="rgb")
    made.color_info = info(CAMERA, frame_id="rgb")
    assert "set color_extrinsics" in made.assemble(DEPTH, color, with_color=False).color_problem
    made.transforms.add(transform("rgb", "depth", FIVE_PIXELS), static=True)
    images = made.assemble(DEPTH, color, with_color=False)
    assert (images.color, images.color_problem) == (None, "")


def test_colour_in_the_same_frame_with_another_pinhole_is_resampled():
    made = assembler()
    made.color_info = info(replace(CAMERA, cx=22.5))
    assert made.assemble(DEPTH, image(COLUMNS, "rgb8", frame_id="depth")).color[9, 10, 0] == 13


def test_two_cameras_without_frame_names_are_not_taken_for_one():
    made = assembler()
    made.color_info = info(replace(CAMERA, cx=22.5), frame_id="")
    depth = image(np.full(CAMERA.shape, 1000, np.uint16), "16UC1", frame_id="")
    images = made.assemble(depth, image(COLUMNS, "rgb8", frame_id=""))
    assert images.color is None
    assert "set color_extrinsics" in images.color_problem


@pytest.mark.parametrize(
    ("topic", "lens", "distorted"),
    [
        ("/kinect2/qhd/image_depth_rect", "auto", False),
        ("/direct/depth/image_raw", "auto", True),
        ("/depth/image_rect", "raw", True),
        ("/depth", "rectified", False),
    ],
)
def test_the_lens_follows_the_topics_name_unless_told(topic, lens, distorted):
    made = assembler(topic, lens=lens)
    made.depth_info.d = [0.1, 0, 0, 0, 0]
    assert bool(made.assemble(DEPTH, None).camera.distortion) == distorted
