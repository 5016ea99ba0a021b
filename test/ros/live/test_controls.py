"""Parameters, services, QoS, TF and what the node says about them."""

import sys
import time

import pytest
from rcl_interfaces.srv import DescribeParameters, GetParameters
from rclpy.qos import ReliabilityPolicy, qos_profile_sensor_data
from std_srvs.srv import SetBool, Trigger

from benchmarks.stream_messages import image, info, transform
from rgbd_segmentation.records import read_planes
from rgbd_segmentation.rotations import quaternion
from rgbd_segmentation.segmenter import Segmenter
from rgbd_segmentation.streams.images import decode_depth
from test.ros.live.bench import CAMERA, FRAME, frame_fields

OVERRIDE = "qos_overrides.{namespace}/camera/depth/image_raw.subscription.reliability"


def test_a_change_takes_effect_whole_or_not_at_all(start, monkeypatch):
    bench = start()
    assert decode_depth(bench.answer())[FRAME.depth > 1500].any()
    refusal = bench.set(max_depth=1.5, pipeline="plains")
    assert not refusal.successful
    assert refusal.reason == "pipeline is 'plains'; it must be one of planar, gmm"
    assert "below max_depth" in bench.set(min_depth=11).reason
    monkeypatch.setitem(sys.modules, "maxflow", None)
    monkeypatch.delitem(sys.modules, "rgbd_segmentation.graphcut.reference", raising=False)
    assert "PyMaxflow" in bench.set(solver="pymaxflow").reason
    (kept,) = bench.call(GetParameters, "get_parameters", names=["max_depth"]).values
    assert kept.double_value == 10
    assert bench.set(max_depth=1.5, min_depth=1, plane_slots=10).successful
    labels = decode_depth(bench.answer())
    assert labels.any()
    assert not labels[FRAME.depth > 1500].any()
    assert bench.answer(topic="planes/cloud_9").width == 0
    assert bench.set(pipeline="gmm", min_depth=0.1, max_depth=10).successful
    assert decode_depth(bench.answer(topic="objects/labels")).any()


def test_parameters_describe_themselves(start):
    names = ["max_rate", "pipeline"]
    rate, pipeline = (
        start().call(DescribeParameters, "describe_parameters", names=names).descriptors
    )
    assert "frames to segment in a second" in rate.description
    assert rate.floating_point_range[0].to_value == 1000
    assert pipeline.additional_constraints == "one of planar, gmm"


def test_a_mistyped_name_is_reported(start):
    bench = start(parameters={"max_dept": 3.0, "qos_overrides./dept.subscription.depth": 1})
    bench.complaint("qos_overrides./dept.subscription.depth is not a parameter")
    bench.complaint("max_dept is not a parameter", "did you mean max_depth?")
    assert bench.answer()


def test_two_cameras_run_side_by_side(start):
    near, both = start(max_depth=1.5), start()
    assert not decode_depth(near.answer())[FRAME.depth > 1500].any()
    assert decode_depth(both.answer())[FRAME.depth > 1500].any()


def test_max_rate_holds_frames_back(start):
    bench = start(max_rate=2)
    bench.answer()
    labels, started = bench.listen("planes/labels"), time.monotonic()
    bench.wait(lambda: len(labels) >= 5, frame_fields())
    assert int(bench.figures()["Frames published"]) <= 2 * (time.monotonic() - started) + 3
    assert int(bench.figures()["Frames received"]) > 10


def test_nothing_is_segmented_while_paused_or_unwanted_and_reset_resets(start, monkeypatch):
    bench, resets = start(), []
    bench.complaint("Idle until an output has a subscriber", sending=frame_fields())
    assert "Segmenting" not in bench.log
    assert bench.call(SetBool, "pause", data=True).success
    labels = bench.listen("planes/labels")
    bench.complaint("Paused", sending=frame_fields())
    assert not labels
    assert bench.call(SetBool, "pause", data=False).success
    bench.answer()
    monkeypatch.setattr(Segmenter, "reset", lambda _, **options: resets.append(options))
    assert bench.call(Trigger, "reset").success
    bench.answer()
    assert resets == [{"continue_ids": True}]


def test_missing_depth_is_explained_with_the_topics_that_exist(start):
    bench = start(use_sim_time=True)
    others = {"other/depth/image_raw": image(FRAME.depth, "16UC1")}
    words = "camera/depth/image_raw", "nobody publishes", "depth_topic", "other/depth/image_raw"
    status = bench.complaint(*words, sending=others)
    assert status.level == status.ERROR
    assert bench.log.count("nobody publishes") == 1


def test_a_topic_of_the_wrong_type_is_explained(start):
    bench = start(own_process=True, depth_topic="camera_info")
    bench.complaint("it carries sensor_msgs/msg/CameraInfo", sending={"camera_info": info(CAMERA)})


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, ReliabilityPolicy.RELIABLE),
        ({"reliability": "best_effort"}, ReliabilityPolicy.BEST_EFFORT),
        (
            {OVERRIDE: "best_effort"},
            ReliabilityPolicy.BEST_EFFORT,
        ),
    ],
)
def test_reliability_matches_the_publisher_unless_overridden(start, parameters, expected):
    bench = start(parameters=parameters)
    bench.answer()
    topic = f"{bench.namespace}/camera/depth/image_raw"
    (subscription,) = bench.wait(lambda: bench.peer.get_subscriptions_info_by_topic(topic))
    assert subscription.qos_profile.reliability == expected
    assert "is not a parameter" not in bench.log


def test_a_mistyped_override_is_explained(start):
    bench = start(parameters={OVERRIDE: "best_efort"})
    bench.complaint("subscribing failed", "best_efort", sending=frame_fields())


def test_an_override_that_cannot_match_is_explained(start):
    bench = start(reliability="reliable")
    bench.complaint("set reliability to auto", sending=frame_fields(), qos=qos_profile_sensor_data)
    assert bench.set(reliability="auto").successful
    assert bench.answer()


def test_up_comes_from_tf_only_while_gravity_frame_is_set(start, broadcaster):
    bench = start()
    mount = quaternion(FRAME.pose[:3, :3])
    broadcaster(bench, "/tf_static")(transform("base", "optical", rotation=mount))
    move = broadcaster(bench, "/tf")
    bench.answer()
    assert bench.peer.count_subscribers("/tf") == 0
    assert bench.set(gravity_frame="odom").successful
    bench.complaint("TF does not connect 'optical' to 'odom'", sending=frame_fields())

    def table_kind(rotation):
        move(transform("odom", "base", rotation=rotation, stamp=bench.stamp))
        planes = read_planes(bench.answer(topic="planes/records"))
        return max(planes, key=lambda p: (p.normal @ FRAME.up > 0.99, -p.offset)).kind

    bench.wait(lambda: table_kind((1, 0, 0, 1)) in ("wall", "other"))
    bench.wait(lambda: table_kind((0, 0, 0, 1)) == "support")
    assert bench.set(gravity_frame="").successful
    bench.wait(lambda: bench.peer.count_subscribers("/tf") == 0)


def test_base_footprint_tells_a_low_camera_its_floor(start, broadcaster):
    bench = start(gravity_frame="base_footprint")
    looking_down = transform("base_footprint", "optical", (0, 0, 0.4), (1, 0, 0, 0))
    broadcaster(bench, "/tf_static")(looking_down)
    patch = image(FRAME.depth * 0 + 400, "16UC1", frame_id="optical")
    fields = frame_fields() | {"depth/image": patch}
    assert bench.answer(fields, "planes/records", until=lambda m: read_planes(m)[0].kind == "floor")


def test_colour_is_registered_through_tf(start, broadcaster):
    bench = start(pipeline="gmm", color_topic="rgb/image")
    broadcaster(bench, "/tf_static")(transform("rgb", "optical", (0.001, 0, 0)))
    fields = frame_fields() | {
        "color/image": image(FRAME.color, "rgb8", frame_id="rgb"),
        "color/camera_info": info(CAMERA, frame_id="rgb"),
    }
    assert decode_depth(bench.answer(fields, "objects/labels")).any()
