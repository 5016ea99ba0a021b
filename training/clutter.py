"""Random table tops: things that stand, lie, lean, touch and are stacked."""

import math
from dataclasses import replace

import cv2
import numpy as np

from rgbd_segmentation.recordings.recording import RecordedFrame
from rgbd_segmentation.simulation.paths import View
from rgbd_segmentation.simulation.scene import Scene
from rgbd_segmentation.simulation.scenes import SCENES, TABLE_HEIGHT, on_table
from rgbd_segmentation.simulation.sensors import SENSORS, noise
from rgbd_segmentation.simulation.simulator import Simulator
from rgbd_segmentation.simulation.solids import Color, Pattern, Shape, Solid

_SHAPES = {
    Shape.BOX: 0.55,
    Shape.CYLINDER: 0.2,
    Shape.CUP: 0.13,
    Shape.BOWL: 0.08,
    Shape.SPHERE: 0.04,
}
_SENSORS = {"kinect": 0.7, "stereo": 0.2, "tof": 0.05, "ideal": 0.05}
_MAP_SIDE, _MAP_STEP = 400, 0.004  # the height map on which things are dropped


def cluttered_frame(seed: int) -> RecordedFrame:
    """One frame of a random scene, with its true objects."""
    random = np.random.default_rng(seed)
    sensor = SENSORS[random.choice(list(_SENSORS), p=list(_SENSORS.values()))]
    gain = random.uniform(0.5, 1.2)
    sensor = replace(
        sensor, disparity_noise=gain * sensor.disparity_noise, fixed_noise=gain * sensor.fixed_noise
    )
    frame = Simulator(sensor=sensor, seed=seed).render(cluttered_scene(random))
    depth = _rounded(frame.depth) if random.random() < 0.7 else frame.depth
    color = _weathered(frame.color, frame.objects, random)
    return RecordedFrame(str(seed), frame.camera, depth, color, objects=frame.objects * (depth > 0))


def cluttered_scene(random: np.random.Generator) -> Scene:
    """Between 2 and 18 things on a table, seen from any side."""
    count = int(random.integers(2, 19))
    spread = random.uniform(0.03, 0.05) * math.sqrt(count)
    heights = np.zeros((_MAP_SIDE, _MAP_SIDE), np.float32)
    solids: list[Solid] = []
    for index in range(count):
        thing = _thing(f"thing_{index}", random)
        if placed := _place(thing, solids, heights, spread, random):
            solids.append(placed)
    distance = random.uniform(0.65, 1.1) if random.random() < 0.8 else random.uniform(1.1, 1.7)
    around, down = random.uniform(0, math.tau), math.radians(random.triangular(20, 42, 88))
    reach = distance * math.cos(down)
    eye = on_table(reach * math.cos(around), reach * math.sin(around), distance * math.sin(down))
    empty = SCENES["empty_table"]
    table = replace(empty["table"], color=_color(random), pattern=Pattern(random.choice([0, 4])))
    furniture = [table if solid.name == "table" else solid for solid in empty.solids]
    view = View(eye, on_table(*random.normal(0, 0.05, 2), 0.05))
    return Scene((*furniture, *solids), view, (*random.uniform(-4, 4, 2), 6.5))


def _color(random: np.random.Generator) -> Color:
    grey, vivid = random.uniform(40, 245), random.uniform(20, 245, 3)
    return tuple(grey + random.random() ** 0.7 * (vivid - grey))


def _thing(name: str, random: np.random.Generator) -> Solid:
    shape = Shape(random.choice(list(_SHAPES), p=list(_SHAPES.values())))
    if shape == Shape.BOX:
        size = random.uniform((0.02, 0.05, 0.08), (0.09, 0.2, 0.3))
        size = random.permutation(size * random.choice([1, 1.4], p=[0.9, 0.1]))
    else:
        widths = {Shape.CYLINDER: (0.04, 0.11), Shape.CUP: (0.07, 0.11), Shape.BOWL: (0.12, 0.22)}
        width = random.uniform(*widths.get(shape, (0.05, 0.14)))
        is_pot = shape in (Shape.CYLINDER, Shape.CUP) and random.random() < 0.25
        width = random.uniform(0.12, 0.22) if is_pot else width
        ratios = {Shape.CYLINDER: (0.9, 3.2), Shape.CUP: (0.9, 1.5), Shape.BOWL: (0.35, 0.5)}
        ratio = random.uniform(*((0.3, 0.8) if is_pot else ratios.get(shape, (0.9, 1.1))))
        size = np.array([width, width, width * ratio])
    is_plain = random.random() < (0.75 if shape in (Shape.CUP, Shape.BOWL) else 0.45)
    return Solid(
        name,
        shape,
        (0, 0, 0),
        tuple(size),
        _color(random),
        yaw=random.uniform(0, 360),
        pattern=Pattern.PLAIN if is_plain else Pattern(random.choice([1, 2, 3], p=[0.5, 0.3, 0.2])),
        ink=_color(random),
        period=random.uniform(0.02, 0.15),
    )


def _place(
    thing: Solid,
    others: list[Solid],
    heights: np.ndarray,
    spread: float,
    random: np.random.Generator,
) -> Solid | None:
    """Drop a thing, or slide it out from the middle until it is free; None if it would topple."""
    if others and random.random() < 0.35:
        thing = replace(thing, yaw=others[-1].yaw + random.normal(0, 4))
    if thing.shape == Shape.CYLINDER and thing.size[2] > thing.size[0] and random.random() < 0.3:
        thing = replace(thing, tilt=90)
    elif thing.shape == Shape.BOX and others and random.random() < 0.15:
        thing = replace(thing, tilt=random.uniform(10, 45))
    elif thing.shape == Shape.BOWL and random.random() < 0.2:
        thing = replace(thing, tilt=180)
    position, heading = random.normal(0, spread, 2), random.uniform(0, math.tau)
    may_stack = random.random() < 0.45
    underside, top = _profile(thing)
    reach = len(top) // 2
    while abs(position[0]) < 0.55 and abs(position[1]) < 0.33:
        row, column = (position / _MAP_STEP).round().astype(int) + _MAP_SIDE // 2
        below = heights[row - reach : row + reach + 1, column - reach : column + reach + 1]
        lift, rest = float((below - underside).max()), -float(underside.min())
        is_held = thing.tilt % 90 > 0 or below[reach, reach] > lift - rest - 0.01
        if lift < rest + 0.001 or (may_stack and is_held and lift < 0.25):
            np.maximum(below, top + lift, out=below)
            x, y = (np.array([row, column]) - _MAP_SIDE // 2) * _MAP_STEP
            return replace(thing, at=(x, y, TABLE_HEIGHT + lift))
        position += _MAP_STEP * np.array([math.cos(heading), math.sin(heading)])
    return None


def _profile(thing: Solid) -> tuple[np.ndarray, np.ndarray]:
    """Maps of the lowest and the highest point of a thing's hull, centred on its `at`."""
    axes = [
        np.linspace(-side / 2, side / 2, int(side / _MAP_STEP * 1.5) + 2) for side in thing.size
    ]
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3)
    if thing.shape != Shape.BOX:
        points = points[np.hypot(*points[:, :2].T) <= thing.size[0] / 2]
    points = points @ thing.pose[:3, :3].T + thing.pose[:3, 3]
    places = (points[:, :2] / _MAP_STEP).round().astype(int)
    reach = min(np.abs(places).max(), 60)
    places = tuple(np.clip(places + reach, 0, 2 * reach).T)
    underside, top = np.full((2, 2 * reach + 1, 2 * reach + 1), [[[np.inf]], [[-np.inf]]])
    np.minimum.at(underside, places, points[:, 2])
    np.maximum.at(top, places, points[:, 2])
    return underside, top


def _rounded(depth: np.ndarray) -> np.ndarray:
    """A real sensor's matching window rounds off creases and small steps."""
    smooth = cv2.bilateralFilter(depth.astype(np.float32), 7, 10, 2.5)
    return np.where(depth > 0, smooth + 0.5, 0).astype(np.uint16)


def _weathered(color: np.ndarray, objects: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Add irregular print, uneven light, blur, and the slip between colour and depth."""
    picture = color.astype(np.float32)
    is_printed = random.random(objects.max() + 1) < 0.55
    is_printed[0] = False
    for _ in range(3):
        is_used = is_printed & (random.random(len(is_printed)) < 0.6)
        threshold = np.where(is_used, random.uniform(0.3, 1.3), np.inf)
        is_inked = (
            noise(objects.shape, random.choice([2.0, 6.0, 20.0]), random) > threshold[objects]
        )
        inks = np.float32([_color(random) for _ in threshold])
        picture[is_inked] = inks[objects[is_inked]]
    light = 1 + 0.06 * noise(objects.shape, 20.0, random)
    picture *= (random.uniform(0.6, 1.1) * light)[..., None]
    slip = np.column_stack([np.eye(2), random.normal(0, 1.5, 2)])
    picture = cv2.warpAffine(picture, slip, objects.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    return cv2.convertScaleAbs(cv2.GaussianBlur(picture, (5, 5), 1.0))
