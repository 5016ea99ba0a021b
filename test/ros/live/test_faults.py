"""The stream goes on through what drivers, bags and subscribers do to it."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data

from benchmarks.stream_messages import compressed, compressed_depth, image, info
from rgbd_segmentation.records import read_planes
from rgbd_segmentation.segmenter import Segmenter
from rgbd_segmentation.streams.images import decode_depth
from rgbd_segmentation.streams.pairing import stamp_seconds
from test.ros.live.bench import CAMERA, FRAME, frame_fields

STALLING = """
import signal, sys, rclpy, sensor_msgs.msg
rclpy.init()
node = rclpy.create_node("stalling")
stall = lambda _: signal.raise_signal(signal.SIGSTOP)
node.create_subscription(sensor_msgs.msg.Image, sys.argv[1], stall, 1)
rclpy.spin(node)
"""


def changed(name, **changes):
    fields = frame_fields()
    return fields | {name: SimpleNamespace(**vars(fields[name]) | changes)}


def depth_only(depth, camera=CAMERA):
    return {"depth/camera_info": info(camera), "depth/image": image(depth, "16UC1")}


def has_planes(labels):
    return decode_depth(labels).any()


def test_malformed_frames_get_their_reason_and_the_next_is_answered(start):
    bench = start()
    bench.listen("overlay")
    faults = {
        "has 100 bytes": changed("depth/image", data=bytes(100)),
        "step is 320": changed("depth/image", step=320),
        "depth encoding is 'sonar'": changed("depth/image", encoding="sonar"),
        "size is 5000x240": changed("depth/image", width=5000),
        "uncalibrated": changed("depth/camera_info", k=np.zeros(9), p=np.zeros(12)),
        "colour encoding is 'oil'": changed("color/image", encoding="oil"),
    }
    for reason, fields in faults.items():
        assert has_planes(bench.answer())
        bench.complaint(reason, sending=fields)
        assert bench.log.count(reason) == 1
    assert has_planes(bench.answer())


def test_compressed_streams_survive_corruption_and_refuse_jpeg_depth(start):
    bench = start(compressed=True, pipeline="gmm")
    bench.listen("planes/labels")
    jpeg = cv2.imencode(".jpg", FRAME.color[..., ::-1].copy())[1]
    fields = frame_fields() | {"color/image": compressed(jpeg, "jpeg", frame_id="optical")}
    for codec, reason in ("png", "image is corrupt"), ("rvl", "RVL depth is corrupt"):
        depth = compressed_depth(FRAME.depth, codec, frame_id="optical")
        broken = compressed(depth.data[:200] + b"\xff" * 99 + depth.data[299:], depth.format)
        bench.complaint(reason, sending=fields | {"depth/image": broken})
        assert has_planes(bench.answer(fields | {"depth/image": depth}))
    bench.complaint("depth is JPEG", sending=fields | {"depth/image": compressed(jpeg, "jpeg")})


def test_a_bag_with_only_compressed_depth_needs_no_setting(start):
    fields = {
        "depth/camera_info": info(CAMERA),
        "camera/depth/image_raw/compressedDepth": compressed_depth(FRAME.depth, "png"),
    }
    assert has_planes(start().answer(fields))


def test_an_empty_frame_gives_an_empty_result_and_a_hint(start):
    bench, fields = start(), depth_only(np.zeros(CAMERA.shape, np.uint16))
    assert not has_planes(bench.answer(fields))
    assert read_planes(bench.answer(fields, "planes/records")) == []
    bench.complaint("about 0.03 m", "depth_scale", sending=depth_only(FRAME.depth * 0 + 30))


def test_the_size_may_change(start):
    bench = start()
    for width, height in (320, 240), (1, 1), (161, 97), (4096, 3072), (320, 240):
        camera = replace(CAMERA, width=width, height=height, fx=width, fy=width)
        fields = depth_only(np.full(camera.shape, 1000, np.uint16), camera)
        labels = decode_depth(bench.answer(fields))
        assert labels.shape == camera.shape
        assert labels.any() == (width > 1)


def test_camera_info_may_come_late_once_and_change(start):
    bench, fields = start(), frame_fields()
    calibration = fields.pop("depth/camera_info")
    bench.complaint("No calibration", "rgb/camera_info", "depth_info_topic", sending=fields)
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    bench.send({"depth/camera_info": calibration}, qos=latched)
    before = read_planes(bench.answer(fields, "planes/records"))[0]
    fields["depth/camera_info"] = info(replace(CAMERA, fy=CAMERA.fy * 2))
    bench.answer(fields, "planes/camera_info", until=lambda m: m.k[4] == CAMERA.fy * 2)
    after = read_planes(bench.answer(fields, "planes/records"))[0]
    assert before.normal @ after.normal < 0.99


def test_another_cameras_calibration_is_pointed_out(start):
    bench, fields = start(), frame_fields() | {"depth/camera_info": info(CAMERA, frame_id="rgb")}
    bench.listen("planes/labels")
    bench.complaint("in frame 'optical', but its CameraInfo is for 'rgb'", sending=fields)


def test_the_driver_may_restart_with_other_qos(start):
    bench = start()
    assert has_planes(bench.answer())
    bench.stop_driver()
    bench.complaint("No depth", "nobody publishes it")
    assert has_planes(bench.answer(qos=qos_profile_sensor_data))


def test_lost_best_effort_images_are_traced_to_the_drivers_profile(start):
    bench, fields = start(), depth_only(FRAME.depth)
    bench.answer(fields, qos=qos_profile_sensor_data)
    del fields["depth/image"]
    bench.complaint("Depth is being lost", "fastdds.xml", sending=fields)
    bench.complaint("delivers nothing", "fastdds.xml", sending=fields)


def test_a_looping_bag_resets_the_segmenter(start, monkeypatch):
    bench, resets = start(use_sim_time=True), []
    bench.answer()
    monkeypatch.setattr(Segmenter, "reset", lambda _, **options: resets.append(options))
    for loop in (1, 2):
        bench.stamp -= 100
        assert has_planes(bench.answer())
        assert len(resets) == loop


def test_planar_goes_on_when_colour_stops(start):
    bench = start()
    bench.answer(topic="overlay")
    bench.complaint("going on from depth alone", "rgb/image_raw", sending=depth_only(FRAME.depth))
    assert has_planes(bench.answer(depth_only(FRAME.depth)))


def test_planar_draws_with_colour_for_a_subscriber_that_comes_late(start):
    bench, fields = start(), frame_fields()
    fields["color/image"] = image(
        np.full_like(FRAME.color, (255, 0, 255)), "rgb8", frame_id="optical"
    )
    fields["depth/image"] = image(np.zeros_like(FRAME.depth), "16UC1", frame_id="optical")
    bench.answer(fields)
    overlay = np.frombuffer(bench.answer(fields, "overlay").data, np.uint8).reshape(-1, 3)
    assert (overlay == (255, 0, 255)).all()


def test_unregistered_colour_is_never_mixed_in_and_gmm_names_the_fix(start):
    bench, fields = start(color_topic="rgb/image"), frame_fields()
    fields["color/image"] = image(np.full_like(FRAME.color, (255, 0, 255)), "rgb8", frame_id="")
    overlay = np.frombuffer(bench.answer(fields, "overlay").data, np.uint8).reshape(-1, 3)
    assert overlay[:, 1].mean() > overlay[:, 0].mean() / 2
    assert bench.set(pipeline="gmm").successful
    bench.complaint("No colour", "supply the colour camera_info", sending=fields)
    fields["color/camera_info"] = info(CAMERA, frame_id="rgb")
    status = bench.complaint("No colour", "not registered", "color_extrinsics", sending=fields)
    assert status.level == status.ERROR


def test_the_stream_outlasts_a_frozen_subscriber(start):
    bench = start()
    command = [sys.executable, "-c", STALLING, f"{bench.namespace}/rgbd_segmentation/overlay"]
    with subprocess.Popen(command) as stalled:
        try:
            bench.wait(
                lambda: os.waitpid(stalled.pid, os.WNOHANG | os.WUNTRACED)[0], frame_fields()
            )
            overlays = bench.listen("overlay")
            bench.wait(lambda: len(overlays) > 60, frame_fields())
        finally:
            stalled.kill()
    assert "refused" not in bench.log


def test_a_flood_is_answered_from_its_newest_frame(start, monkeypatch):
    bench, process, lags = start(), Segmenter.process, []
    bench.answer()

    def slow(*arguments, **options):
        """Takes as long as three more frames take to arrive."""
        target = bench.node.worker.inbox.received + 3
        deadline = time.monotonic() + 1
        while bench.node.worker.inbox.received < target and time.monotonic() < deadline:
            time.sleep(0.002)
        return process(*arguments, **options)

    monkeypatch.setattr(Segmenter, "process", slow)
    labels = bench.listen("planes/labels")
    for _ in range(20):
        labels.clear()
        bench.wait(lambda: labels, frame_fields())
        lags.append(round((bench.stamp - stamp_seconds(labels[-1])) * 30))
    # A queue would be 40 frames behind by now.
    assert np.median(lags[-5:]) <= 8
    assert int(bench.figures()["Frames dropped"]) >= 20


def test_a_bug_is_logged_and_the_node_goes_on(start, monkeypatch):
    bench = start()
    bench.answer()
    with monkeypatch.context() as patch:
        patch.setattr(Segmenter, "process", lambda *_, **__: int("a ValueError of our own"))
        bench.complaint("this is a bug", sending=frame_fields())
    assert has_planes(bench.answer())
