"""Random table tops and bins: things that stand, lie, lean, touch and are stacked."""

import math
from dataclasses import replace

import numpy as np

from rgbd_segmentation.simulation.paths import View
from rgbd_segmentation.simulation.scene import Scene
from rgbd_segmentation.simulation.scenes import SCENES, TABLE_HEIGHT, furniture, on_table
from rgbd_segmentation.simulation.solids import Color, Pattern, Shape, Solid

_SHAPES = {
    Shape.BOX: 0.52,
    Shape.CYLINDER: 0.2,
    Shape.CUP: 0.11,
    Shape.BOWL: 0.07,
    Shape.SPHERE: 0.1,
}
_PRINTS = {Pattern.STRIPES: 0.5, Pattern.CHECKS: 0.3, Pattern.PRINT: 0.2}
_MAP_SIDE, _MAP_STEP = 480, 0.004  # the height map on which things are dropped
_TABLE_REACH, _BIN_REACH = (0.55, 0.33), (0.2, 0.1)  # of things' middles


def cluttered_scene(random: np.random.Generator) -> Scene:
    """Up to 18 things on a table or 24 in a bin, seen from any side. Parts are `thing/part`."""
    count, is_bin = int(random.integers(2, 19)), random.random() < 0.15
    spread = random.uniform(0.03, 0.05) * math.sqrt(count)
    slab_share = 0.8 if random.random() < (0.6 if is_bin else 0.08) else 0.08
    heights = np.zeros((_MAP_SIDE, _MAP_SIDE), np.float32)
    things: list[Solid] = []
    for index in range(count + 6 * is_bin):
        thing = _posed(_thing(f"thing_{index}", slab_share, random), things, random)
        if placed := _place(thing, heights, spread, _BIN_REACH if is_bin else _TABLE_REACH, random):
            things.append(placed)

    distance = (
        random.triangular(0.35, 0.8, 1.15) if random.random() < 0.8 else random.uniform(1.1, 2.2)
    )
    around = random.uniform(0, math.tau)
    down = math.radians(random.uniform(65, 89) if is_bin else random.triangular(15, 42, 88))
    reach = distance * math.cos(down)
    eye = on_table(
        reach * math.cos(around), reach * math.sin(around), 0.1 + distance * math.sin(down)
    )
    empty = SCENES["empty_table"]
    color, pattern = random_color(random), Pattern(random.choice([Pattern.PLAIN, Pattern.WOOD]))
    table = replace(empty["table"], color=color, pattern=pattern)
    solids = [table if solid.name == "table" else solid for solid in empty.solids]
    solids += _bin_walls(table.color, random.uniform(0.1, 0.25)) if is_bin else []
    if not is_bin and random.random() < 0.3:
        solids.append(_wall_behind(things, around + math.pi + random.uniform(-1.2, 1.2), random))
    things += [_on_floor(f"far_{index}", random) for index in range(random.integers(5))]
    solids += [part for thing in things for part in _parts(thing, random)]
    view = View(eye, on_table(*random.normal(0, 0.05, 2), 0.05))
    return Scene(tuple(solids), view, (*random.uniform(-4, 4, 2), 6.5))


def _on_floor(name: str, random: np.random.Generator) -> Solid:
    thing, heading = _thing(name, 0.05, random), random.uniform(0, math.tau)
    reach = random.uniform(0.9, 1.3)
    at = reach * math.cos(heading), 0.8 * reach * math.sin(heading), 0
    return replace(thing, at=at, size=tuple(random.uniform(1, 2.2) * np.array(thing.size)))


def _wall_behind(things: list[Solid], heading: float, random: np.random.Generator) -> Solid:
    outward = np.array([math.cos(heading), math.sin(heading)])
    gap = max((thing.at[:2] @ outward + thing.size[0] / 2 for thing in things), default=0.2)
    at = (*(gap + random.uniform(0.01, 0.1)) * outward, 0)
    wall = furniture("wall", at, (0.02, 3, 2), random_color(random))
    return replace(wall, yaw=math.degrees(heading))


def _bin_walls(color: Color, height: float) -> list[Solid]:
    x, y = np.add(_BIN_REACH, 0.12)
    places = [((side * x, 0), (0.015, 2 * y)) for side in (-1, 1)]
    places += [((0, side * y), (2 * x, 0.015)) for side in (-1, 1)]
    return [
        furniture(f"wall_{i}", on_table(*at), (*size, height), color)
        for i, (at, size) in enumerate(places)
    ]


def _parts(thing: Solid, random: np.random.Generator) -> list[Solid]:
    """Make some cylinders bottles, some cups mugs, and most balls lumpy toys."""
    width, _, height = thing.size
    pieces = [(thing.shape, (0, 0, 0), thing.size)]
    if thing.shape == Shape.CYLINDER and height > 2 * width and random.random() < 0.5:
        body, neck = height * random.uniform(0.55, 0.75), width * random.uniform(0.3, 0.5)
        pieces = [
            (Shape.CYLINDER, (0, 0, 0), (width, width, body)),
            (Shape.SPHERE, (0, 0, body - width / 2), (width, width, width)),
            (Shape.CYLINDER, (0, 0, body), (neck, neck, height - body)),
        ]
    elif thing.shape == Shape.CUP and random.random() < 0.6:
        pieces += [
            (Shape.BOX, (width / 2 + 0.015, 0, z * height), (0.03, 0.014, 0.008))
            for z in (0.2, 0.8)
        ]
        pieces += [(Shape.BOX, (width / 2 + 0.03, 0, 0.2 * height), (0.008, 0.014, 0.6 * height))]
    elif thing.shape == Shape.SPHERE and random.random() < 0.7:
        pieces = [(Shape.SPHERE, (0, 0, 0), tuple(width * random.uniform(0.6, 0.9, 3)))]
        for _ in range(random.integers(2, 6)):
            offset = width * random.uniform((-0.3, -0.3, 0), (0.3, 0.3, 0.45))
            pieces += [(Shape.SPHERE, offset, tuple(width * random.uniform(0.3, 0.6, 3)))]
    return [
        replace(
            thing,
            name=f"{thing.name}/{index}",
            shape=shape,
            size=size,
            at=tuple(thing.at + thing.pose[:3, :3] @ offset),
        )
        for index, (shape, offset, size) in enumerate(pieces)
    ]


def random_color(random: np.random.Generator) -> Color:
    """Anything from grey to vivid."""
    grey, vivid = random.uniform(40, 245), random.uniform(20, 245, 3)
    return tuple(grey + random.random() ** 0.7 * (vivid - grey))


def _draw(chances: dict, random: np.random.Generator) -> int:
    return random.choice(list(chances), p=list(chances.values()))


def _thing(name: str, slab_share: float, random: np.random.Generator) -> Solid:
    is_slab = random.random() < slab_share
    shape = Shape.BOX if is_slab else Shape(_draw(_SHAPES, random))
    if shape == Shape.BOX:
        size = random.uniform((0.02, 0.05, 0.08), (0.09, 0.2, 0.3))
        size *= random.choice([0.6, 1, 1.4, 1.9], p=[0.15, 0.68, 0.1, 0.07])
        size = (
            (*(random.uniform(0.7, 1.3) * size[1:]), random.uniform(0.006, 0.025))
            if is_slab
            else random.permutation(size)
        )
    else:
        widths = {Shape.CYLINDER: (0.04, 0.11), Shape.CUP: (0.07, 0.11), Shape.BOWL: (0.12, 0.22)}
        width = random.uniform(*widths.get(shape, (0.05, 0.18)))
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
        random_color(random),
        yaw=random.uniform(0, 360),
        pattern=Pattern.PLAIN if is_plain else Pattern(_draw(_PRINTS, random)),
        ink=random_color(random),
        period=random.uniform(0.02, 0.15),
    )


def _posed(thing: Solid, others: list[Solid], random: np.random.Generator) -> Solid:
    """Line some things up with the last one, and tip some over."""
    if others and random.random() < 0.35:
        thing = replace(thing, yaw=others[-1].yaw + random.normal(0, 4))
    if thing.shape == Shape.CYLINDER and thing.size[2] > thing.size[0] and random.random() < 0.3:
        thing = replace(thing, tilt=90)
    elif thing.size[2] < 0.025 and others and random.random() < 0.6:
        thing = replace(thing, tilt=random.uniform(1, 20))
    elif thing.shape == Shape.BOX and others and random.random() < 0.15:
        thing = replace(thing, tilt=random.uniform(10, 45))
    elif thing.shape == Shape.BOWL and random.random() < 0.2:
        thing = replace(thing, tilt=180)
    return thing


def _place(
    thing: Solid,
    heights: np.ndarray,
    spread: float,
    limits: tuple[float, float],
    random: np.random.Generator,
) -> Solid | None:
    """Drop a thing where it will not topple, sliding it along until there is such a place."""
    position, heading = random.normal(0, spread, 2), random.uniform(0, math.tau)
    may_stack = random.random() < (0.8 if thing.size[2] < 0.025 else 0.45)
    underside, top = _profile(thing)
    reach = len(top) // 2
    while (np.abs(position) < limits).all():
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
    x, y, z = (
        np.linspace(-side / 2, side / 2, int(side / _MAP_STEP * 1.5) + 2) for side in thing.size
    )
    lid = np.stack(np.meshgrid(x, y, 0), axis=-1).reshape(-1, 3)
    reaches = (
        np.abs(lid[:, 1]) / y[-1] if thing.shape == Shape.BOX else np.hypot(*lid.T[:2]) / x[-1]
    )
    lid, rim = lid[reaches <= 1], lid[(reaches <= 1) & (reaches > 1 - _MAP_STEP / y[-1])]
    levels = np.outer(z, (0, 0, 1))
    walls = (rim + levels[:, None]).reshape(-1, 3) if thing.tilt % 180 else rim
    points = np.concatenate([lid + levels[0], lid + levels[-1], walls])
    points = points @ thing.pose[:3, :3].T + thing.pose[:3, 3]
    places = (points[:, :2] / _MAP_STEP).round().astype(int)
    reach = min(np.abs(places).max(), 100)
    places = tuple(np.clip(places + reach, 0, 2 * reach).T)
    underside, top = np.full((2, 2 * reach + 1, 2 * reach + 1), [[[np.inf]], [[-np.inf]]])
    np.minimum.at(underside, places, points[:, 2])
    np.maximum.at(top, places, points[:, 2])
    return underside, top
