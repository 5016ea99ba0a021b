import struct
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.stream_messages import cloud_points
from rgbd_segmentation.recordings.calibration import write_camera
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.recordings.inputs import open_recording
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.recordings.recording import Parts
from rgbd_segmentation.streams.parameters import TfParameters
from test.recordings.bag_writer import FORMATS, writing
from test.recordings.samples import CAMERA, ROS_YAML, numbered_frame, numbers_in, whole

PARTS = ("depth", "color", "stamp")
DEPTH, COLOR = "/camera/depth/image_raw", "/camera/rgb/image_raw"
INFO = "/camera/depth/camera_info"
LEVEL = (-0.5, 0.5, -0.5, 0.5)  # an optical frame in a body frame
# At 1 m, a colour camera 0.1 m to the left sees everything 6 pixels to the right.
ONE_METRE = np.full(CAMERA.shape, 1000, np.uint16)
COLUMNS = np.broadcast_to(np.arange(64, dtype=np.uint8)[:, None], (*CAMERA.shape, 3)).copy()


def write(path, kind="mcap", depths=(DEPTH,), colors=(COLOR,), info=INFO, without_color=()):
    path.mkdir(exist_ok=True)
    with writing(path / "my café", kind) as bag:
        for number, frame in enumerate(map(numbered_frame, range(4))):
            for topic in depths:
                bag.image(topic, frame.stamp, frame.depth)
            if info:
                bag.info(info, frame.stamp + 0.001, CAMERA)
            for topic in colors if number not in without_color else ():
                bag.image(topic, frame.stamp + 0.005, frame.color, delay=0.03)
    return bag.path


def numbers(path, **options):
    return [numbers_in(frame) for frame in open_recording(path, InputOptions(**options))]


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(("depth", "color"), [("", ""), ("/compressedDepth", "/compressed")])
def test_every_format_and_transport_gives_the_frames(tmp_path, kind, depth, color):
    path = write(tmp_path, kind, [DEPTH + depth], [COLOR + color])

    assert open_recording(path).camera == CAMERA
    assert numbers(path) == [whole(number, PARTS) for number in range(4)]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_bags_file_is_enough_whatever_its_name(tmp_path, kind):
    write(tmp_path, kind)
    (file,) = (file for file in tmp_path.rglob("*.*") if file.suffix != ".yaml")

    assert len(numbers(file.rename(tmp_path / f"A #1 100%25{file.suffix.upper()}"))) == 4


def test_missing_colour_shifts_nothing(tmp_path, caplog):
    path = write(tmp_path, without_color=[2])

    assert numbers(path)[2:] == [whole(2, ("depth", "stamp")), whole(3, PARTS)]
    frames = open_recording(path, InputOptions(needs_color=True))
    assert [frame.name for frame in frames] == ["000000", "000001", "000003"]
    assert "1 of 4 frames were skipped" in caplog.text


def test_colour_that_was_not_asked_for_is_left_out_without_a_note(tmp_path, caplog):
    frames = open_recording(write(tmp_path)).frames(Parts(color_stride=3))

    assert [numbers_in(frame).get("color") for frame in frames] == [0, None, None, 3]
    assert not caplog.text


def test_other_transports_infrared_and_the_nodes_outputs_are_no_choice(tmp_path):
    depths = [
        DEPTH,
        f"{DEPTH}/compressedDepth",
        "/camera/ir/image",
        "/rgbd_segmentation/planes/labels",
    ]
    colors = [COLOR, f"{COLOR}/compressed", "/rgbd_segmentation/overlay"]

    assert numbers(write(tmp_path, "mcap", depths, colors))[3] == whole(3, PARTS)


@pytest.mark.parametrize(
    ("depth", "color", "other"),
    [
        (
            "/depth_camera/depth/image_raw",
            "/depth_camera/image_raw",
            "/depth_camera/depth/colorized",
        ),
        ("/depth/image_raw", "/rgb_to_depth/image_raw", "/depth/image_raw/compressed"),
    ],
)
def test_depth_in_a_name_does_not_hide_the_colour(tmp_path, depth, color, other):
    assert numbers(write(tmp_path, "mcap", [depth], [color, other]))[0] == whole(0, PARTS)


def test_a_real_choice_is_listed(tmp_path):
    path = write(tmp_path, depths=[DEPTH, "/rear/depth/image"], colors=[COLOR, "/rear/rgb"])

    with pytest.raises(ValueError, match=f"--depth-topic: {DEPTH}, /rear/depth/image$"):
        numbers(path)
    with pytest.raises(ValueError, match=f"--color-topic: {COLOR}, /rear/rgb$"):
        numbers(path, depth_topic=DEPTH)
    with pytest.raises(ValueError, match="has no images on /front; its image topics are: /camera"):
        numbers(path, depth_topic="/front")
    assert numbers(path, depth_topic="rear/depth/image", color_topic="/rear/rgb")[0] == whole(
        0, PARTS
    )


def test_registered_depth_may_use_the_colour_camera_info(tmp_path):
    assert open_recording(write(tmp_path, info="/camera/rgb/camera_info")).camera == CAMERA


def test_a_bag_without_camera_info_needs_intrinsics(tmp_path):
    path = write(tmp_path, info=None)
    write_camera(tmp_path, CAMERA)

    with pytest.raises(ValueError, match=f"has no CameraInfo for {DEPTH}; give --camera"):
        numbers(path)
    assert numbers(path, camera_file=tmp_path / "camera.json")[2] == whole(2, PARTS)


@pytest.mark.parametrize(("topic", "fx"), [("/depth/image_raw", 61), ("/depth/image_rect", 63)])
def test_a_calibration_file_is_read_as_the_node_reads_camera_info(tmp_path, topic, fx):
    (tmp_path / "depth.yaml").write_text(ROS_YAML)
    path = write(tmp_path, depths=[topic], info=None)

    frames = open_recording(path, InputOptions(tmp_path / "depth.yaml"))

    assert {frame.camera for frame in frames} == {frames.camera}
    assert (frames.camera.fx, bool(frames.camera.distortion)) == (fx, "raw" in topic)


def test_stated_distortion_holds_whatever_the_topic_is_called(tmp_path):
    options = InputOptions(camera_values={"distortion": (0.1, 0, 0, 0)})

    frame, *_ = open_recording(write(tmp_path, depths=["/camera/depth/image_rect"]), options)

    assert frame.camera.distortion == (0.1, 0, 0, 0)


def test_colour_that_never_pairs_is_refused_with_its_offset(tmp_path):
    with writing(tmp_path / "bag") as bag:
        bag.info(INFO, 1, CAMERA)
        bag.image(DEPTH, 1, ONE_METRE)
        bag.image(COLOR, 1.25, COLUMNS)

    with pytest.raises(ValueError, match=r"gmm needs colour.* 50 ms .*nearest is 0\.250 s off"):
        numbers(bag.path, needs_color=True)


def test_flags_win_over_camera_info(tmp_path):
    options = InputOptions(camera_values={"fx": 70, "depth_scale": 0.002})

    frame = list(open_recording(write(tmp_path), options))[-1]

    assert frame.camera == replace(CAMERA, fx=70, depth_scale=0.002)
    assert frame.color is not None


@pytest.mark.parametrize("kind", ["ros1", "mcap"])
def test_colour_is_registered_through_tf_even_if_that_was_recorded_late(tmp_path, kind):
    with writing(tmp_path / "bag", kind) as bag:
        for name, pixels in (("depth", ONE_METRE), ("color", COLUMNS)):
            bag.image(f"/{name}/image", 1, pixels, name)
            bag.info(f"/{name}/camera_info", 1, CAMERA, name)
        link = bag.new(
            "geometry_msgs/TransformStamped", bag.header(0, "color"), "depth", bag.shift(0.1)
        )
        bag.add("/tf_static", 9, bag.new("tf2_msgs/TFMessage", [link]))

    (frame,) = open_recording(bag.path)

    assert frame.color[20, 30, 0] == 36


def test_up_comes_from_the_gravity_frame(tmp_path, caplog):
    with writing(tmp_path / "bag") as bag:
        bag.link(1, "base", "camera", (0, 0, 0), LEVEL)
        bag.info(INFO, 1, CAMERA)
        bag.image(DEPTH, 1.1, ONE_METRE)

    (known,), (unknown,) = (
        open_recording(bag.path, InputOptions(tf=TfParameters(gravity_frame=name)))
        for name in ("base", "map")
    )

    np.testing.assert_allclose(known.up, (0, -1, 0), atol=1e-9)
    assert unknown.up is None
    assert "gravity_frame is unused" in caplog.text


def test_the_robots_footprint_gives_up_and_height_and_late_odometry_gives_the_pose(tmp_path):
    with writing(tmp_path / "bag") as bag:
        bag.info(INFO, 1, CAMERA)
        for step in range(10):
            bag.link(1 + step / 10, "base_footprint", "camera", (0, 0, 0.4), LEVEL)
            bag.link(1 + step / 10, "odom", "base_footprint", (step, 0, 0), delay=0.3)
        bag.image(DEPTH, 1.45, ONE_METRE)

    (plain,) = open_recording(bag.path)
    (posed,) = open_recording(bag.path, InputOptions(tf=TfParameters(world_frame="odom")))

    np.testing.assert_allclose(plain.up, (0, -1, 0), atol=1e-9)
    assert (plain.camera_height, plain.pose) == (pytest.approx(0.4), None)
    np.testing.assert_allclose(posed.pose[:3, 3], (4.5, 0, 0.4), atol=1e-6)


@pytest.mark.parametrize("kind", FORMATS)
def test_organised_clouds_serve_where_there_is_no_depth_image(tmp_path, kind):
    points = cloud_points(CAMERA, ONE_METRE / 1000, COLUMNS)
    with writing(tmp_path / "bag", kind) as bag:
        bag.cloud("/lidar/points", 1, points.reshape(1, -1))
        bag.cloud("/camera/points", 1, points)

    (frame,) = open_recording(bag.path, InputOptions(needs_color=True))

    np.testing.assert_allclose(frame.camera.matrix, CAMERA.matrix, atol=1e-4)
    assert (frame.depth[0, 0], frame.color[20, 30, 0]) == (1, 30)
    with pytest.raises(ValueError, match="/lidar/points: the cloud is unorganised"):
        numbers(bag.path, depth_topic="/lidar/points")


def test_a_simulators_cloud_with_x_forward_is_located_by_its_own_frame(tmp_path):
    points = cloud_points(CAMERA, ONE_METRE / 1000)
    points["x"], points["y"], points["z"] = points["z"].copy(), -points["x"], -points["y"]
    with writing(tmp_path / "bag") as bag:
        bag.link(1, "base_footprint", "camera", (0, 0, 0.4))
        bag.cloud("/points", 1, points)
        bag.image("/rgb", 1, COLUMNS)

    (frame,) = open_recording(bag.path)

    np.testing.assert_allclose(frame.up, (0, -1, 0), atol=1e-9)
    assert frame.color[20, 30, 0] == 30


def test_gmm_runs_without_colour_but_not_with_unusable_colour(tmp_path):
    assert len(numbers(write(tmp_path / "plain", colors=()), needs_color=True)) == 4
    with writing(tmp_path / "bag") as bag:
        bag.info(INFO, 1, CAMERA)
        bag.image(DEPTH, 1, ONE_METRE)
        values = bag.header(1, "camera"), "h264", np.zeros(9, np.uint8)
        bag.add(f"{COLOR}/compressed", 1, bag.new("sensor_msgs/CompressedImage", *values))

    with pytest.raises(ValueError, match=r"compressed colour .* --no-color"):
        numbers(bag.path, needs_color=True)
    assert len(numbers(bag.path, with_color=False)) == 1


@pytest.mark.parametrize(
    ("option", "trailer"),
    [("Depth Units", b""), ("Depth_Units", struct.pack("<f", 0.00025))],
    ids=["old", "new"],
)
def test_the_realsense_sdk_gives_the_depth_unit_and_the_extrinsics(tmp_path, option, trailer):
    shifted = replace(CAMERA, cx=CAMERA.cx + 2)
    streams = {"0/Depth_0": (4 * ONE_METRE, CAMERA, 0), "1/Color_0": (COLUMNS, shifted, 0.1)}
    with writing(tmp_path / "bag", "ros1") as bag:
        unit = bag.new("std_msgs/Float32", 0.00025)
        bag.add(f"/device_0/sensor_0/option/{option}/value", 0.1, unit)
        for name, (pixels, camera, x) in streams.items():
            bag.info(f"/device_0/sensor_{name}/info/camera_info", 0.1, camera, "")
            bag.add(f"/device_0/sensor_{name}/tf/0", 0.1, bag.shift(x))
            bag.image(f"/device_0/sensor_{name}/image/data", 1, pixels, "0", trailer=trailer)

    (frame,) = open_recording(bag.path)

    assert (frame.camera.depth_scale, frame.color[20, 30, 0]) == (0.00025, 38)


def test_the_realsense_sdks_ros_2_bags_give_the_depth_unit_as_text(tmp_path):
    stream = "/device_0/sensor_0/Depth_0/image"
    with writing(tmp_path / "bag", "sqlite3") as bag:
        unit = bag.new("std_msgs/String", "0.000100")
        bag.add("/device_0/sensor_0/option/Depth_Units/value", 0, unit)
        bag.info(f"{stream}/camera_info", 1, CAMERA, "Depth")
        bag.image(f"{stream}/data/compressedDepth", 1, ONE_METRE, "Depth")

    assert open_recording(bag.path).camera == replace(CAMERA, depth_scale=0.0001)


def test_a_real_realsense_bag_gives_the_frames_beside_it(data):
    pytest.importorskip("rosbags")
    (path,) = data.glob("realsense_bag/*.bag")

    for read, expected in zip(open_recording(path), FrameFolder(path.parent), strict=True):
        np.testing.assert_array_equal(read.depth, expected.depth)
        np.testing.assert_allclose(read.camera.matrix, expected.camera.matrix, atol=1e-3)


@pytest.mark.parametrize("shift", [0, 0.1])
def test_the_realsense_sdks_db3_has_zstd_payloads_and_text(tmp_path, shift):
    streams = {"0/Depth_0": (ONE_METRE, 0), "1/Color_0": (COLUMNS, shift)}
    with writing(tmp_path / "bag", "sqlite3", "MESSAGE") as bag:
        for name, (pixels, x) in streams.items():
            texts = {
                "camera_info": "width=64;height=48;fx=60;ppx=31.5;fy=60;ppy=23.5;"
                "model=Brown Conrady;coeffs=0.000000,0.000000,0.000000,0.000000,0.000000",
                "tf/ref_0": f"rotation=1,0,0,0,1,0,0,0,1;translation={x},0,0",
            }
            for topic, text in texts.items():
                bag.add(f"/device_0/sensor_{name}/{topic}", 0, bag.new("std_msgs/String", text))
            bag.image(f"/device_0/sensor_{name}/image/data", 1, pixels, name[2:-2])
    (file,) = bag.path.glob("*.db3")

    (frame,) = open_recording(file.rename(tmp_path / "20260101_120000.db3"))

    assert (frame.camera, frame.color[20, 30, 0]) == (CAMERA, 30 + 60 * shift)


def test_eight_bit_depth_is_refused_by_name(tmp_path):
    with writing(tmp_path / "bag") as bag:
        bag.image(DEPTH, 1, np.ones(CAMERA.shape, np.uint8))

    with pytest.raises(ValueError, match=f"{DEPTH}: depth encoding is 'mono8'"):
        numbers(bag.path)
