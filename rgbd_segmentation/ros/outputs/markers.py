"""Outlines, normals, boxes, shapes, ids and the workspace for rviz."""

import numpy as np
from visualization_msgs.msg import Marker

from rgbd_segmentation.result import Object, Plane, Region
from rgbd_segmentation.ros.outputs.answer import Answer
from rgbd_segmentation.ros.outputs.marker_bytes import Shape, marker_array
from rgbd_segmentation.ros.outputs.view import View
from rgbd_segmentation.rotations import quaternion

Color = tuple[float, ...]  # red, green, blue and opacity

# Sizes are shares of the distance from the camera, to suit a table top and a hall alike.
_LINE_WIDTH = 0.004
_TEXT_HEIGHT = 0.024
_NORMAL_LENGTH = 0.07
_NAME_DISTANCE = 1.3  # lengths of the normal
_ARROW_WIDTHS = (0.005, 0.012, 0.018)  # shaft, head, and the head's length
_LEAST_NAMED_AREA = 0.2  # square metres; every box's top is a support
_WHITE = (1.0, 1.0, 1.0, 1.0)  # In its id's colour, text would vanish against its region.
_FAINT = 0.35  # the opacity of a box that is not complete
_SOLID_OPACITY = 0.5  # of a shape, at full confidence
_SOLIDS = {"box": Marker.CUBE, "cylinder": Marker.CYLINDER, "sphere": Marker.SPHERE}
# One stroke through a cube's twelve edges, with three of them drawn twice.
_STROKE = (0, 1, 3, 2, 0, 4, 5, 1, 5, 7, 3, 7, 6, 2, 6, 4)
_CUBE = np.array([(corner & 1, corner >> 1 & 1, corner >> 2) for corner in _STROKE]) - 0.5


def markers_message(answer: Answer) -> bytes:
    """A frame's MarkerArray. Its first marker deletes the old ones, even if a message was lost."""
    result, view = answer.result, answer.world
    shapes = [Shape(action=Marker.DELETEALL)]
    for plane in result.planes:
        shapes += _plane_shapes(plane, view)
    holes = ((plane, hole) for plane in result.planes for hole in plane.holes)
    for index, (plane, hole) in enumerate(holes):
        shapes.append(_ring("holes", index, hole, _color(plane), view))
    for found in result.objects:
        shapes += _object_shapes(found, view)
    if any(answer.settings.segmenter.workspace):
        shapes.append(_workspace(answer))
    return marker_array(shapes, view.header)


def _plane_shapes(plane: Plane, view: View) -> list[Shape]:
    foot, color = plane.centroid, _color(plane)
    distance = float(foot[2])
    arrow = plane.normal * (_NORMAL_LENGTH * distance)
    widths = [width * distance for width in _ARROW_WIDTHS]
    ends = view.points(np.array([foot, foot + arrow]))
    is_named = plane.kind not in ("unknown", "other") and plane.area > _LEAST_NAMED_AREA
    name = f"{plane.id}:{plane.kind}" if is_named else str(plane.id)
    return [
        _ring("outlines", plane.id, plane.outline, color, view),
        Shape("normals", plane.id, Marker.ARROW, widths, color, ends),
        _text("plane_ids", plane.id, name, foot + _NAME_DISTANCE * arrow, view),
    ]


def _object_shapes(found: Object, view: View) -> list[Shape]:
    center, rotation, size, shape = found.center, found.rotation, found.size, found.shape
    above = center + rotation[:, 2] * (size.item(2) / 2 + _TEXT_HEIGHT * center.item(2))
    corners, color = _CUBE.dot((rotation * size).T) + center, _color(found)[:3]
    name = f"{found.id}:{shape}" if shape in _SOLIDS else str(found.id)
    shapes = [
        _line("boxes", found.id, corners, (*color, 1.0 if found.is_complete else _FAINT), view),
        _text("object_ids", found.id, name, above, view),
    ]
    if shape in _SOLIDS:
        solid = "shapes", found.id, _SOLIDS[shape], size.tolist()
        position, orientation = view.points(center).tolist(), quaternion(view.turned(rotation))
        color += (_SOLID_OPACITY * found.confidence,)
        shapes.append(Shape(*solid, color, position=position, orientation=orientation.tolist()))
    return shapes


def _workspace(answer: Answer) -> Shape:
    low, high = np.reshape(answer.settings.segmenter.workspace, (2, 3))
    corners = _CUBE * (high - low) + (low + high) / 2
    if answer.location.pose is None:  # It is then given in the optical frame.
        corners = answer.world.points(corners)
    scale = _LINE_WIDTH * float(np.median(high - low)), 0.0, 0.0
    return Shape("workspace", 0, Marker.LINE_STRIP, scale, _WHITE, corners)


def _ring(namespace: str, label: int, corners: np.ndarray, color: Color, view: View) -> Shape:
    return _line(namespace, label, np.concatenate([corners, corners[:1]]), color, view)


def _line(namespace: str, label: int, points: np.ndarray, color: Color, view: View) -> Shape:
    scale = _LINE_WIDTH * min(points[:, 2].tolist()), 0.0, 0.0
    return Shape(namespace, label, Marker.LINE_STRIP, scale, color, view.points(points))


def _text(namespace: str, label: int, text: str, at: np.ndarray, view: View) -> Shape:
    scale, position = (0.0, 0.0, _TEXT_HEIGHT * abs(at.item(2))), view.points(at).tolist()
    return Shape(
        namespace, label, Marker.TEXT_VIEW_FACING, scale, _WHITE, text=text, position=position
    )


def _color(region: Region) -> Color:
    red, green, blue = region.color
    return red / 255, green / 255, blue / 255, 1.0
