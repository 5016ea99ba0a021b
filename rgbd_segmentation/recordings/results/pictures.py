"""One frame as the report shows it: the photo and depth, with exact labels to lay over them."""

import base64
import math
import zlib
from dataclasses import asdict
from typing import Any

import cv2
import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.recordings.images import encode
from rgbd_segmentation.recordings.playback import Segmented
from rgbd_segmentation.result import Object, Result
from rgbd_segmentation.sensor.frame import Frame

_MAX_SIDE = 1920  # pixels, of the photo and of depth; labels always keep their size
_PHOTO_QUALITY, _DEPTH_QUALITY = 75, 60
_DEPTH_PERCENTILES = 1, 99  # which span the greys, so that strays do not flatten them
_DEPTH_SAMPLES = 4096  # that give those
_FAR_GREY = 48  # apart from black, which means no depth
_ZLIB_LEVEL = 4  # Higher levels take twice as long, and save little.
_UNSHOWN = ("outline", "holes", "rotation")  # Labels and projected edges show these.
_NEAREST = 0.01  # metres; a box's edge stops here when it passes behind the camera
# Four lines cover a box's twelve edges, each once. A corner's three bits say which end of each
# axis it is at.
_LINES = np.array([[0, 1, 5, 4], [1, 3, 7, 5], [3, 2, 6, 7], [2, 0, 4, 6]])
_LINE_CORNERS = (_LINES[..., None] >> np.arange(3) & 1) - 0.5
_STEPS_ALONG_BENT_EDGE = 4


def picture_data(
    segmented: Segmented, record: dict[str, Any], parameters: Parameters
) -> dict[str, Any]:
    """What page/frames.js reads, given the frame's record of `frames.jsonl`."""
    frame, result = segmented.frame, segmented.result
    maps = {
        "planes": result.plane_labels,
        "objects": result.object_labels if result.objects else None,
        "terrain": _terrain_map(result),
        "truePlanes": frame.planes,
        "trueObjects": frame.objects,
        "labelled": frame.labelled,
    }
    regions = {
        kind: [{k: v for k, v in region.items() if k not in _UNSHOWN} for region in record[kind]]
        for kind in ("planes", "objects")
    }
    return {
        **record,
        **regions,
        "camera": asdict(frame.camera),
        "photo": None if frame.color is None else _as_jpeg(frame.color, _PHOTO_QUALITY),
        "depth": _depth_data(Frame(frame.camera, parameters, frame.depth, None).metres),
        "maps": {name: _packed(labels) for name, labels in maps.items() if labels is not None},
        "boxes": {found.id: _box_edges(found, frame.camera) for found in result.objects},
        "floorProblem": result.floor_problem,
    }


def _terrain_map(result: Result) -> np.ndarray:
    """HxW: 1 where a point of the ground is seen, 2 for an obstacle, and 3 for a drop."""
    camera = result.camera
    classes = np.zeros(camera.shape, np.uint16)
    for number, points in enumerate((result.ground, result.obstacles, result.drop_offs), 1):
        columns, rows = np.rint(_projected(points, camera)).astype(int).T
        is_seen = (columns >= 0) & (columns < camera.width) & (rows >= 0) & (rows < camera.height)
        is_seen &= points[:, 2] > _NEAREST
        classes[rows[is_seen], columns[is_seen]] = number
    return classes


def _box_edges(found: Object, camera: Camera) -> list:
    """Four lines of pixel positions, along the edges of a box."""
    lines = found.center + (_LINE_CORNERS * found.size) @ found.rotation.T
    if camera.is_distorted or lines[..., 2].min() < _NEAREST:
        steps = np.linspace(lines[:, :-1], lines[:, 1:], _STEPS_ALONG_BENT_EDGE + 1, axis=2)
        lines = steps.reshape(len(lines), -1, 3)
    return _projected(lines, camera).round(1).tolist()


def _projected(points: np.ndarray, camera: Camera) -> np.ndarray:
    return camera.pixels_at(points[..., :2] / np.maximum(points[..., 2:], _NEAREST))


def _depth_data(metres: np.ndarray) -> dict[str, Any]:
    """Depth in greys, from white at `near` to dark at `far`, and the share of pixels with any."""
    has_depth, near, far = metres > 0, 0.0, 0.0
    greys = np.zeros(metres.shape, np.uint8)
    if count := np.count_nonzero(has_depth):
        some = metres.ravel()[:: count // _DEPTH_SAMPLES | 1]
        near, far = np.percentile(
            some[some > 0] if some.any() else metres.max(), _DEPTH_PERCENTILES
        )
        # By ratio, so that a far wall leaves some greys for the table.
        slope = (255 - _FAR_GREY) / (math.log(far / near) or 1.0)
        logs = np.log(metres.clip(np.float32(near), np.float32(far)))
        greys = (
            cv2.convertScaleAbs(logs, alpha=-slope, beta=255 + slope * math.log(near)) * has_depth
        )
    return {
        "jpeg": _as_jpeg(greys, _DEPTH_QUALITY),
        "near": float(near),
        "far": float(far),
        "share": count / metres.size,
    }


def _packed(labels: np.ndarray) -> str:
    """Runs of equal labels in reading order: all their lengths, then all their labels.

    A PNG would not do: browsers that resist fingerprinting add noise to what a script reads.
    """
    flat = labels.ravel()
    ends = np.append(np.flatnonzero(flat[1:] != flat[:-1]) + 1, flat.size)
    runs = np.diff(ends, prepend=0).astype("<u4").tobytes() + flat[ends - 1].astype("<u2").tobytes()
    return base64.b64encode(zlib.compress(runs, _ZLIB_LEVEL)).decode()


def _as_jpeg(picture: np.ndarray, quality: int) -> str:
    height, width = picture.shape[:2]
    if (scale := _MAX_SIDE / max(height, width)) < 1:
        size = max(round(scale * width), 1), max(round(scale * height), 1)
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return base64.b64encode(encode(picture, ".jpg", cv2.IMWRITE_JPEG_QUALITY, quality)).decode()
