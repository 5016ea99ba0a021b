"""The executables as processes, with the launch file's parameters and remappings."""

import gc
import os
import signal

import cv2
import numpy as np
import PIL.Image
import pytest

from benchmarks.node_demo import write_animation
from benchmarks.node_rig import running
from rgbd_segmentation.camera import Camera
from rgbd_segmentation.recordings.folder import write_frame_folder
from rgbd_segmentation.recordings.recording import RecordedFrame
from rgbd_segmentation.records import read_planes
from rgbd_segmentation.ros.launching import plan
from rgbd_segmentation.streams.images import decode_color, decode_depth
from test.ros.live.bench import CAMERA
from test.streams.bridge import call_bridge


def demo_camera(bench, **arguments):
    _, camera = plan({"camera": "openni2", "namespace": bench.namespace, "demo": "1"} | arguments)
    return running(camera)


def test_the_demo_streams_and_ctrl_c_ends_it_cleanly(start, tmp_path):
    bench = start(own_process=True)
    overlays, clouds = bench.listen("overlay"), bench.listen("planes/cloud_0")
    with demo_camera(bench) as camera:
        bench.wait(lambda: len(overlays) > 5 and clouds)
        bench.child.send_signal(signal.SIGINT)
        bench.wait(lambda: bench.child.send_signal(signal.SIGINT) or bench.child.poll() is not None)
    assert (bench.child.returncode, camera.returncode) == (0, 0)
    assert "Traceback" not in bench.log
    assert bench.log.index("Compiling") < bench.log.index("Ready") < bench.log.index("Segmenting")
    assert clouds[-1].width > 10000
    write_animation(overlays[:5], tmp_path / "demo.gif")
    with PIL.Image.open(tmp_path / "demo.gif") as animation:
        assert animation.n_frames == 5


def test_the_demo_has_the_tf_for_rviz_and_for_a_scan(start, broadcaster):  # noqa: ARG001
    bench = start()
    scans = bench.listen("scan")
    with demo_camera(bench):
        bench.wait(lambda: len(scans) > 2)
    ahead = scans[-1].ranges[len(scans[-1].ranges) // 2]
    assert scans[-1].header.frame_id == "base_footprint"
    assert 0.2 < ahead < 3


def test_the_node_leaves_the_settings_of_its_process_alone(start):
    before, frozen = cv2.getNumThreads(), gc.get_freeze_count()
    cv2.setNumThreads(3)
    try:
        start().answer()
        assert cv2.getNumThreads() == 3
        assert gc.get_freeze_count() <= frozen
    finally:
        cv2.setNumThreads(before)


def test_ctrl_c_while_compiling_ends_cleanly(start, tmp_path, monkeypatch):
    monkeypatch.setitem(os.environ, "NUMBA_CACHE_DIR", str(tmp_path))
    bench = start(own_process=True)
    bench.complaint("Compiling")
    bench.child.send_signal(signal.SIGINT)
    assert bench.child.wait(60) == 0
    assert "Traceback" not in bench.log


def test_a_bad_value_at_the_start_is_fatal_with_its_reason(start):
    bench = start(own_process=True, parameters={"max_depth": -1})
    assert bench.child.wait(120) == 2
    assert "max_depth is -1; it must be a number from" in bench.log
    assert "Traceback" not in bench.log


def test_a_folder_is_replayed_in_metres_whatever_its_unit(start, tmp_path):
    camera = Camera(64, 48, 60.0, 60.0, 31.5, 23.5, depth_scale=0.0002)
    frame = RecordedFrame("0", camera, np.full(camera.shape, 7500, np.uint16))
    write_frame_folder(tmp_path / "frames", [frame])
    bench = start()
    records = bench.listen("planes/records")
    with demo_camera(bench, demo_folder=str(tmp_path / "frames")):
        bench.wait(lambda: len(records) > 2)
    assert [plane.offset for plane in read_planes(records[-1])] == [pytest.approx(1.5)]


def test_cv_bridge_reads_the_images_we_publish(start):
    bench = start(pipeline="gmm")
    labels, overlay, mask = (
        bench.answer(topic=topic) for topic in ("planes/labels", "overlay", "objects/mask")
    )
    names = "height", "width", "encoding", "is_bigendian", "step"
    read = call_bridge(
        [
            ("read", {name: getattr(m, name) for name in names} | {"data": bytes(m.data)}, encoding)
            for m, encoding in ((labels, "passthrough"), (overlay, "bgr8"), (mask, "mono8"))
        ]
    )
    assert np.array_equal(read[0], decode_depth(labels))
    assert np.array_equal(read[1], decode_color(overlay)[..., ::-1])
    assert np.shape(read[2]) == CAMERA.shape
    assert np.unique(read[2]).tolist() == [0, 255]
