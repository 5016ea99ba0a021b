"""Each example runs as its own process, against a real node."""

import os
import signal
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import PointCloud2
from shapely import Polygon
from visualization_msgs.msg import MarkerArray

from benchmarks.stream_messages import transform
from rgbd_segmentation.records import read_cloud, read_outlines
from rgbd_segmentation.ros.outputs.publishers import topics
from rgbd_segmentation.rotations import pose_matrix, quaternion
from rgbd_segmentation.simulation.paths import look_at
from rgbd_segmentation.simulation.scenes import BOX, SCENES, SLATE, on_table
from rgbd_segmentation.simulation.simulator import Simulator
from rgbd_segmentation.simulation.solids import Solid
from rgbd_segmentation.streams.pairing import stamp_seconds
from test.ros.conftest import lacking
from test.ros.live.bench import CAMERA, FRAME, frame_fields

EXAMPLES = Path(__file__).parents[3] / "examples"
DEBIAN_PACKAGES = Path("/usr/lib/python3/dist-packages")
(TRUE_BOX,) = FRAME.boxes.values()
# The fields of moveit_msgs that the example uses, for where MoveIt is missing.
MOVEIT_MESSAGES = {
    "CollisionObject": """
std_msgs/Header header
geometry_msgs/Pose pose
string id
shape_msgs/SolidPrimitive[] primitives
geometry_msgs/Pose[] primitive_poses
byte ADD=0
byte REMOVE=1
byte operation
""",
    "PlanningSceneWorld": "CollisionObject[] collision_objects",
    "RobotState": "bool is_diff",
    "PlanningScene": "RobotState robot_state\nPlanningSceneWorld world\nbool is_diff",
}


@contextmanager
def example(name, bench, *arguments, first_path=(), **parameters):
    """Run a script, and check that Ctrl-C ends it cleanly."""
    depth = bench.process.remappings["depth/image"]
    command = [sys.executable, EXAMPLES / name, *arguments, "--ros-args"]
    command += ["-r", f"__ns:={bench.namespace}", "-r", f"depth/image:={depth}"]
    for parameter, value in parameters.items():
        command += ["-p", f"{parameter}:={value}"]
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


def render(scene, pose=None):
    return Simulator(CAMERA).render(scene, pose)


def show(bench, frame, condition):
    """Send a frame again and again, with its pose in `world`, until the condition holds."""
    bench.stamp += 1
    place = frame.pose[:3, 3], quaternion(frame.pose[:3, :3])

    def locate_and_check():
        bench.broadcast(transform("world", "optical", *place, bench.stamp + 1 / 30), "/tf")
        return condition()

    return bench.wait(locate_and_check, frame_fields(frame))


def show_for(bench, frame, received, count):
    """Show a frame until `count` messages have been made from it, and return the last."""
    since = bench.stamp + 1
    show(bench, frame, lambda: sum(stamp_seconds(m) > since for m in received[:]) >= count)
    return received[-1]


def test_the_grasp_comes_down_across_the_narrow_side(start):
    bench = start(pipeline="gmm")
    grasps = subscribe(bench, PoseStamped, "grasp")
    with example("top_down_grasp.py", bench):
        grasp = matrix_of(bench.wait(lambda: grasps, frame_fields())[0].pose)
    np.testing.assert_allclose(grasp[:3, 3], TRUE_BOX.center + 0.04 * FRAME.up, atol=0.012)
    assert grasp[:3, 2] @ FRAME.up < -0.99
    assert abs(grasp[:3, 1] @ TRUE_BOX.rotation[:, 1]) > 0.99


def test_the_grasp_passes_over_fingers_and_what_is_outside_the_workspace(start):
    scene = SCENES["empty_table"].adding(
        Solid("finger", BOX, on_table(0.1, -0.1, 0.2), (0.04, 0.04, 0.1), SLATE, yaw=30),
        Solid("outside", BOX, on_table(-0.1, -0.1), (0.1, 0.08, 0.1), (200, 60, 60), yaw=40),
        Solid("inside", BOX, on_table(0.35, 0.1), (0.12, 0.08, 0.1), (60, 60, 200), yaw=30),
    )
    bench = start(pipeline="gmm", world_frame="world")
    grasps = subscribe(bench, PoseStamped, "grasp")
    with example("top_down_grasp.py", bench, workspace=[0.0, -0.4, 0.7, 0.42, 0.2, 1.2]):
        show_for(bench, render(scene), grasps, 5)
    for grasp in grasps:
        assert grasp.header.frame_id == "world"
        np.testing.assert_allclose(
            matrix_of(grasp.pose)[:3, 3], on_table(0.35, 0.1, 0.07), atol=0.01
        )
        assert matrix_of(grasp.pose)[2, 2] < -0.99


def test_the_map_keeps_one_growing_outline_for_each_plane(start):
    bench = start(world_frame="world")
    maps = subscribe(bench, PointCloud2, "room_map")
    markers = subscribe(bench, MarkerArray, "room_map/markers")
    room, eye = SCENES["step"].without("step"), (-0.7, -1.2, 1.2)
    walls = {"north": ("y", 1.3), "west": ("x", -3.2), "floor": ("z", 0.0)}
    history = []

    def outlines_on(axis, at):
        outlines = (rings[0] for rings in read_outlines(maps[-1]).values())
        index = "xyz".index(axis)
        return [np.delete(o, index, axis=1) for o in outlines if abs(o[:, index] - at).max() < 0.04]

    with example("room_map.py", bench):
        for yaw in np.radians([90, 120, 150, 180]):
            target = np.add(eye, (np.cos(yaw), np.sin(yaw), -0.3))
            show_for(bench, render(room, look_at(eye, target)), maps, 3)
            history.append({name: outlines_on(*where) for name, where in walls.items()})

    assert maps[-1].header.frame_id == "world"
    assert [len(outlines) for outlines in history[-1].values()] == [1, 1, 1]
    assert len(read_outlines(maps[-1])) == 3
    floors = [Polygon(seen["floor"][0]) for seen in history]
    assert all(floor.exterior.is_ccw for floor in floors)
    assert floors[-1].buffer(0.06).contains(floors[0])
    assert floors[-1].area > 2 * floors[0].area
    assert sorted(marker.ns for marker in markers[-1].markers) == ["", "floor", "wall", "wall"]


def test_the_map_refuses_planes_that_move_with_the_camera(start):
    bench = start()
    maps = subscribe(bench, PointCloud2, "room_map")
    with example("room_map.py", bench):
        bench.wait(lambda: "set the node's world_frame" in bench.log, frame_fields())
    assert not maps


def test_octomap_gets_the_obstacles_and_rays_through_the_ground(start):
    bench, frame = start(), render(SCENES["obstacles"])
    clouds = subscribe(bench, PointCloud2, "cloud_in")
    assert bench.set(camera_height=float(frame.pose[2, 3])).successful
    with example("octomap_input.py", bench):
        cloud = bench.wait(lambda: len(clouds) > 2 and clouds[-1], frame_fields(frame))
    points = np.column_stack([read_cloud(cloud)[axis] for axis in "xyz"])
    heights, is_far = (points @ frame.pose[2, :3]) + frame.pose[2, 3], points[:, 2] > 10
    assert cloud.header.frame_id == "optical"
    assert min(is_far.sum(), (~is_far).sum()) > 1000
    assert heights[is_far].max() < 0 < np.median(heights[~is_far])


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


class PlanningWorld:
    """The collision objects that MoveIt would hold, given the diffs that it has been sent."""

    def __init__(self, bench):
        from moveit_msgs.msg import PlanningScene

        self.diffs = subscribe(bench, PlanningScene, "planning_scene")

    def objects(self):
        held = {}
        for diff in self.diffs[:]:
            assert diff.is_diff
            assert diff.robot_state.is_diff
            for change in diff.world.collision_objects:
                assert change.header.frame_id == "world"
                if change.operation == change.REMOVE:
                    del held[change.id]
                else:
                    held[change.id] = change
        return held

    def after(self, bench, frame, diffs=3):
        count = len(self.diffs)
        show(bench, frame, lambda: len(self.diffs) >= count + diffs)
        return self.objects()


def is_inside(points, collision_object):
    pose, (primitive,) = matrix_of(collision_object.pose), collision_object.primitives
    local, sizes = np.abs((points - pose[:3, 3]) @ pose[:3, :3]), np.array(primitive.dimensions)
    if primitive.type == primitive.CYLINDER:
        height, radius = sizes[primitive.CYLINDER_HEIGHT], sizes[primitive.CYLINDER_RADIUS]
        return (np.hypot(*local.T[:2]) <= radius) & (local[:, 2] <= height / 2)
    if primitive.type == primitive.SPHERE:
        return np.linalg.norm(local, axis=1) <= sizes[primitive.SPHERE_RADIUS]
    return (local <= sizes / 2).all(axis=1)


@pytest.fixture
def moveit(start, provide_messages):
    if not find_spec("shape_msgs"):
        lacking("the MoveIt example needs shape_msgs")
    provide_messages("moveit_msgs", MOVEIT_MESSAGES)
    bench = start(pipeline="gmm", world_frame="world")
    world = PlanningWorld(bench)
    with example("moveit_scene.py", bench):
        yield bench, world


def test_moveit_and_the_background_hold_all_that_is_solid(moveit):
    bench, world = moveit
    background = bench.listen("background")
    carton = Solid("carton", BOX, on_table(0, 0.05), (0.6, 0.4, 0.3), (196, 150, 100), yaw=15)
    for scene in (SCENES["empty_table"].adding(carton), SCENES["curved"], SCENES["bin"]):
        frame = render(scene)
        objects = world.after(bench, frame)
        rays = np.dstack([CAMERA.rays, np.ones(CAMERA.shape)])
        is_near = (frame.depth > 0) & (frame.true_depth < 1.5)
        inner = np.s_[3:-3, 3:-3]  # A sliver along the image's edge gives no point.
        solid = (rays * frame.true_depth[..., None])[inner][is_near[inner]][::23]

        in_world = solid @ frame.pose[:3, :3].T + frame.pose[:3, 3]
        holders = sum(is_inside(in_world, each) for each in objects.values())
        voxels = np.column_stack([read_cloud(background[-1])[axis] for axis in "xyz"])
        left = np.float32(solid[holders == 0].reshape(-1, 3))
        gaps = [match.distance for match in cv2.BFMatcher().match(left, voxels)]
        assert max(gaps) < 0.04  # less than a gripper could pass through


def test_moveit_keeps_what_is_out_of_view_and_loses_the_target_and_what_is_gone(moveit):
    bench, world = moveit
    (name,) = show(bench, FRAME, world.objects)
    (box,) = world.objects().values()
    np.testing.assert_allclose(box.primitives[0].dimensions, TRUE_BOX.size + 0.02, atol=0.01)
    np.testing.assert_allclose(matrix_of(box.pose)[:3, 3], on_table(0, 0, 0.07), atol=0.01)
    client = bench.peer.create_client(SetParameters, "moveit_scene/set_parameters")
    bench.wait(client.service_is_ready)

    for target, expected in ((int(name.removeprefix("object_")), set()), (0, {name})):
        parameters = [Parameter("target", value=target).to_parameter_msg()]
        bench.wait(client.call_async(SetParameters.Request(parameters=parameters)).done)
        assert world.after(bench, FRAME).keys() == expected

    turned_away = render(SCENES["box"], look_at(FRAME.pose[:3, 3], (-3, -1, 1)))
    assert name in world.after(bench, turned_away)
    show(bench, render(SCENES["empty_table"]), lambda: not world.objects())


def test_the_consumers_settings_are_valid_and_name_our_clouds(ros):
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
    sensors = yaml.safe_load((EXAMPLES / "moveit_sensors.yaml").read_text())
    (source,) = sensors["sensors"]
    assert sensors[source]["point_cloud_topic"] == "/rgbd_segmentation/background"


def test_the_imports_that_earlier_examples_showed_still_work():
    from rgbd_segmentation.records import RegionRecord, read_objects, read_planes
    from rgbd_segmentation.ros.outputs.arrays import cloud_message

    assert all(map(callable, (RegionRecord, read_objects, read_planes, cloud_message)))
