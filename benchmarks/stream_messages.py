"""The fields of sensor_msgs messages, written as drivers and image_transport write them.

The tests use them too.
"""

import functools
import struct
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np

from rgbd_segmentation import Camera
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.clouds import FIELD_TYPES


def header(stamp: float = 0.0, frame_id: str = "camera") -> Message:
    sec, nanosec = divmod(round(stamp * 1e9), 10**9)
    return SimpleNamespace(stamp=SimpleNamespace(sec=sec, nanosec=nanosec), frame_id=frame_id)


def image(
    pixels: np.ndarray, encoding: str, *, padding: int = 0, big_endian: bool = False, **where: Any
) -> Message:
    ordered = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = np.pad(ordered.reshape(len(pixels), -1).view(np.uint8), [(0, 0), (0, padding)], "edge")
    return SimpleNamespace(
        header=header(**where),
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=int(big_endian),
        step=rows.shape[1],
        data=rows.tobytes(),
    )


def info(camera: Camera, *, model: str = "plumb_bob", **where: Any) -> Message:
    return SimpleNamespace(
        header=header(**where),
        width=camera.width,
        height=camera.height,
        distortion_model=model,
        d=list(camera.distortion),
        k=camera.matrix.ravel(),
        p=np.column_stack([camera.matrix, np.zeros(3)]).ravel(),
        binning_x=0,
        binning_y=0,
        roi=SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
    )


def cloud_points(camera: Camera, metres: np.ndarray, color: np.ndarray | None = None) -> np.ndarray:
    """HxW records laid out as PCL's PointXYZRGB, or without colour as its PointXYZ."""
    fields = {"x": ("f4", 0), "y": ("f4", 4), "z": ("f4", 8), "_": ("V4", 12)}
    if color is not None:
        fields |= {"rgb": ("f4", 16), "__": ("V12", 20)}
    points = np.zeros(camera.shape, fields)
    points["z"] = np.where(metres > 0, metres, np.nan)
    points["x"], points["y"] = np.moveaxis(camera.rays, 2, 0) * points["z"]
    if color is not None:
        points["rgb"] = cv2.cvtColor(color, cv2.COLOR_RGB2BGRA).view("<f4")[..., 0]
    return points


def cloud(points: np.ndarray, *, padding: int = 0, **where: Any) -> Message:
    """A PointCloud2 of HxW records."""
    datatypes = {code: number for number, code in FIELD_TYPES.items()}
    fields = [
        SimpleNamespace(name=name, offset=offset, datatype=datatypes[kind.str[1:]], count=1)
        for name, (kind, offset) in points.dtype.fields.items()
        if kind.kind != "V"
    ]
    rows = np.pad(points.view(np.uint8).reshape(len(points), -1), [(0, 0), (0, padding)])
    return SimpleNamespace(
        header=header(**where),
        height=points.shape[0],
        width=points.shape[1],
        fields=fields,
        is_bigendian=points.dtype[0].byteorder == ">",
        point_step=points.itemsize,
        row_step=rows.shape[1],
        data=rows.tobytes(),
        is_dense=False,
    )


def compressed(data: bytes | np.ndarray, format_text: str, **where: Any) -> Message:
    return SimpleNamespace(header=header(**where), format=format_text, data=bytes(data))


def compressed_depth(depth: np.ndarray, codec: str, **where: Any) -> Message:
    """For uint16 the header's floats are uninitialised memory."""
    encoding, a, b = "16UC1", np.nan, -3e38
    if depth.dtype.kind == "f":
        encoding, a, b = "32FC1", 10100.0, -1009.0
        depth = np.where(depth < 10, a / depth + b, 0).astype(np.uint16)
    payload = rvl(depth) if codec == "rvl" else cv2.imencode(".png", depth)[1].tobytes()
    format_text = f"{encoding}; compressedDepth {codec}".strip()
    return compressed(struct.pack("<iff", 0, a, b) + payload, format_text, **where)


def rvl(depth: np.ndarray) -> bytes:
    values, numbers, previous, start = depth.ravel().astype(np.int16).tolist(), [], 0, 0
    while start < len(values):
        middle = next((i for i in range(start, len(values)) if values[i]), len(values))
        end = next((i for i in range(middle, len(values)) if not values[i]), len(values))
        numbers += [middle - start, end - middle]
        for value in values[middle:end]:
            numbers.append(
                2 * (value - previous) if value >= previous else 2 * (previous - value) - 1
            )
            previous = value
        start = end
    digits = "".join(map(_nibbles, numbers))
    words = [int(digits[i : i + 8].ljust(8, "0"), 16) for i in range(0, len(digits), 8)]
    return struct.pack(f"<II{len(words)}I", *depth.shape[::-1], *words)


@functools.cache
def _nibbles(number: int) -> str:
    return f"{number:x}" if number < 8 else f"{number & 7 | 8:x}{_nibbles(number >> 3)}"


def transform(
    parent: str,
    child: str,
    translation: Sequence[float] = (0, 0, 0),
    rotation: Sequence[float] = (0, 0, 0, 1),
    stamp: float = 0.0,
) -> Message:
    link = SimpleNamespace(
        header=header(stamp, parent),
        child_frame_id=child,
        transform=SimpleNamespace(
            translation=SimpleNamespace(**dict(zip("xyz", map(float, translation), strict=True))),
            rotation=SimpleNamespace(**dict(zip("xyzw", map(float, rotation), strict=True))),
        ),
    )
    return SimpleNamespace(transforms=[link])
