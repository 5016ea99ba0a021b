"""One fixed colour per id, the same in the overlay, the clouds and the markers."""

import functools

import cv2
import numpy as np

ID_COUNT = 2**16
# Steps of the golden ratio keep the hues of neighbouring ids far apart.
_HUE_STEP = 0.6180339887
_PLANE_SHADES = ((0.55, 0.85), (0.8, 0.62), (0.55, 0.72))
_OBJECT_SHADES = ((1.0, 1.0), (1.0, 0.78), (0.8, 1.0))


@functools.cache
def plane_palette() -> np.ndarray:
    """Soft RGB colours, 65536x3 uint8, indexed by plane id. Id 0 is black."""
    return _palette(0.0, _PLANE_SHADES)


@functools.cache
def object_palette() -> np.ndarray:
    """Vivid RGB colours, 65536x3 uint8, indexed by object id. Id 0 is black."""
    return _palette(0.45, _OBJECT_SHADES)


def _palette(first_hue: float, shades: tuple[tuple[float, float], ...]) -> np.ndarray:
    ids = np.arange(ID_COUNT)
    hues = (first_hue + ids * _HUE_STEP) % 1 * 360
    hsv = np.column_stack([hues, np.array(shades)[ids % len(shades)]]).astype(np.float32)
    colors = np.rint(cv2.cvtColor(hsv[None], cv2.COLOR_HSV2RGB)[0] * 255).astype(np.uint8)
    colors[0] = 0
    colors.setflags(write=False)
    return colors
