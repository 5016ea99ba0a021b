"""Floors for a robot to drive on: kerbs, stairs, ramps, wells and rugs.

In each scene the robot stands at z = 0 in a hall, and faces along +y. The feature begins at
y = 0. A negative height or slope leads down.
"""

import math
from dataclasses import replace

import numpy as np

from rgbd_segmentation.simulation.paths import View, look_at
from rgbd_segmentation.simulation.scene import Scene
from rgbd_segmentation.simulation.scenes import RED, ROOM, SLATE, furniture
from rgbd_segmentation.simulation.solids import Solid, rotation

HALL = 6.0  # metres from the origin to each wall
_CEILING = 3.0
_VIEW = View((0, -1.5, 0.5), (0, 0, 0))

Span = tuple[float, float]
_EVERYWHERE, _BEFORE = (-HALL, HALL), (-HALL, 0.0)


def hall(lowest: float = 0.0) -> Scene:
    """An empty hall, whose floor is at z = `lowest`."""
    room = replace(ROOM, at=(0, 0, lowest), size=(2 * HALL, 2 * HALL, _CEILING - lowest))
    return Scene((room,), _VIEW)


def kerb(height: float) -> Scene:
    """One step across the hall. A deep one is a loading dock."""
    return stairs(height, count=1)


def stairs(rise: float, count: int = 6, tread: float = 0.28) -> Scene:
    """A flight of steps across the hall, and the level that it leads to."""
    if rise > 0:
        steps = [((i * tread, HALL), (0.0, (i + 1) * rise)) for i in range(count)]
    else:
        steps = [((-HALL, i * tread), (count * rise, i * rise)) for i in range(count)]
    blocks = [_block(f"step_{i}", _EVERYWHERE, *step) for i, step in enumerate(steps)]
    return hall(min(count * rise, 0)).adding(*blocks)


def ramp(degrees: float, length: float = 2.0, width: float = 2 * HALL) -> Scene:
    """A slope over `length` metres of floor, and the level that it leads to."""
    angle, across = math.radians(degrees), (-width / 2, width / 2)
    rise = length * math.tan(angle)
    thickness = abs(rise)
    base = (0, length / 2 + thickness * math.sin(angle), rise / 2 - thickness * math.cos(angle))
    slope = furniture("ramp", base, (width, math.hypot(length, rise), thickness), SLATE)
    if rise > 0:
        level = _block("landing", across, (length, HALL), (0, rise))
    else:
        level = _block("landing", _EVERYWHERE, _BEFORE, (rise, 0))
    return hall(min(rise, 0)).adding(replace(slope, tilt=degrees), level)


def well(depth: float, length: float = 0.8, width: float = 1.2) -> Scene:
    """A rectangular hole in the floor, such as a mat well or a pit."""
    heights = (-depth, 0.0)
    return hall(-depth).adding(
        _block("before", _EVERYWHERE, _BEFORE, heights),
        _block("beyond", _EVERYWHERE, (length, HALL), heights),
        _block("left", (-HALL, -width / 2), (0, length), heights),
        _block("right", (width / 2, HALL), (0, length), heights),
    )


def rug(thickness: float, length: float = 2.0, width: float = 1.4) -> Scene:
    """A flat thing on the floor. A thick one is a platform."""
    return hall().adding(furniture("rug", (0, length / 2, 0), (width, length, thickness), RED))


def mounted(
    x: float, y: float, height: float, *, pitch: float, yaw: float = 0.0, roll: float = 0.0
) -> np.ndarray:
    """The pose of a camera that looks `pitch` degrees down, and `yaw` degrees left of +y.

    It is then turned by `roll` degrees about its optical axis, so 180 is upside down.
    """
    pose = look_at((x, y, height), (x, y + 1, height))
    pose[:3, :3] = rotation(z=yaw) @ pose[:3, :3] @ rotation(x=-pitch) @ rotation(z=roll)
    return pose


def _block(name: str, x: Span, y: Span, z: Span) -> Solid:
    size = x[1] - x[0], y[1] - y[0], z[1] - z[0]
    return furniture(name, (sum(x) / 2, sum(y) / 2, z[0]), size, SLATE)
