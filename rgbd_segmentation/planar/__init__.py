"""Planes by graph cut (Muller and Brink)."""

from importlib import import_module
from typing import Any

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.parameters import Parameters


def create(camera: Camera, parameters: Parameters, last_id: np.ndarray | None = None) -> Any:
    """The pipeline for the chosen profile, with `process`, or `begin` and `finish`."""
    if parameters.profile == "paper":
        return import_module(f"{__name__}.paper.pipeline").PaperPlanes(camera, parameters, last_id)
    return import_module(f"{__name__}.pipeline").RealtimePlanes(camera, parameters, last_id)
