"""A Camera from sensor_msgs CameraInfo, by the rules of REP 104."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.streams import Message

_FISHEYE_WORDS = ("equidistant", "fisheye", "kannala")
# Of the image's side. Real principal points lie within a twentieth of the centre; intrinsics for
# 640 columns put it an eighth off in an image of 848.
_FAR_OFF_CENTRE = 0.09


def camera_from_info(
    info: Message, shape: tuple[int, ...], *, rectified: bool = False, depth_scale: float = 0.001
) -> Camera:
    """The camera of an image with this shape. The message does not say if it is rectified."""
    raw, projection = _field(info, "k").reshape(3, 3), _field(info, "p").reshape(3, 4)
    # A driver that only knows its rectified images may fill in P alone.
    rectified = rectified or not raw[0, 0]
    matrix = projection if rectified and projection[0, 0] else raw
    if not matrix[0, 0]:
        raise ValueError(
            "is uncalibrated (K and P are zero); calibrate the camera, "
            "or give its driver a calibration file"
        )
    roi, binning_x, binning_y = info.roi, info.binning_x or 1, info.binning_y or 1
    width = (roi.width or info.width) // binning_x
    height = (roi.height or info.height) // binning_y
    if (height, width) != shape[:2]:
        raise ValueError(
            f"describes {width}x{height} images, but the image is "
            f"{shape[1]}x{shape[0]}; use the camera_info topic that belongs to it"
        )
    coefficients = () if rectified else _field(info, "d")
    distortion, fisheye = read_distortion(coefficients, info.distortion_model)
    return Camera(
        width=width,
        height=height,
        fx=matrix[0, 0] / binning_x,
        fy=matrix[1, 1] / binning_y,
        cx=(matrix[0, 2] - roi.x_offset) / binning_x,
        cy=(matrix[1, 2] - roi.y_offset) / binning_y,
        depth_scale=depth_scale,
        distortion=distortion,
        fisheye=fisheye,
    )


def info_fields(camera: Camera) -> dict[str, Any]:
    """The fields of the CameraInfo, but for its header, that describes a camera's raw images."""
    model, count = "plumb_bob", 5
    if camera.fisheye:
        model, count = "equidistant", 4
    elif len(camera.distortion) > count:
        model, count = "rational_polynomial", len(camera.distortion)
    return {
        "width": camera.width,
        "height": camera.height,
        "distortion_model": model,
        "d": [*camera.distortion, *[0.0] * count][:count],
        "k": camera.matrix.ravel(),
        "r": np.eye(3).ravel(),
        "p": np.column_stack([camera.matrix, np.zeros(3)]).ravel(),
    }


def plain_info(**fields: Any) -> Message:
    """A stand-in for the CameraInfo of a whole sensor, with at least width, height, k and d."""
    whole = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    unsaid = {"header": SimpleNamespace(frame_id=""), "distortion_model": "", "p": [0.0] * 12}
    return SimpleNamespace(**unsaid | fields, binning_x=0, binning_y=0, roi=whole)


def read_distortion(coefficients: object, model: str) -> tuple[tuple[float, ...], bool]:
    """A Camera's `distortion` and `fisheye`. As in image_geometry, zeros mean no lens at all.

    The other models go by their count of coefficients, since drivers misname them.
    """
    values = np.array(coefficients, float).ravel()
    if not values.any():
        return (), False
    if not names_fisheye(model):
        return tuple(values.tolist()), False
    if not values[4:].any():
        return tuple(values[:4].tolist()), True
    if len(values) != 8:
        raise ValueError(
            f"has {len(values)} coefficients for the {model} model; it must have k1 k2 k3 k4"
        )
    # Orbbec's driver fills in k1 k2 p1 p2 k3 k4 k5 k6 for every model.
    k1, k2, _, _, k3, k4, _, _ = values.tolist()
    return (k1, k2, k3, k4), True


def names_fisheye(model: str) -> bool:
    """Whether a distortion model's name is one of those for `cv2.fisheye`'s."""
    return any(word in model.lower() for word in _FISHEYE_WORDS)


def off_centre(camera: Camera) -> str:
    """A sentence if the intrinsics seem to be for another image size, and otherwise nothing.

    They cannot be refused, since a cropped image has such intrinsics too.
    """
    axes = (camera.cx, camera.width), (camera.cy, camera.height)
    if all(abs(centre + 0.5 - side / 2) <= _FAR_OFF_CENTRE * side + 1 for centre, side in axes):
        return ""
    return (
        f"cx {camera.cx:g} and cy {camera.cy:g} suit an image of about {2 * camera.cx + 1:.0f}x"
        f"{2 * camera.cy + 1:.0f}, but the depth image is {camera.width}x{camera.height}; unless "
        "it is cropped, use the intrinsics of that size"
    )


def pinholes_differ(info: Message, other: Message) -> bool:
    """Whether `info` is calibrated, and disagrees with `other` both raw and rectified."""
    calibrated = [name for name in "kp" if _field(info, name)[0]]
    return bool(calibrated) and not any(
        np.allclose(_field(info, name), _field(other, name), rtol=0.01) for name in calibrated
    )


def _field(info: Message, name: str) -> np.ndarray:
    """ROS 1 spells these fields in capitals."""
    return np.array(getattr(info, name if hasattr(info, name) else name.upper()), np.float64)
