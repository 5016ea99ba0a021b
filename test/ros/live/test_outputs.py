import re
import time
from itertools import pairwise

import numpy as np
import pytest
import yaml
from std_msgs.msg import Header
from visualization_msgs.msg import Marker

from rgbd_segmentation import Segmenter
from rgbd_segmentation.records import read_cloud, read_objects, read_outlines, read_planes
from rgbd_segmentation.ros.outputs.answer import Answer
from rgbd_segmentation.ros.outputs.publishers import Outputs, shows_picture, topics
from rgbd_segmentation.ros.parameters import Settings
from rgbd_segmentation.ros.share import config_path
from rgbd_segmentation.rotations import pose_matrix, rotation_matrix
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import Simulator
from rgbd_segmentation.streams.locating import Location
from test.ros.live.bench import CAMERA, FRAME

SLOTS = 3
POSE = pose_matrix((1, -2, 3), (0.1, 0.5, -0.3, 0.8))
VISION_MESSAGES = {
    "BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
    "ObjectHypothesis": "string class_id\nfloat64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\n"
    "geometry_msgs/PoseWithCovariance pose",
    "Detection3D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\n"
    "BoundingBox3D bbox\nstring id",
    "Detection3DArray": "std_msgs/Header header\nDetection3D[] detections",
}


@pytest.fixture(scope="module")
def result():
    frame = Simulator(CAMERA).render(SCENES["room"])
    return Segmenter(CAMERA, pipeline="gmm").process(frame.depth, frame.color)


@pytest.fixture
def node(ros):
    node = ros.create_node("outputs")
    yield node
    node.destroy_node()


@pytest.fixture
def exchange(ros, node):
    """`exchange(result, *topics)` publishes a result, and returns what a subscriber gets."""

    def run(result, *chosen, pose=None, **parameters):
        outputs, table, received = Outputs(node, SLOTS), topics(SLOTS), {}
        header = Header(frame_id="optical")
        header.stamp.sec = 7
        settings = Settings().updated(parameters | {"world_frame": "" if pose is None else "map"})
        answer = Answer(
            result, header, settings, None, Location(pose=pose, mount=POSE, base="base")
        )
        for topic in chosen or table:
            keep = lambda message, topic=topic: received.update({topic: message})  # noqa: E731
            node.create_subscription(table[topic][0], f"~/{topic}", keep, 1)
        deadline = time.monotonic() + 60
        while len(received) < len(chosen or table) and time.monotonic() < deadline:
            outputs.publish(outputs.wanted() - received.keys(), answer)
            for _ in table:
                ros.spin_once(node, timeout_sec=0.001)
        for topic in chosen or table:
            for part in getattr(received[topic], "markers", [received[topic]]):
                assert part.header == Header(stamp=header.stamp, frame_id=frame_of(topic, pose))
        for subscription in list(node.subscriptions):
            node.destroy_subscription(subscription)
        return received

    return run


def frame_of(topic, pose):
    is_placed = re.search("cloud|records|outlines|detections|markers", topic) and pose is not None
    return "base" if topic == "scan" else "map" if is_placed else "optical"


def moved(points):
    return points @ POSE[:3, :3].T + POSE[:3, 3]


def corners_of(marker):
    return np.array([(p.x, p.y, p.z) for p in marker.points])


def pixels(message, dtype):
    return np.frombuffer(message.data, dtype).reshape(message.height, message.width, -1).squeeze()


def xyz(rows):
    return np.column_stack([rows[axis] for axis in "xyz"])


def test_images_and_clouds_hold_the_result(exchange, result):
    got = exchange(result)
    for topic, encoding, image in (
        ("planes/labels", "16UC1", result.plane_labels),
        ("objects/labels", "16UC1", result.object_labels),
        ("objects/mask", "mono8", (result.object_labels > 0) * np.uint8(255)),
        ("overlay", "rgb8", result.overlay()),
    ):
        assert (got[topic].encoding, got[topic].step) == (encoding, image[0].nbytes)
        np.testing.assert_array_equal(pixels(got[topic], image.dtype), image)
    assert got["planes/camera_info"].width == got["objects/camera_info"].width == CAMERA.width
    for topic, regions in (("planes/cloud", result.planes), ("objects/cloud", result.objects)):
        assert read_cloud(got[topic]).tobytes() == result.cloud(regions).tobytes()
    np.testing.assert_array_equal(xyz(read_cloud(got["ground"])), result.ground)
    np.testing.assert_array_equal(xyz(read_cloud(got["obstacles"])), result.obstacles)
    np.testing.assert_array_equal(xyz(read_cloud(got["background"])), result.background)


def test_a_slots_cloud_is_the_same_with_and_without_the_cloud_of_all_planes(exchange, result):
    for slot, plane in enumerate(result.planes[:SLOTS]):
        topic = f"planes/cloud_{slot}"
        for others in ([], ["planes/cloud"]):
            cloud = read_cloud(exchange(result, topic, *others)[topic])
            assert cloud.tobytes() == result.cloud([plane]).tobytes()


def test_records_read_back_as_the_results_values(exchange, result):
    got = exchange(result)
    planes, objects = read_planes(got["planes/records"]), read_objects(got["objects/records"])
    for record, region in zip([*planes, *objects], [*result.planes, *result.objects], strict=True):
        for name in vars(record).keys() - {"slot", "kind", "shape"}:
            np.testing.assert_allclose(getattr(record, name), getattr(region, name), atol=1e-5)
    assert [found.shape for found in objects] == [found.shape for found in result.objects]
    assert [plane.kind for plane in planes] == [plane.kind for plane in result.planes]
    assert [plane.slot for plane in planes[: SLOTS + 1]] == [*range(SLOTS), None]
    for plane in planes[:SLOTS]:
        labels = read_cloud(got[f"planes/cloud_{plane.slot}"])["label"]
        np.testing.assert_array_equal(labels, [plane.id] * plane.pixel_count)
    outlines = read_outlines(got["planes/outlines"])
    for plane in result.planes:
        for ring, expected in zip(outlines[plane.id], (plane.outline, *plane.holes), strict=True):
            np.testing.assert_allclose(ring, expected, atol=1e-5)
    with pytest.raises(ValueError, match="x y z rgb label; it must be from ~/planes/records"):
        read_planes(got["planes/cloud"])


def test_markers_replace_the_old_ones_in_each_ids_colour(exchange, result):
    first, *markers = exchange(result, "markers")["markers"].markers
    assert first.action == Marker.DELETEALL
    drawn = {(marker.ns, marker.id): marker for marker in markers}
    assert len(drawn) == len(markers)
    for namespaces, regions in (
        (("outlines", "normals", "plane_ids"), result.planes),
        (("boxes", "object_ids"), result.objects),
    ):
        for region in regions:
            *shapes, text = (drawn[namespace, region.id] for namespace in namespaces)
            assert text.text.partition(":")[0] == str(region.id)
            for color in (shape.color for shape in shapes):
                assert tuple(round(255 * c) for c in (color.r, color.g, color.b)) == region.color
    box = result.objects[0]
    corners = corners_of(drawn["boxes", box.id])
    corners = ((corners - box.center) @ box.rotation / box.size).round(3).tolist()
    edges = {frozenset(map(tuple, pair)) for pair in pairwise(corners)}
    assert len(edges) == 12
    assert all(np.abs(np.subtract(*edge)).sum() == 1 for edge in edges)


def test_detections_are_the_boxes(provide_messages, exchange, result):
    provide_messages("vision_msgs", VISION_MESSAGES)
    detections = exchange(result, "objects/detections")["objects/detections"].detections
    for detection, found in zip(detections, result.objects, strict=True):
        p, q, size = (
            detection.bbox.center.position,
            detection.bbox.center.orientation,
            detection.bbox.size,
        )
        (guess,) = detection.results
        assert (detection.id, guess.hypothesis.class_id) == (str(found.id), found.shape)
        assert guess.hypothesis.score == found.confidence
        assert (guess.pose.covariance[0] < 0.01**2) == found.is_complete
        np.testing.assert_allclose(
            [(p.x, p.y, p.z), (size.x, size.y, size.z)], [found.center, found.size]
        )
        np.testing.assert_allclose(rotation_matrix((q.x, q.y, q.z, q.w)), found.rotation, atol=1e-6)


def test_an_empty_result_is_published_on_every_topic(exchange):
    got = exchange(Segmenter(CAMERA).process(np.zeros_like(FRAME.depth)))
    assert read_planes(got["planes/records"]) == read_objects(got["objects/records"]) == []
    assert read_outlines(got["planes/outlines"]) == {}
    for topic in ("planes/cloud", "planes/cloud_0", "objects/cloud", "ground", "obstacles"):
        assert len(read_cloud(got[topic])) == 0
    assert [marker.action for marker in got["markers"].markers] == [Marker.DELETEALL]


def test_nothing_is_computed_for_topics_without_subscribers(node, exchange):
    result = Segmenter(CAMERA).process(FRAME.depth)
    untouched = set(vars(result))
    assert not Outputs(node, SLOTS).wanted()
    exchange(result, "planes/labels")
    assert set(vars(result)) == untouched


def test_only_the_overlay_and_photo_clouds_show_the_picture():
    clouds = {"planes/cloud", "planes/cloud_0", "objects/cloud"}
    for colors, expected in (("id", {"overlay"}), ("photo", {"overlay", *clouds})):
        settings = Settings().updated({"cloud_colors": colors})
        assert {topic for topic in topics(1) if shows_picture({topic}, settings)} == expected


def test_a_world_frame_moves_all_but_the_clouds_that_rays_are_traced_to(exchange, result):
    optical, world = exchange(result), exchange(result, pose=POSE)
    for topic in ("ground", "obstacles", "background"):
        assert world[topic].data == optical[topic].data
    for topic in ("planes/cloud", "planes/cloud_0", "objects/cloud", "planes/outlines"):
        before, after = read_cloud(optical[topic]), read_cloud(world[topic])
        np.testing.assert_allclose(xyz(after), moved(xyz(before)), atol=1e-5)
        np.testing.assert_array_equal(after["label"], before["label"])
    planes, objects = read_planes(world["planes/records"]), read_objects(world["objects/records"])
    for record, region in zip([*planes, *objects], [*result.planes, *result.objects], strict=True):
        np.testing.assert_allclose(record.center, moved(region.center), atol=1e-5)
        np.testing.assert_allclose(record.rotation, POSE[:3, :3] @ region.rotation, atol=1e-5)
    for record, plane in zip(planes, result.planes, strict=True):
        np.testing.assert_allclose(record.centroid, moved(plane.centroid), atol=1e-5)
        assert abs(moved(plane.outline) @ record.normal + record.offset).max() < 1e-4
    for before, after in zip(optical["markers"].markers, world["markers"].markers, strict=True):
        assert after.scale == before.scale
        if before.points:
            np.testing.assert_allclose(corners_of(after), moved(corners_of(before)))
        elif before.ns:
            p, q = before.pose.position, after.pose.position
            np.testing.assert_allclose((q.x, q.y, q.z), moved(np.array([p.x, p.y, p.z])))


@pytest.mark.parametrize("pose", [None, POSE])
def test_the_workspace_is_drawn_where_it_was_given(exchange, result, pose):
    got = exchange(result, "markers", pose=pose, workspace=(-1, -2, 0, 1, 3, 0.5))
    (corners,) = (corners_of(m) for m in got["markers"].markers if m.ns == "workspace")
    assert [*corners.min(axis=0), *corners.max(axis=0)] == [-1, -2, 0, 1, 3, 0.5]


def test_records_keep_the_layout_of_the_first_release_and_its_bags_still_open(exchange, result):
    got = exchange(result, "planes/records", "objects/records")
    planes, objects = got["planes/records"], got["objects/records"]
    planes.fields, objects.fields = planes.fields[:23], objects.fields[:13]
    assert (planes.fields[-1].name, planes.fields[-1].offset) == ("slot", 88)
    assert (objects.fields[-1].name, objects.fields[-1].offset) == ("support_id", 48)
    assert [plane.id for plane in read_planes(planes)] == [plane.id for plane in result.planes]
    old = read_objects(objects)[0]
    assert (old.shape, old.is_complete, old.plane_ids) == ("other", False, ())


def test_the_rviz_config_shows_our_topics():
    file = config_path("rgbd_segmentation.rviz")
    for display in yaml.safe_load(file.read_text())["Visualization Manager"]["Displays"]:
        message_type, _ = topics(0)[display["Topic"]["Value"].removeprefix("/rgbd_segmentation/")]
        assert display["Class"] == f"rviz_default_plugins/{message_type.__name__}"
