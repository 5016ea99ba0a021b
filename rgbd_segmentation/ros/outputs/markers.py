"""Outlines, normals, boxes and ids for rviz."""

import functools
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from rgbd_segmentation.result import Object, Plane, Region, Result
from rgbd_segmentation.ros.outputs.poses import point_messages

# Sizes are shares of the distance from the camera, to suit a table top and a hall alike.
_LINE_WIDTH = 0.004
_TEXT_HEIGHT = 0.024
_NORMAL_LENGTH = 0.07
_ARROW_WIDTHS = (0.005, 0.012, 0.018)  # shaft, head, and the head's length
_LEAST_NAMED_AREA = 0.2  # square metres; every box's top is a support
_WHITE = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
# One stroke through a cube's twelve edges, with three of them drawn twice.
_STROKE = (0, 1, 3, 2, 0, 4, 5, 1, 5, 7, 3, 7, 6, 2, 6, 4)
_CUBE = np.array([(corner & 1, corner >> 1 & 1, corner >> 2) for corner in _STROKE]) - 0.5


def markers_message(result: Result, header: Header) -> MarkerArray:
    """All of a frame's markers. The first deletes the old ones, even if a message was lost."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for plane in result.planes:
        markers += _plane_markers(plane, header)
    holes = [(plane, hole) for plane in result.planes for hole in plane.holes]
    for index, (plane, hole) in enumerate(holes):
        markers.append(_ring("holes", plane, header, hole))
        markers[-1].id = index
    for found in result.objects:
        markers += _object_markers(found, header)
    return MarkerArray(markers=markers)


def _plane_markers(plane: Plane, header: Header) -> list[Marker]:
    foot, distance = plane.centroid, plane.centroid[2]
    arrow = plane.normal * _NORMAL_LENGTH * distance
    shaft, head, head_length = (float(width * distance) for width in _ARROW_WIDTHS)
    is_named = plane.kind not in ("unknown", "other") and plane.area > _LEAST_NAMED_AREA
    name = f"{plane.id}:{plane.kind}" if is_named else str(plane.id)
    normal = _marker(
        "normals",
        plane,
        header,
        type=Marker.ARROW,
        scale=Vector3(x=shaft, y=head, z=head_length),
        points=point_messages(np.array([foot, foot + arrow])),
    )
    return [
        _ring("outlines", plane, header, plane.outline),
        normal,
        _text("plane_ids", plane, header, name, foot + 1.3 * arrow),
    ]


def _object_markers(found: Object, header: Header) -> list[Marker]:
    corners = (_CUBE * found.size) @ found.rotation.T + found.center
    rise = found.size[2] / 2 + _TEXT_HEIGHT * found.center[2]
    above = found.center + found.rotation[:, 2] * rise
    return [
        _line("boxes", found, header, corners),
        _text("object_ids", found, header, str(found.id), above),
    ]


def _ring(namespace: str, plane: Plane, header: Header, corners: np.ndarray) -> Marker:
    return _line(namespace, plane, header, np.concatenate([corners, corners[:1]]))


def _line(namespace: str, region: Region, header: Header, points: np.ndarray) -> Marker:
    width = Vector3(x=float(_LINE_WIDTH * points[:, 2].min()))
    corners = point_messages(points)
    return _marker(namespace, region, header, type=Marker.LINE_STRIP, scale=width, points=corners)


def _text(namespace: str, region: Region, header: Header, text: str, at: np.ndarray) -> Marker:
    pose = Pose(position=point_messages(at[None])[0])
    height = Vector3(z=float(_TEXT_HEIGHT * abs(at[2])))
    marker = _marker(namespace, region, header, pose=pose, scale=height, text=text)
    # In its id's colour, text would vanish against the region behind it.
    marker.type, marker.color = Marker.TEXT_VIEW_FACING, _WHITE
    return marker


def _marker(namespace: str, region: Region, header: Header, **fields: Any) -> Marker:
    return Marker(header=header, ns=namespace, id=region.id, color=_color(region.color), **fields)


@functools.lru_cache(maxsize=1024)
def _color(rgb: tuple[int, int, int]) -> ColorRGBA:
    return ColorRGBA(r=rgb[0] / 255, g=rgb[1] / 255, b=rgb[2] / 255, a=1.0)
