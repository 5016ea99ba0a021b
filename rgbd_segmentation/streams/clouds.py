"""Depth and colour images from an organised sensor_msgs PointCloud2."""

from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.camera import Camera, check_image_size
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.resection import Projection, Samples, recover_projection

# By PointField's datatype.
FIELD_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8"}
_AXES = ["x", "y", "z"]
_SAMPLES = 1200  # that a camera is fitted to and checked against: a hundred for each unknown
_NEGLIGIBLE = 0.05  # pixels


class CloudImages(NamedTuple):
    """What the camera that made a cloud saw."""

    camera: Camera
    depth: np.ndarray  # HxW float32, in the cloud's unit; 0 or NaN for none
    color: np.ndarray | None  # HxWx3 uint8 RGB
    optical_pose: np.ndarray | None  # 4x4, to the cloud's frame, unless that is the optical one


class CloudReader:
    """Reads one stream's clouds. The camera stays the same object while it fits the points."""

    def __init__(self) -> None:
        self._projection: Projection | None = None
        self._usual_error = 0.0

    def read(self, points: np.ndarray, *, with_color: bool = True) -> CloudImages:
        """Take HxW records, as `decode_cloud` gives. Raises ValueError if no camera made them."""
        camera, rotation = self._settle(points)
        forward = int(abs(rotation[:, 2]).argmax())
        depth = np.multiply(points[_AXES[forward]], rotation[forward, 2], dtype=np.float32)
        pose = np.eye(4)
        pose[:3, :3] = rotation
        color = _color(points) if with_color else None
        return CloudImages(camera, depth, color, None if np.trace(rotation) == 3 else pose)

    def _settle(self, points: np.ndarray) -> Projection:
        """Another camera starts the segmenter afresh, so it must fit far better to be taken."""
        samples, known = _sample(points), self._projection
        error = known.error(samples) if known and known.camera.shape == points.shape else np.inf
        if known and error <= 2 * self._usual_error + _NEGLIGIBLE:
            return known
        fitted = recover_projection(samples, points.shape)
        self._usual_error = fitted.error(samples)
        if known and error <= 2 * self._usual_error + _NEGLIGIBLE:
            return known
        self._projection = fitted
        return fitted


def is_cloud(message: Message) -> bool:
    """Whether a message is a PointCloud2."""
    return hasattr(message, "point_step")


def has_color(points: np.ndarray) -> bool:
    """Whether these records have a colour field."""
    return bool(_color_fields(points))


def check_organised(width: int, height: int) -> None:
    """Raise ValueError unless a cloud of this size is an image of points."""
    if min(width, height) <= 1:
        raise ValueError(
            f"the cloud is unorganised ({width}x{height} points), so it does not say which pixel "
            "saw each point; use the depth image, or have the driver keep the cloud organised "
            "(RealSense: pointcloud.ordered_pc, Orbbec: ordered_pc), and take it before any filter"
        )
    check_image_size(width, height)


def decode_cloud(message: Message) -> np.ndarray:
    """A PointCloud2 as HxW records with its fields' names. It shares the message's memory."""
    width, height, step = message.width, message.height, message.point_step
    check_organised(width, height)
    # Drivers often leave row_step at 0 or at the whole cloud's size, so the data's length decides.
    row_step, rest = divmod(len(message.data), height)
    if (
        rest
        or row_step < width * step
        or (row_step > width * step and row_step != message.row_step)
    ):
        raise ValueError(
            f"the cloud has {len(message.data)} bytes; {width}x{height} points of {step} bytes "
            f"need {width * height * step}"
        )
    order = ">" if message.is_bigendian else "<"
    fields = {
        field.name: (np.dtype(order + FIELD_TYPES[field.datatype]), field.offset)
        for field in message.fields
        if field.datatype in FIELD_TYPES
    }
    for name, (kind, offset) in fields.items():
        if offset + kind.itemsize > step:
            raise ValueError(f"the cloud's field {name} lies outside its points of {step} bytes")
    layout = {
        "names": list(fields),
        "formats": [kind for kind, _ in fields.values()],
        "offsets": [offset for _, offset in fields.values()],
        "itemsize": step,
    }
    dtype = np.dtype(layout)  # type: ignore[call-overload]
    return np.ndarray((height, width), dtype, message.data, strides=(row_step, step))


def _sample(points: np.ndarray) -> Samples:
    """Measured points from a grid over the image, or from all of it if the grid finds few."""
    names = points.dtype.names or ()
    if not set(_AXES) <= set(names):
        raise ValueError(f"the cloud has the fields {', '.join(names)}; it needs x, y and z")
    for step in (max(int(np.sqrt(points.size / _SAMPLES)), 1), 1):
        x, y, z = (points[axis][::step, ::step] for axis in _AXES)
        with np.errstate(all="ignore"):
            rows, columns = np.nonzero(np.isfinite(x + y + z) & ((x != 0) | (y != 0) | (z != 0)))
        if len(rows) >= _SAMPLES / 10:
            break
    spread = slice(None, None, max(len(rows) // _SAMPLES, 1))
    rows, columns = rows[spread], columns[spread]
    measured = np.column_stack([axis[rows, columns] for axis in (x, y, z)]).astype(float)
    return Samples(measured, np.column_stack([columns, rows]) * float(step))


def _color_fields(points: np.ndarray) -> list[str]:
    """PCL's one packed field, or a field for each channel."""
    sizes = {name: points.dtype[name].itemsize for name in points.dtype.names or ()}
    if packed := [name for name in ("rgb", "rgba") if sizes.get(name) == 4]:
        return packed[:1]
    return list("rgb") if all(sizes.get(name) == 1 for name in "rgb") else []


def _color(points: np.ndarray) -> np.ndarray | None:
    channels = [points[name] for name in _color_fields(points)]
    if len(channels) != 1:
        return np.dstack(channels).view(np.uint8) if channels else None
    # The bits are 0xAARRGGBB, also where the field is declared as a float.
    packed = channels[0].view(channels[0].dtype.byteorder + "u4").astype("<u4")
    return cv2.cvtColor(packed.view(np.uint8).reshape(*points.shape, 4), cv2.COLOR_BGRA2RGB)
