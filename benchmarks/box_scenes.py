"""Random table tops and bins for the trials of boxes, with what each thing stands on."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.simulation.paths import View, look_at
from rgbd_segmentation.simulation.scene import Scene
from rgbd_segmentation.simulation.scenes import SCENES, TABLE_HEIGHT
from rgbd_segmentation.simulation.solids import Shape, Solid, rotation

NEAREST = {"kinect": 0.6, "stereo": 0.2, "tof": 0.2}  # metres
_FARTHEST = 1.5
_KINDS = {
    "box": 0.3,
    "cylinder": 0.17,
    "sphere": 0.08,
    "cup": 0.06,
    "bowl": 0.06,
    "lying": 0.07,
    "leaning": 0.08,
    "stacked": 0.08,
    "lifted": 0.1,
}
_BIN = SCENES["bin"].without(*(s.name for s in SCENES["bin"].solids if s.is_object))


class Trial(NamedTuple):
    """A scene and a camera's pose. A solid's name begins with its kind."""

    scene: Scene
    pose: np.ndarray
    supports: dict[str, str | None]  # by name, the solid that each stands on


def random_trial(seed: int, sensor: str) -> Trial:
    """Up to six things, seen from any side and with any roll. One scene in four is in a bin."""
    random = np.random.default_rng(seed)
    distance, is_bin = random.uniform(NEAREST[sensor], _FARTHEST), random.random() < 0.25
    scene, base, level = (
        (_BIN, "bin", 0.01) if is_bin else (SCENES["empty_table"], "table", TABLE_HEIGHT)
    )
    longest, spread = min(0.22, 0.35 * distance), min(0.3 * distance, 0.3)
    supports: dict[str, str | None] = {}
    taken: list[tuple[np.ndarray, float]] = []
    for index in range(random.integers(3, 7)):
        kind = random.choice(list(_KINDS), p=list(_KINDS.values()))
        size = random.uniform(0.04, longest, 3)
        radius = np.linalg.norm(size if kind == "lying" else size[:2]) / 2
        for place in random.uniform(-spread, spread, (20, 2)):
            is_inside = not is_bin or (abs(place) + radius < (0.4, 0.3)).all()
            if is_inside and all(math.dist(place, at) > radius + other for at, other in taken):
                taken.append((place, radius))
                solids = _solids(f"{kind}_{index}", (*place, level), size, distance, random)
                scene = scene.adding(*solids)
                supports[solids[0].name] = None if kind == "lifted" else base
                supports |= {solid.name: solids[0].name for solid in solids[1:]}
                break
    elevation = math.radians(random.uniform(60 if is_bin else 15, 90))
    arm = rotation(z=random.uniform(0, 360)) @ (math.cos(elevation), 0, math.sin(elevation))
    view = View(tuple(distance * arm + (0, 0, level + 0.04)), (0, 0, level + 0.04))
    pose = look_at(*view)
    pose[:3, :3] = pose[:3, :3] @ rotation(z=random.uniform(0, 360))
    return Trial(scene, pose, supports)


def _solids(
    name: str, at: tuple, size: np.ndarray, distance: float, random: np.random.Generator
) -> list[Solid]:
    """The thing that a name begins with, within the footprint of `size`."""
    kind, (x, y, z), (length, width, height) = name.split("_")[0], at, size
    diameter, yaw = min(length, width), random.uniform(0, 180)

    def solid(shape: Shape, at: tuple, size: tuple, name: str = name, tilt: float = 0) -> Solid:
        color = tuple(random.integers(30, 230, 3).tolist())
        return Solid(name, shape, at, size, color, yaw=yaw, tilt=tilt)

    if kind == "lying":
        diameter, height = min(diameter, height), max(diameter, height)
        x, y, _ = (x, y, 0) + rotation(z=yaw) @ (0, height / 2, 0)
        size = diameter, diameter, height
        return [solid(Shape.CYLINDER, (x, y, z + diameter / 2), size, tilt=90)]
    if kind == "leaning":
        tilt = random.uniform(15, 40)
        at = x, y, z + width / 2 * math.sin(math.radians(tilt))
        return [solid(Shape.BOX, at, (length, width, 0.03), tilt=tilt)]
    if kind == "stacked":
        upper = 0.6 * length, 0.6 * width, 0.3 * height + 0.02
        lower = solid(Shape.BOX, at, (length, width, height / 2), f"under_{name}")
        return [lower, solid(Shape.BOX, (x, y, z + height / 2), upper)]
    if kind == "lifted":
        lift = random.uniform(0.05, min(0.25, 0.35 * distance))
        return [solid(Shape.BOX, (x, y, z + lift), (diameter / 2 + 0.02,) * 3)]
    shape, size = {
        "box": (Shape.BOX, tuple(size)),
        "cylinder": (Shape.CYLINDER, (diameter, diameter, height)),
        "sphere": (Shape.SPHERE, (diameter,) * 3),
        "cup": (Shape.CUP, (diameter, diameter, height)),
        "bowl": (Shape.BOWL, (diameter, diameter, 0.4 * diameter)),
    }[kind]
    return [solid(shape, at, size)]
