"""A Camera from sensor_msgs CameraInfo, by the rules of REP 104."""

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.streams import Message

_FISHEYE_MODELS = ("equidistant", "fisheye")


def camera_from_info(
    info: Message, shape: tuple[int, ...], *, rectified: bool = False, depth_scale: float = 0.001
) -> Camera:
    """The camera of an image with this shape. The message does not say if it is rectified."""
    matrix = _field(info, "k").reshape(3, 3)
    projection = _field(info, "p").reshape(3, 4)
    if rectified and projection[0, 0]:
        matrix = projection
    if not matrix[0, 0]:
        raise ValueError(
            "CameraInfo is uncalibrated (K is zero); calibrate the camera, "
            "or give its driver a calibration file"
        )
    roi, binning_x, binning_y = info.roi, info.binning_x or 1, info.binning_y or 1
    width = (roi.width or info.width) // binning_x
    height = (roi.height or info.height) // binning_y
    if (height, width) != shape[:2]:
        raise ValueError(
            f"CameraInfo describes {width}x{height} images, but the image is "
            f"{shape[1]}x{shape[0]}; use the camera_info topic that belongs to it"
        )
    return Camera(
        width=width,
        height=height,
        fx=matrix[0, 0] / binning_x,
        fy=matrix[1, 1] / binning_y,
        cx=(matrix[0, 2] - roi.x_offset) / binning_x,
        cy=(matrix[1, 2] - roi.y_offset) / binning_y,
        depth_scale=depth_scale,
        distortion=() if rectified else _distortion(info),
    )


def pinholes_differ(info: Message, other: Message) -> bool:
    """Whether `info` is calibrated, and disagrees with `other` both raw and rectified."""
    return bool(_field(info, "k").any()) and not any(
        _field(info, name).any() and np.allclose(_field(info, name), _field(other, name), rtol=0.01)
        for name in "kp"
    )


def _distortion(info: Message) -> tuple[float, ...]:
    """Go by the count of coefficients, since drivers misname their models."""
    values = _field(info, "d")
    if not values.any():
        return ()
    if info.distortion_model in _FISHEYE_MODELS and len(values) == 4:
        raise ValueError("CameraInfo describes a fisheye lens; use rectified images")
    return tuple(values if values[8:].any() else values[:8])


def _field(info: Message, name: str) -> np.ndarray:
    """ROS 1 spells these fields in capitals."""
    return np.array(getattr(info, name if hasattr(info, name) else name.upper()), np.float64)
