"""Depth whose unit is not the one that it is read in."""

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.parameters import Parameters

_STRIDE = 4  # pixels between the samples of depth


def floats_in_metres(depth: np.ndarray, float_depth_scale: float) -> np.ndarray:
    """Floating-point depth as metres. Integer depth stays in its camera's unit."""
    if depth.dtype.kind != "f" or float_depth_scale == 1:
        return depth
    with np.errstate(all="ignore"):
        return np.multiply(depth, float_depth_scale, dtype=np.float32)


def out_of_range(depth: np.ndarray, camera: Camera, parameters: Parameters) -> str:
    """A sentence if there is depth but none is in range, with the unit's parameter; or nothing."""
    metres = camera.to_metres(depth[::_STRIDE, ::_STRIDE])
    metres = metres[np.isfinite(metres) & (metres > 0)]
    nearest, farthest = parameters.min_depth, parameters.max_depth
    if not metres.size or ((metres >= nearest) & (metres <= farthest)).any():
        return ""
    unit = "depth_scale, which is metres per unit"
    if depth.dtype.kind == "f":
        unit = "float_depth_scale: floats are read as metres, and millimetres need it set to 0.001"
    return (
        f"depth, about {np.median(metres):.4g} m, is all outside min_depth to max_depth; "
        f"check those and {unit}"
    )
