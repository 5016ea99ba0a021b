"""Planes and objects read from the rows of a PointCloud2. Needs neither ROS nor Numba."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rgbd_segmentation.rotations import rotation_matrix
from rgbd_segmentation.scene.names import KINDS

NO_SLOT = -1
# The `datatype` codes of sensor_msgs/PointField.
FIELD_TYPES = dict(enumerate(map(np.dtype, ["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"]), 1))

_XYZ = ("x", "y", "z")
_NORMAL = ("normal_x", "normal_y", "normal_z")
_CENTER = ("center_x", "center_y", "center_z")
_QUATERNION = ("qx", "qy", "qz", "qw")
_SIZE = ("size_x", "size_y", "size_z")


def _floats(*names: str) -> list[tuple[str, str]]:
    return [(name, "f4") for name in names]


_REGION = [*_floats(*_XYZ), ("id", "u4"), ("pixel_count", "u4"), *_floats(*_QUATERNION, *_SIZE)]
OBJECT_ROW = np.dtype([*_REGION, ("support_id", "u4")])
PLANE_ROW = np.dtype(
    [
        *_REGION,
        *_floats(*_CENTER, *_NORMAL, "offset", "area", "rms"),
        ("kind", "u4"),
        ("slot", "i4"),
    ]
)
POINT_ROW = np.dtype(_floats(*_XYZ))
OUTLINE_ROW = np.dtype([*_floats(*_XYZ), ("label", "u4"), ("ring", "u4")])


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


PointCloud2 = Any  # from rclpy or from rosbags


def read_objects(message: PointCloud2) -> list[ObjectRecord]:
    """The objects in a message of `~/objects/records`, from most pixels to fewest."""
    return [
        ObjectRecord(**_region_values(row, _XYZ), support_id=int(row["support_id"]))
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
    if not set(row.names or ()) <= set(given):
        raise ValueError(f"this cloud has the fields {' '.join(given)}; it must be from ~/{topic}")
    return read_cloud(message)


def _vector(row: np.void, names: tuple[str, ...]) -> np.ndarray:
    return np.array([row[name] for name in names], float)
