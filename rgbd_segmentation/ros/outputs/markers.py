"""Outlines, normals, boxes and ids for rviz."""

import numpy as np
from std_msgs.msg import Header
from visualization_msgs.msg import Marker

from rgbd_segmentation.result import Object, Plane, Region, Result
from rgbd_segmentation.ros.outputs.marker_bytes import Shape, marker_array

# Sizes are shares of the distance from the camera, to suit a table top and a hall alike.
_LINE_WIDTH = 0.004
_TEXT_HEIGHT = 0.024
_NORMAL_LENGTH = 0.07
_NAME_DISTANCE = 1.3  # lengths of the normal
_ARROW_WIDTHS = (0.005, 0.012, 0.018)  # shaft, head, and the head's length
_LEAST_NAMED_AREA = 0.2  # square metres; every box's top is a support
_WHITE = (1.0, 1.0, 1.0, 1.0)  # In its id's colour, text would vanish against its region.
# One stroke through a cube's twelve edges, with three of them drawn twice.
_STROKE = (0, 1, 3, 2, 0, 4, 5, 1, 5, 7, 3, 7, 6, 2, 6, 4)
_CUBE = np.array([(corner & 1, corner >> 1 & 1, corner >> 2) for corner in _STROKE]) - 0.5


def markers_message(result: Result, header: Header) -> bytes:
    """A frame's MarkerArray. Its first marker deletes the old ones, even if a message was lost."""
    shapes = [Shape(action=Marker.DELETEALL)]
    for plane in result.planes:
        shapes += _plane_shapes(plane)
    holes = [_ring("holes", plane, hole) for plane in result.planes for hole in plane.holes]
    shapes += [hole._replace(id=index) for index, hole in enumerate(holes)]
    for found in result.objects:
        shapes += _object_shapes(found)
    return marker_array(shapes, header)


def _plane_shapes(plane: Plane) -> list[Shape]:
    foot = plane.centroid
    arrow = plane.normal * _NORMAL_LENGTH * foot[2]
    widths = [width * foot[2] for width in _ARROW_WIDTHS]
    ends = np.array([foot, foot + arrow])
    is_named = plane.kind not in ("unknown", "other") and plane.area > _LEAST_NAMED_AREA
    name = f"{plane.id}:{plane.kind}" if is_named else str(plane.id)
    return [
        _ring("outlines", plane, plane.outline),
        Shape("normals", plane.id, Marker.ARROW, widths, _color(plane), ends),
        _text("plane_ids", plane, name, foot + _NAME_DISTANCE * arrow),
    ]


def _object_shapes(found: Object) -> list[Shape]:
    center, rotation, size = found.center, found.rotation, found.size
    above = center + rotation[:, 2] * (size[2] / 2 + _TEXT_HEIGHT * center[2])
    return [
        _line("boxes", found, (_CUBE * size) @ rotation.T + center),
        _text("object_ids", found, str(found.id), above),
    ]


def _ring(namespace: str, plane: Plane, corners: np.ndarray) -> Shape:
    return _line(namespace, plane, np.concatenate([corners, corners[:1]]))


def _line(namespace: str, region: Region, points: np.ndarray) -> Shape:
    scale = _LINE_WIDTH * points[:, 2].min(), 0.0, 0.0
    return Shape(namespace, region.id, Marker.LINE_STRIP, scale, _color(region), points)


def _text(namespace: str, region: Region, text: str, at: np.ndarray) -> Shape:
    scale = 0.0, 0.0, _TEXT_HEIGHT * abs(at[2])
    return Shape(
        namespace, region.id, Marker.TEXT_VIEW_FACING, scale, _WHITE, text=text, position=[*at]
    )


def _color(region: Region) -> tuple[float, ...]:
    red, green, blue = region.color
    return red / 255, green / 255, blue / 255, 1.0
