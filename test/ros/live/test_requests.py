"""One answer on request, always from a frame that is newer than the request."""

import time

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from shape_msgs.msg import SolidPrimitive
from std_srvs.srv import SetBool, Trigger

from benchmarks.stream_messages import transform
from rgbd_segmentation.records import read_cloud
from rgbd_segmentation.ros.launching import NAME
from rgbd_segmentation.rotations import quaternion
from rgbd_segmentation.simulation.scenes import TABLE_HEIGHT
from rgbd_segmentation.streams.pairing import stamp_seconds
from test.ros.live.bench import FRAME, frame_fields

# As in grasping_msgs, but for the type of `grasps`, which is MoveIt's and is never filled.
GRASPING_MESSAGES = {
    "ObjectProperty": "string name\nstring value",
    "Object": "std_msgs/Header header\nstring name\nstring support_surface\n"
    "ObjectProperty[] properties\nsensor_msgs/PointCloud2 point_cluster\n"
    "shape_msgs/SolidPrimitive[] primitives\ngeometry_msgs/Pose[] primitive_poses\n"
    "shape_msgs/Mesh[] meshes\ngeometry_msgs/Pose[] mesh_poses\nshape_msgs/Plane surface",
    "GraspableObject": "Object object\ngeometry_msgs/Pose[] grasps",
    "FindGraspableObjects": "bool plan_grasps\n---\nGraspableObject[] objects\n"
    "Object[] support_surfaces\n---\nGraspableObject object",
}


def send_once(bench, stamp):
    """Return when the node has the frame."""
    inbox = bench.node.worker.inbox
    bench.stamp, count = stamp, inbox.received
    bench.send(frame_fields())
    bench.wait(lambda: inbox.received > count)


def pause_and_drain(bench):
    assert bench.call(SetBool, "pause", data=True).success
    bench.figures()


def test_a_paused_node_publishes_each_output_once_for_a_request(start):
    bench = start(max_rate=0.01, request_timeout=30)
    assert bench.call(SetBool, "pause", data=True).success
    topics = "planes/labels", "overlay", "planes/records", "background", "markers"
    outputs = [bench.listen(topic) for topic in topics]
    worker = bench.node.worker
    bench.wait(
        lambda: worker.inbox.received and worker.outputs.wanted() == set(topics), frame_fields()
    )
    for count in (1, 2):
        asked = bench.stamp
        response = bench.call(Trigger, "segment", sending=frame_fields())
        assert response.success
        bench.wait(lambda count=count: all(len(o) >= count for o in outputs), frame_fields())
        stamp = stamp_seconds(outputs[0][-1])
        assert stamp > asked
        assert float(response.message.split()[-1]) == pytest.approx(stamp)
    bench.figures()
    assert [len(received) for received in outputs] == [2] * len(topics)


def test_a_frame_that_was_on_its_way_answers_neither_a_request_nor_unpausing(start):
    bench = start(request_timeout=60)
    labels = bench.listen("planes/labels")
    bench.answer()
    pause_and_drain(bench)
    labels.clear()
    before = time.time() - 0.1
    future = bench.ask(Trigger, "segment")
    bench.wait(lambda: bench.node._requests)
    send_once(bench, before)
    send_once(bench, asked := time.time())
    assert bench.wait(future.result).success
    before = time.time() - 0.1
    assert bench.call(SetBool, "pause", data=False).success
    send_once(bench, before)
    send_once(bench, resumed := time.time())
    bench.wait(lambda: labels and stamp_seconds(labels[-1]) > resumed)
    assert [stamp_seconds(m) - 1 / 30 for m in labels] == pytest.approx([asked, resumed], abs=1e-3)


def test_a_request_without_a_frame_fails_with_the_reason(start):
    bench = start(request_timeout=0.1)
    bench.wait(lambda: bench.node.worker.ready)
    response = bench.call(Trigger, "segment")
    assert not response.success
    assert "within 0.1 s" in response.message
    assert "nobody publishes it" in response.message


def test_a_camera_that_waits_for_its_trigger_is_no_error(start):
    bench = start()
    labels = bench.listen("planes/labels")

    def trigger():
        bench.send(frame_fields())
        bench.figures()  # which takes a second or two
        return labels

    bench.wait(lambda: bench.node.worker.ready)
    bench.wait(trigger)
    bench.wait(lambda: "Waiting for the next frame" in bench.log)
    bench.wait(lambda: bench.figures() and bench.statuses[-1].level == bench.statuses[-1].OK)


def test_find_objects_gives_objects_on_their_supports_in_the_world_frame(
    provide_messages, start, broadcaster
):
    provide_messages("grasping_msgs", GRASPING_MESSAGES)
    from grasping_msgs.action import FindGraspableObjects

    bench = start(pipeline="gmm", world_frame="map", request_timeout=30)
    pose = transform("map", "optical", FRAME.pose[:3, 3], quaternion(FRAME.pose[:3, :3]))
    broadcaster(bench, "/tf_static")(pose)
    client = ActionClient(bench.peer, FindGraspableObjects, f"{NAME}/find_objects")
    bench.wait(lambda: client.server_is_ready() and bench.node.worker.ready)

    def find(sending=None, **fields):
        goal = bench.wait(client.send_goal_async(FindGraspableObjects.Goal(**fields)).result)
        return bench.wait(goal.get_result_async().result, sending)

    answer = find(frame_fields(), plan_grasps=True)
    assert answer.status == GoalStatus.STATUS_SUCCEEDED
    assert "plans no grasps" in bench.log
    (graspable,), (true_box,) = answer.result.objects, FRAME.boxes.values()
    found, at = graspable.object, graspable.object.primitive_poses[0].position
    assert (found.header.frame_id, found.primitives[0].type) == ("map", SolidPrimitive.BOX)
    center = FRAME.pose[:3, :3] @ true_box.center + FRAME.pose[:3, 3]
    assert (at.x, at.y, at.z) == pytest.approx(center, abs=0.02)
    assert sorted(found.primitives[0].dimensions) == pytest.approx(sorted(true_box.size), abs=0.03)
    assert np.median(read_cloud(found.point_cluster)["z"]) > TABLE_HEIGHT
    (table,) = (s for s in answer.result.support_surfaces if s.name == found.support_surface)
    assert table.surface.coef == pytest.approx((0, 0, 1, -TABLE_HEIGHT), abs=0.02)

    assert bench.set(request_timeout=0.1).successful
    bench.figures()
    assert find().status == GoalStatus.STATUS_ABORTED
    assert "No new frame was answered" in bench.log
