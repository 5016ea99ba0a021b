import numpy as np
import pytest
from geometry_msgs.msg import Point
from rclpy.serialization import deserialize_message
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from rgbd_segmentation.ros.outputs.marker_bytes import Shape, marker_array

# Texts of every length meet every alignment.
SHAPES = [Shape(action=Marker.DELETEALL)] + [
    Shape(
        ns="n" * length,
        id=65535 - length,
        type=length,
        scale=(0.1, 0.2, length / 3),
        color=(0.25, 0.5, 0.75, 1.0),
        points=np.random.default_rng(length).normal(size=(3, length % 4)).T,
        position=(-1.0, 2.0, length / 7),
        text="t" * (length // 2),
    )
    for length in range(18)
]


def as_marker(shape, header):
    marker = Marker(header=header, ns=shape.ns, id=shape.id, type=shape.type, text=shape.text)
    marker.action = shape.action
    marker.points = [Point(x=x, y=y, z=z) for x, y, z in shape.points.tolist()]
    at, scale, color = marker.pose.position, marker.scale, marker.color
    at.x, at.y, at.z = shape.position
    scale.x, scale.y, scale.z = shape.scale
    color.r, color.g, color.b, color.a = shape.color
    return marker


@pytest.mark.parametrize("frame", ["", "map", "base", "caméra", "kinect_depth"])
def test_rclpy_reads_the_message_that_it_would_have_built(frame):
    header = Header(frame_id=frame)
    header.stamp.sec, header.stamp.nanosec = -7, 999_999_999
    read = deserialize_message(marker_array(SHAPES, header), MarkerArray)
    assert read == MarkerArray(markers=[as_marker(shape, header) for shape in SHAPES])


@pytest.mark.parametrize("release", ["ROS2_HUMBLE", "ROS2_JAZZY", "LATEST"])
def test_each_releases_definition_reads_it(release):
    typesys = pytest.importorskip("rosbags.typesys")
    read = typesys.get_typestore(typesys.Stores[release]).deserialize_cdr(
        marker_array(SHAPES, Header()), "visualization_msgs/msg/MarkerArray"
    )
    for marker, shape in zip(read.markers, SHAPES, strict=True):
        assert (marker.ns, marker.id, marker.text) == (shape.ns, shape.id, shape.text)
        assert [[p.x, p.y, p.z] for p in marker.points] == shape.points.tolist()
