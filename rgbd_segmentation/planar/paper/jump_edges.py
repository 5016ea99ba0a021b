"""Depth discontinuities as lines one pixel wide (section III-D)."""

import cv2
import numpy as np

from rgbd_segmentation.camera import Camera

# Depth gained per unit of distance across the view: a surface 80 degrees from facing the camera.
STEEPEST_SURFACE = 5.7
_MEDIAN_SIDE = 5

# The eight neighbours as bits of one code, anticlockwise from the right.
_BITS = np.array([[8, 4, 2], [16, 0, 1], [32, 64, 128]], np.float32)
_RINGS = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(bool)
_SIDES, _CORNERS = _RINGS[:, 0::2], _RINGS[:, 1::2]
_NEXT_SIDES = np.roll(_SIDES, -1, axis=1)
# How many separate 8-connected groups the neighbours form, unless they enclose the pixel.
_GROUPS = (~_SIDES & (_CORNERS | _NEXT_SIDES)).sum(axis=1)


def find_jump_edges(metres: np.ndarray, camera: Camera) -> np.ndarray:
    """An HxW mask, by median filter, Sobel, thinning and bridging. A hole's rim is an edge too."""
    smooth = cv2.medianBlur(metres, _MEDIAN_SIDE)
    across = cv2.Sobel(smooth, -1, 1, 0, scale=camera.fx / 8, borderType=cv2.BORDER_REPLICATE)
    down = cv2.Sobel(smooth, -1, 0, 1, scale=camera.fy / 8, borderType=cv2.BORDER_REPLICATE)
    return bridge(thin(np.hypot(across, down) > STEEPEST_SURFACE * smooth))


def smallest_jump(camera: Camera) -> float:
    """The share of its depth from which a step is an edge. Sobel spreads it over two pixels."""
    return 2 * STEEPEST_SURFACE / min(camera.fx, abs(camera.fy))


def thin(mask: np.ndarray) -> np.ndarray:
    """Wear shapes down to 8-connected lines, by the rule of Guo and Hall (1989)."""
    filled = np.minimum((_SIDES | _CORNERS).sum(axis=1), (_CORNERS | _NEXT_SIDES).sum(axis=1))
    is_spare = (_GROUPS == 1) & (filled >= 2) & (filled <= 3)
    keeps = [
        ~is_spare | (ring[:, 0] & (ring[:, 1] | ring[:, 2] | ~ring[:, 7]))
        for ring in (_RINGS, np.roll(_RINGS, 4, axis=1))
    ]
    while True:
        count = np.count_nonzero(mask)
        for keep in keeps:
            mask = mask & _look_up(keep, mask)
        if np.count_nonzero(mask) == count:
            return mask


def bridge(mask: np.ndarray) -> np.ndarray:
    """Set each pixel that has neighbours which are not connected to each other."""
    return mask | _look_up(_GROUPS > 1, mask)


def _look_up(table: np.ndarray, mask: np.ndarray) -> np.ndarray:
    # Replicated, so that a line which reaches the border does not shrink away from it.
    codes = cv2.filter2D(mask.view(np.uint8), -1, _BITS, borderType=cv2.BORDER_REPLICATE)
    return cv2.LUT(codes, table.view(np.uint8)).view(bool)
