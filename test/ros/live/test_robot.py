"""The node on a robot: its base, a world frame, its own arm, and other kinds of camera."""

import numpy as np
import pytest
from std_srvs.srv import Trigger

from benchmarks.stream_messages import cloud, cloud_points, image, info, transform
from rgbd_segmentation.records import read_cloud, read_objects, read_planes
from rgbd_segmentation.rotations import pose_matrix
from rgbd_segmentation.streams.images import decode_depth
from rgbd_segmentation.streams.pairing import stamp_seconds
from test.ros.live.bench import CAMERA, FRAME, LATCHED, frame_fields

LEVEL = (-0.5, 0.5, -0.5, 0.5)  # an optical frame that looks along its parent's x
HEIGHT, WALL = 0.5, 3.0
ROOM = (HEIGHT / np.maximum(CAMERA.rays[..., 1], HEIGHT / WALL)).astype(np.float32)


def depth_only(metres=ROOM):
    return {
        "depth/camera_info": info(CAMERA, frame_id="optical"),
        "depth/image": image(metres, "32FC1", frame_id="optical"),
    }


def test_base_footprint_gives_the_ground_and_the_scan_with_no_setting(start, broadcaster):
    bench = start()
    bench.listen("scan")
    bench.complaint("No ~/scan", "base_footprint", sending=depth_only())
    broadcaster(bench, "/tf_static")(
        transform("base_footprint", "optical", (0.2, 0, HEIGHT), LEVEL)
    )
    scan = bench.answer(depth_only(), "scan")
    assert scan.header.frame_id == "base_footprint"
    bearings = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
    assert bearings[-1] == pytest.approx(scan.angle_max)
    ahead = (scan.ranges * np.cos(bearings))[abs(bearings) < 0.4]
    assert ahead == pytest.approx(WALL + 0.2, abs=0.03)
    assert np.isnan(np.array(scan.ranges)[abs(bearings) > 0.6]).all()
    assert read_cloud(bench.answer(depth_only(), "ground"))["y"] == pytest.approx(HEIGHT, abs=0.03)
    bench.wait(lambda: bench.peer.count_subscribers("/tf") == 0)


def test_what_is_wrong_with_the_floor_is_reported_while_the_ground_is_wanted(start, broadcaster):
    bench = start(gravity_frame="base_footprint")
    broadcaster(bench, "/tf_static")(transform("base_footprint", "optical", (0, 0, HEIGHT)))
    bench.answer(depth_only())
    assert "x forward" not in bench.log
    bench.listen("obstacles")
    status = bench.complaint("x forward", "optical frame", sending=depth_only())
    assert status.level > status.OK


def test_a_late_pose_is_waited_for_and_interpolated(start, broadcaster):
    bench = start(world_frame="odom")
    records, ground = bench.listen("planes/records"), bench.listen("ground")
    bench.complaint("Nothing is published in world_frame", sending=depth_only())
    bench.wait(lambda: ground, depth_only())
    assert not records
    move, began = broadcaster(bench, "/tf"), bench.stamp

    def drive():
        """At 1 m/s, with a transform for every third frame, which comes five frames late."""
        if round((bench.stamp - began) * 30) % 3 == 0:
            stamp = bench.stamp - 5.5 / 30
            move(transform("odom", "optical", (stamp - began, 0, HEIGHT), LEVEL, stamp))
        return len(records) > 10

    bench.wait(drive, depth_only())
    errors = []
    for message in records[:]:
        assert message.header.frame_id == "odom"
        (wall,) = (plane for plane in read_planes(message) if plane.normal[0] < -0.99)
        errors.append(wall.offset - (WALL + stamp_seconds(message) - began))
    assert np.median(np.abs(errors)) < 0.002
    assert ground[-1].header.frame_id == "optical"


def test_no_id_is_used_again_after_any_change(start):
    bench, used = start(), set()

    def rewind():
        bench.stamp -= 100

    for change in (
        lambda: None,
        lambda: bench.call(Trigger, "reset"),
        rewind,
        lambda: bench.set(max_depth=9),
    ):
        change()
        message = bench.answer(depth_only(), "planes/records")
        ids = {plane.id for plane in read_planes(message)}
        assert len(ids) == 2
        assert not ids & used
        used |= ids


def test_a_latched_mask_hides_the_robot_and_one_of_another_size_is_refused(start):
    bench, mask = start(), np.zeros(CAMERA.shape, np.uint8)
    mask[:, :100] = 1
    bench.send({"ignore": image(mask, "mono8")}, qos=LATCHED)
    labels = bench.answer(depth_only(), until=lambda m: not decode_depth(m)[:, :100].any())
    assert decode_depth(labels)[:, 110:].mean() > 0.9
    bench.send({"ignore": image(mask[::2, ::2], "mono8")})
    bench.complaint("the ignore mask is 160x120, but depth is 320x240", sending=depth_only())


@pytest.mark.parametrize("axes", [np.eye(3), pose_matrix((0, 0, 0), LEVEL)[:3, :3]])
def test_an_organised_cloud_is_answered_in_its_own_axes(start, axes):
    bench, points = start(), cloud_points(CAMERA, ROOM, FRAME.color)
    moved = np.dstack([points[name] for name in "xyz"]) @ axes.T
    points["x"], points["y"], points["z"] = np.moveaxis(moved, -1, 0)
    fields = {"points": cloud(points, frame_id="sensor")}
    records = bench.answer(fields, "planes/records")
    assert records.header.frame_id == "sensor"
    wall = max(read_planes(records), key=lambda plane: plane.offset)
    assert (*wall.normal, wall.offset) == pytest.approx((*-axes[:, 2], WALL), abs=0.01)
    background = read_cloud(bench.answer(fields, "background"))
    assert background["xyz"[axes[:, 2].argmax()]].max() == pytest.approx(WALL, abs=0.01)
    assert bench.answer(fields, "planes/camera_info").k[0] == pytest.approx(CAMERA.fx, rel=0.01)


def test_gmm_finds_objects_with_a_camera_that_has_no_colour(start):
    bench, fields = start(pipeline="gmm"), frame_fields()
    del fields["color/image"]
    assert bench.answer(fields, "objects/records", until=read_objects)
    bench.wait(lambda: "going on from depth alone" in bench.log, fields)
    bench.wait(lambda: bench.statuses[-1].level == bench.statuses[-1].OK, fields)


def test_planar_subscribes_to_colour_only_to_draw_with_it(start):
    bench = start()
    bench.answer()
    assert bench.publishers["color/image"].get_subscription_count() == 0
    bench.answer(topic="overlay")
    assert bench.publishers["color/image"].get_subscription_count() == 1
