"""A plane's outline and holes, as polygons that lie in the plane."""

import cv2
import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.regions.pixels import ROW, START, STOP, RegionPixels

_TOLERANCE_PIXELS = 2.0
_MIN_HOLE_PIXELS = 64


def trace(
    pixels: RegionPixels, label: int, normal: np.ndarray, offset: float
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The outline and the holes of a plane, each Nx3."""
    runs = pixels.runs(label)
    top, left = int(runs[0, ROW]), int(runs[:, START].min())
    mask = pixels.labels[top : runs[-1, ROW] + 1, left : runs[:, STOP].max()] == label
    rings, _ = cv2.findContours(
        mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top)
    )
    outline, *holes = sorted(rings, key=cv2.contourArea, reverse=True)
    kept = [outline, *(hole for hole in holes if cv2.contourArea(hole) >= _MIN_HOLE_PIXELS)]
    simple = [cv2.approxPolyDP(ring, _TOLERANCE_PIXELS, closed=True)[:, 0] for ring in kept]
    outline, *holes = (_on_plane(ring, pixels.frame.camera, normal, offset) for ring in simple)
    return outline, holes


def _on_plane(ring: np.ndarray, camera: Camera, normal: np.ndarray, offset: float) -> np.ndarray:
    rays = np.column_stack([camera.rays_at(ring), np.ones(len(ring))])
    return rays * (-offset / (rays @ normal))[:, None]
