"""Mistakes in a set-up that still yields results. Each check gives a sentence, or an empty one."""

import numpy as np

from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.assembly import Images

_STRIDE = 4  # pixels between the samples of depth


def foreign_calibration(depth: Message, info: Message) -> str:
    """Whether the CameraInfo may be another camera's."""
    image_frame, info_frame = depth.header.frame_id, info.header.frame_id
    if info_frame in ("", image_frame):
        return ""
    return (
        f"Depth is in frame {image_frame!r}, but its CameraInfo is for {info_frame!r}; "
        "if those are two cameras, turn on the driver's alignment or set depth_info_topic"
    )


def depth_out_of_range(images: Images, parameters: Parameters) -> str:
    """Whether no depth is in range, as when its unit is wrong."""
    metres = images.camera.to_metres(images.depth[::_STRIDE, ::_STRIDE])
    metres = metres[np.isfinite(metres) & (metres > 0)]
    if ((metres >= parameters.min_depth) & (metres <= parameters.max_depth)).any():
        return ""
    seen = f"its median is {np.median(metres):.3f} m" if metres.size else "it is empty"
    unit = "that floats are metres" if images.depth.dtype.kind == "f" else "depth_scale"
    return (
        f"Expected depth from {parameters.min_depth} to {parameters.max_depth} m, but "
        f"{seen}; check the camera's view, {unit}, min_depth and max_depth"
    )
