"""Each example runs as its own process, against a real node."""

import os
import signal
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import PointCloud2

from benchmarks import stream_messages as messages
from rgbd_segmentation.records import read_cloud
from rgbd_segmentation.ros.outputs.publishers import topics
from rgbd_segmentation.rotations import pose_matrix, quaternion
from rgbd_segmentation.simulation.paths import look_at
from rgbd_segmentation.simulation.scenes import SCENES, TABLE_HEIGHT
from rgbd_segmentation.simulation.simulator import Simulator
from test.ros.live.bench import CAMERA, FRAME, fill, frame_fields

EXAMPLES = Path(__file__).parents[3] / "examples"
DEBIAN_PACKAGES = Path("/usr/lib/python3/dist-packages")
(TRUE_BOX,) = FRAME.boxes.values()
# The fields of moveit_msgs/CollisionObject that the example uses, for where MoveIt is missing.
COLLISION_OBJECT = """
std_msgs/Header header
geometry_msgs/Pose pose
string id
shape_msgs/SolidPrimitive[] primitives
geometry_msgs/Pose[] primitive_poses
byte ADD=0
byte REMOVE=1
byte operation
"""


@contextmanager
def example(name, bench, *arguments, first_path=()):
    depth = bench.process.remappings["depth/image"]
    command = [sys.executable, EXAMPLES / name, *arguments, "--ros-args"]
    command += ["-r", f"__ns:={bench.namespace}", "-r", f"depth/image:={depth}"]
    path = os.pathsep.join(map(str, [*first_path, *sys.path]))
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": path}) as child:
        try:
            yield child
            child.send_signal(signal.SIGINT)
            assert child.wait(30) == 0
        finally:
            child.kill()


def subscribe(bench, message_type, topic):
    received = []
    bench.peer.create_subscription(message_type, topic, received.append, 100)
    return received


def matrix_of(pose):
    p, q = pose.position, pose.orientation
    return pose_matrix((p.x, p.y, p.z), (q.x, q.y, q.z, q.w))


def test_the_grasp_comes_down_across_the_narrow_side(start):
    bench = start(pipeline="gmm")
    grasps = subscribe(bench, PoseStamped, "grasp")
    with example("top_down_grasp.py", bench):
        grasp = matrix_of(bench.wait(lambda: grasps, frame_fields())[0].pose)
    np.testing.assert_allclose(grasp[:3, 3], TRUE_BOX.center + 0.04 * FRAME.up, atol=0.012)
    assert grasp[:3, 2] @ FRAME.up < -0.99
    assert abs(grasp[:3, 1] @ TRUE_BOX.rotation[:, 1]) > 0.99


def test_the_map_gathers_the_walls_of_two_views(start):
    bench = start()
    maps = subscribe(bench, PointCloud2, "room_map")
    poses = bench.peer.create_publisher(PoseStamped, "camera_pose", 10)

    def has_wall(frame, axis, at):
        pose = PoseStamped()
        fill(pose.header, messages.header(bench.stamp))
        p, q = pose.pose.position, pose.pose.orientation
        p.x, p.y, p.z = frame.pose[:3, 3].tolist()
        q.x, q.y, q.z, q.w = quaternion(frame.pose[:3, :3]).tolist()
        poses.publish(pose)
        rows = read_cloud(maps[-1]) if maps else None
        return maps and (abs(rows[axis][rows["label"] == 1] - at) < 0.06).sum() > 200

    with example("room_map.py", bench):
        for axis, at, target in (("y", 1.3, (0, 1.3, 0)), ("x", -3.2, (-3.2, -1, 0))):
            frame = Simulator(CAMERA).render(SCENES["box"], look_at((-0.9, -1.6, 1.3), target))
            bench.stamp += 1
            bench.send(frame_fields(frame))
            bench.wait(lambda view=(frame, axis, at): has_wall(*view), frame_fields(frame))

    rows = read_cloud(maps[-1])
    floor, walls = rows[rows["label"] == 0], rows[rows["label"] == 1]
    assert len(floor) > 1000
    assert abs(floor["z"]).max() < 0.06
    assert (abs(walls["y"] - 1.3) < 0.06).sum() > 200
    assert np.abs([walls["y"] - 1.3, walls["x"] + 3.2, walls["x"] - 1.8]).min(axis=0).max() < 0.16


@pytest.fixture
def cv_bridge_path(tmp_path):
    """Where to find cv_bridge: with ROS, or else Debian's, with the NumPy that it was built for."""
    if find_spec("cv_bridge"):
        return []
    opencv = DEBIAN_PACKAGES / f"cv2{sysconfig.get_config_var('EXT_SUFFIX')}"
    if not (opencv.exists() and (DEBIAN_PACKAGES / "cv_bridge").exists()):
        pytest.skip("there is no cv_bridge for this Python")
    for name in ("cv_bridge", "numpy", opencv.name):
        (tmp_path / name).symlink_to(DEBIAN_PACKAGES / name)
    return [tmp_path]


def test_contact_graspnet_gets_metres_and_only_objects(start, tmp_path, cv_bridge_path):
    bench, file = start(pipeline="gmm"), tmp_path / "scene.npz"
    with example("contact_graspnet_input.py", bench, file, first_path=cv_bridge_path) as child:
        bench.wait(lambda: child.poll() is not None, frame_fields())
    with np.load(file) as saved:
        np.testing.assert_allclose(saved["depth"], FRAME.depth / 1000, atol=1e-6)
        np.testing.assert_allclose(saved["K"], CAMERA.matrix)
        found, true = saved["segmap"] > 0, FRAME.objects > 0
    assert (found & true).sum() > 0.8 * (found | true).sum()


def test_moveit_gets_a_thin_table_and_loses_a_removed_box(start, provide_messages):
    pytest.importorskip("shape_msgs")
    provide_messages("moveit_msgs", {"CollisionObject": COLLISION_OBJECT})
    from moveit_msgs.msg import CollisionObject

    bench = start(pipeline="gmm")
    received = subscribe(bench, CollisionObject, "collision_object")

    def sent(prefix, operation=CollisionObject.ADD):
        return [m for m in received if m.id.startswith(prefix) and m.operation == operation]

    with example("moveit_scene.py", bench):
        bench.wait(lambda: len(sent("table")) > 1 and sent("object"), frame_fields())
        table = min(sent("table"), key=lambda m: m.pose.position.z)
        box = min(
            sent("object"), key=lambda m: np.linalg.norm(matrix_of(m.pose)[:3, 3] - TRUE_BOX.center)
        )
        cleared = frame_fields(Simulator(CAMERA).render(SCENES["empty_table"]))
        bench.wait(lambda: sent(box.id, CollisionObject.REMOVE), cleared)

    np.testing.assert_allclose(box.primitives[0].dimensions, TRUE_BOX.size, atol=0.015)
    np.testing.assert_allclose(table.primitives[0].dimensions, (1.3, 0.8, 0.02), atol=0.06)
    assert (FRAME.pose @ matrix_of(table.pose))[2, 3] == pytest.approx(
        TABLE_HEIGHT - 0.01, abs=0.005
    )


def test_the_nav2_and_octomap_settings_are_valid_and_name_our_clouds(ros):
    def parameters(file, name, namespace):
        node = ros.create_node(
            name,
            namespace=namespace,
            cli_args=["--ros-args", "--params-file", str(EXAMPLES / file)],
            automatically_declare_parameters_from_overrides=True,
        )
        values = {key: value.value for key, value in node.get_parameters_by_prefix("").items()}
        node.destroy_node()
        return values

    costmap = parameters("nav2.yaml", "local_costmap", "local_costmap")
    for source in costmap["depth_layer.observation_sources"].split():
        topic = costmap[f"depth_layer.{source}.topic"].removeprefix("/rgbd_segmentation/")
        assert topics(plane_slots=0)[topic][0] is PointCloud2
        assert costmap[f"depth_layer.{source}.marking"] == (topic == "obstacles")
    assert parameters("octomap.yaml", "octomap_server", "")["filter_ground_plane"] is False
