"""Planes and objects read from the rows of a PointCloud2. Needs neither ROS nor Numba."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rgbd_segmentation.rotations import rotation_matrix
from rgbd_segmentation.scene.names import KINDS
from rgbd_segmentation.shapes.names import SHAPES

NO_SLOT = -1
FACES_KEPT = 8  # of an object's plane_ids; a row has room for no more
# The `datatype` codes of sensor_msgs/PointField.
FIELD_TYPES = dict(enumerate(map(np.dtype, ["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"]), 1))

_XYZ = ("x", "y", "z")
_NORMAL = ("normal_x", "normal_y", "normal_z")
_CENTER = ("center_x", "center_y", "center_z")
_QUATERNION = ("qx", "qy", "qz", "qw")
_SIZE = ("size_x", "size_y", "size_z")
_FACES = tuple(f"plane_id_{index}" for index in range(FACES_KEPT))
# Bags of release 0.1 lack these fields, which then read as follows.
_IF_ABSENT = {"normal_error": np.nan, "offset_error": np.nan, "confidence": np.nan} | dict.fromkeys(
    ("shape", "is_complete", "age", *_FACES), 0
)


def _floats(*names: str) -> list[tuple[str, str]]:
    return [(name, "f4") for name in names]


def _counts(*names: str) -> list[tuple[str, str]]:
    return [(name, "u4") for name in names]


_REGION = [*_floats(*_XYZ), *_counts("id", "pixel_count"), *_floats(*_QUATERNION, *_SIZE)]
OBJECT_ROW = np.dtype(
    [
        *_REGION,
        *_counts("support_id", "shape", "is_complete"),
        *_floats("confidence"),
        *_counts("age", *_FACES),
    ]
)
PLANE_ROW = np.dtype(
    [
        *_REGION,
        *_floats(*_CENTER, *_NORMAL, "offset", "area", "rms"),
        ("kind", "u4"),
        ("slot", "i4"),
        *_floats("normal_error", "offset_error"),
    ]
)
POINT_ROW = np.dtype(_floats(*_XYZ))
OUTLINE_ROW = np.dtype([*_floats(*_XYZ), *_counts("label", "ring")])


@dataclass(frozen=True, eq=False)
class RegionRecord:
    """The values that plane and object records share. They mean what they do in a `Result`."""

    id: int
    pixel_count: int
    center: np.ndarray
    rotation: np.ndarray
    size: np.ndarray


@dataclass(frozen=True, eq=False)
class ObjectRecord(RegionRecord):
    """A row of `~/objects/records`."""

    support_id: int
    shape: str
    is_complete: bool
    confidence: float
    age: int
    plane_ids: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class PlaneRecord(RegionRecord):
    """A row of `~/planes/records`. `slot` is the N of its `~/planes/cloud_N`, or None."""

    centroid: np.ndarray
    normal: np.ndarray
    offset: float
    area: float
    rms: float
    kind: str
    slot: int | None
    normal_error: float
    offset_error: float


PointCloud2 = Any  # from rclpy or from rosbags


def read_objects(message: PointCloud2) -> list[ObjectRecord]:
    """The objects in a message of `~/objects/records`, from most pixels to fewest."""
    return [
        ObjectRecord(
            **_region_values(row, _XYZ),
            support_id=int(row["support_id"]),
            shape=SHAPES[row["shape"]],
            is_complete=bool(row["is_complete"]),
            confidence=float(row["confidence"]),
            age=int(row["age"]),
            plane_ids=tuple(int(row[name]) for name in _FACES if row[name]),
        )
        for row in _read_table(message, OBJECT_ROW, "objects/records")
    ]


def read_planes(message: PointCloud2) -> list[PlaneRecord]:
    """The planes in a message of `~/planes/records`, from most pixels to fewest."""
    return [
        PlaneRecord(
            **_region_values(row, _CENTER),
            centroid=_vector(row, _XYZ),
            normal=_vector(row, _NORMAL),
            offset=float(row["offset"]),
            area=float(row["area"]),
            rms=float(row["rms"]),
            kind=KINDS[row["kind"]],
            slot=None if row["slot"] == NO_SLOT else int(row["slot"]),
            normal_error=float(row["normal_error"]),
            offset_error=float(row["offset_error"]),
        )
        for row in _read_table(message, PLANE_ROW, "planes/records")
    ]


def read_outlines(message: PointCloud2) -> dict[int, list[np.ndarray]]:
    """From `~/planes/outlines`, each plane id's Nx3 polygons: its outline, then its holes."""
    rows = _read_table(message, OUTLINE_ROW, "planes/outlines")
    corners = np.column_stack([rows[name] for name in _XYZ]).astype(float)
    outlines: dict[int, list[np.ndarray]] = {}
    for label, ring in dict.fromkeys(rows[["label", "ring"]].tolist()):
        in_ring = (rows["label"] == label) & (rows["ring"] == ring)
        outlines.setdefault(label, []).append(corners[in_ring])
    return outlines


def read_cloud(message: PointCloud2) -> np.ndarray:
    """Any cloud of ours, as a structured array that shares the message's memory."""
    layout: Any = {
        "names": [field.name for field in message.fields],
        "formats": [FIELD_TYPES[field.datatype] for field in message.fields],
        "offsets": [field.offset for field in message.fields],
        "itemsize": message.point_step,
    }
    row = np.dtype(layout).newbyteorder(">" if message.is_bigendian else "<")
    return np.frombuffer(message.data, row, message.width * message.height)


def _region_values(row: np.void, center: tuple[str, ...]) -> dict[str, Any]:
    return {
        "id": int(row["id"]),
        "pixel_count": int(row["pixel_count"]),
        "center": _vector(row, center),
        "rotation": rotation_matrix(_vector(row, _QUATERNION)),
        "size": _vector(row, _SIZE),
    }


def _read_table(message: PointCloud2, row: np.dtype, topic: str) -> np.ndarray:
    given = [field.name for field in message.fields]
    names = row.names or ()
    if not set(names) <= {*given, *_IF_ABSENT}:
        raise ValueError(f"this cloud has the fields {' '.join(given)}; it must be from ~/{topic}")
    cloud = read_cloud(message)
    table = np.empty(len(cloud), row)
    for name in names:
        table[name] = cloud[name] if name in given else _IF_ABSENT[name]
    return table


def _vector(row: np.void, names: tuple[str, ...]) -> np.ndarray:
    return np.array([row[name] for name in names], float)
