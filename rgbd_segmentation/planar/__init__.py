"""Planes by graph cut (Muller and Brink)."""

from importlib import import_module
from typing import Any

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.parameters import Parameters


def create(camera: Camera, parameters: Parameters) -> Any:
    """The pipeline for the chosen profile, with `process(frame) -> FoundPlanes`."""
    if parameters.profile == "paper":
        return import_module(f"{__name__}.paper.pipeline").PaperPlanes(camera, parameters)
    return import_module(f"{__name__}.pipeline").RealtimePlanes(camera, parameters)
