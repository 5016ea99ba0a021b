"""Planes and objects from colour and depth images, by warm-started graph cuts."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rgbd_segmentation.camera import Camera
    from rgbd_segmentation.parameters import Parameters
    from rgbd_segmentation.result import Object, Plane, Result
    from rgbd_segmentation.segmenter import Segmenter

__all__ = ["Camera", "Object", "Parameters", "Plane", "Result", "Segmenter"]

_MODULES = {
    "Camera": "camera",
    "Object": "result",
    "Parameters": "parameters",
    "Plane": "result",
    "Result": "result",
    "Segmenter": "segmenter",
}


def __getattr__(name: str) -> type:
    # Imported on first use, so that `--help` and launch files do not wait for Numba.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
