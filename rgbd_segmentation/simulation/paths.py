"""Camera poses: 4x4 transforms from the optical frame to the world."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.simulation.solids import Vector, rotation

LOOP_SECONDS = 12.0


class View(NamedTuple):
    """Where a camera stands and what it looks at."""

    eye: Vector
    target: Vector


def look_at(eye: Vector | np.ndarray, target: Vector | np.ndarray) -> np.ndarray:
    """The pose of an upright camera. Looking straight down, the image's top is towards +y."""
    forward = np.subtract(target, eye, dtype=float)
    if not forward.any():
        raise ValueError(f"eye and target are both {eye}; they must differ")
    right = np.array([forward[1], -forward[0], 0] if forward[:2].any() else [1.0, 0, 0])
    axes = np.column_stack([right, np.cross(forward, right), forward])
    pose = np.eye(4)
    pose[:3, :3] = axes / np.linalg.norm(axes, axis=0)
    pose[:3, 3] = eye
    return pose


def still(view: View, _seconds: float) -> np.ndarray:
    """A camera on a tripod."""
    return look_at(*view)


def sway(view: View, seconds: float) -> np.ndarray:
    """A camera carried from side to side around its target, in a closed loop."""
    phase = math.tau * seconds / LOOP_SECONDS
    arm = rotation(z=18 * math.sin(phase)) @ np.subtract(view.eye, view.target)
    arm[2] *= 1 + 0.12 * math.sin(2 * phase)
    return look_at(view.target + arm, view.target)


def pan(view: View, seconds: float) -> np.ndarray:
    """A camera swung fast on the spot, at up to 125 degrees a second."""
    gaze = rotation(z=40 * math.sin(math.pi * seconds)) @ np.subtract(view.target, view.eye)
    return look_at(view.eye, view.eye + gaze)
