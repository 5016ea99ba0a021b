"""What is not an object: rooms, tables, shelves, bins, chairs, people and sheets of paper."""

import numpy as np
from numpy.random import Generator

from rgbd_segmentation.simulation.clutter.materials import Materials
from rgbd_segmentation.simulation.clutter.meshes import BALL, PRISM, Body, block, moved, sweep


def room(reach: float, materials: Materials, random: Generator) -> Body:
    """A floor at height 0, and walls and furniture that stand at least `reach` from the origin."""
    parts = [block((24, 24, 0.1), materials.furnishing(random), (0, 0, -0.1))]
    for side in range(4):
        distance = reach + random.exponential(1.2)
        wall = [block((24, 0.1, 4), materials.furnishing(random, 0.3), (0, 0.05, 0))]
        if random.random() < 0.5:
            wall.append(block((24, 0.03, random.uniform(0.06, 0.15)), materials.plain(random)))
        for _ in range(random.integers(4)):  # doors, boards, sockets and pictures
            size = random.uniform((0.08, 0.005, 0.08), (1.4, 0.08, 1.5))
            wall.append(
                block(
                    size,
                    materials.goods(random),
                    (random.normal(0, 1.2), 0, random.uniform(0.2, 1.4)),
                )
            )
        parts += moved(moved(wall, (0, distance, 0)), z=90 * side)
    for _ in range(random.integers(7)):
        at = (reach + 0.5 + random.exponential(0.6), 0, 0)
        piece = moved(fixture(materials, random), at, z=random.uniform(0, 360))
        parts += moved(piece, z=random.uniform(0, 360))
    return parts


def fixture(materials: Materials, random: Generator) -> Body:
    """A piece of furniture, a flight of stairs or a person, standing about the origin."""
    makers = _chair, _chair, _person, _person, _cupboard, _desk, rack, _stairs
    return makers[random.integers(len(makers))](materials, random)


def cables(reach: float, materials: Materials, random: Generator) -> Body:
    """Long thin leads that wind over a surface at height 0."""
    parts, rubber = [], materials.plain(random, np.full(3, random.choice([0.06, 0.06, 0.8])))
    for _ in range(random.integers(1, 4)):
        thickness, heading = random.uniform(0.003, 0.006), random.uniform(0, 360)
        link, at, bend = (
            block((0.034, thickness, thickness), rubber),
            random.uniform(-reach, reach, 2),
            0.0,
        )
        for _ in range(random.integers(15, 35)):
            bend = 0.8 * bend + random.normal(0, 9)
            heading += bend
            step = 0.015 * np.array([np.cos(np.radians(heading)), np.sin(np.radians(heading))])
            parts += moved([link], (*(at + step), 0), z=heading)
            at = at + 2 * step
    return parts


def table(size: np.ndarray, materials: Materials, random: Generator) -> Body:
    """A top, square or round, whose surface is at the height `size[2]`, on four legs."""
    thickness, roundness = (
        random.uniform(0.02, 0.07),
        random.choice([0, 0.2, 1], p=[0.7, 0.15, 0.15]),
    )
    thickness = size[2] if random.random() < 0.12 else thickness
    top = sweep(PRISM, (*size[:2], thickness), materials.furnishing(random, 0.22), roundness)
    leg, paint = (0.045, 0.045, size[2] - 0.01), materials.plain(random)
    feet = [size * (x, y, 0) * (0.46 - 0.14 * roundness) for x in (-1, 1) for y in (-1, 1)]
    return moved([top], (0, 0, size[2] - thickness)) + [block(leg, paint, foot) for foot in feet]


def sheets(reach: float, materials: Materials, random: Generator) -> Body:
    """Paper that lies about on a surface at height 0."""
    parts, scale = [], random.choice([0.4, 0.8, 1])
    for index in range(random.integers(1, 8)):
        sheet = block((0.21 * scale, 0.28 * scale, 1e-4 * (index + 1)), materials.paper(random))
        parts += moved([sheet], (*random.uniform(-reach, reach, 2), 0), z=random.uniform(0, 360))
    return parts


def tote(size: np.ndarray, materials: Materials, random: Generator) -> Body:
    """A tote, a tray or an open carton, whose floor measures `size[:2]` and lies at height 0."""
    is_carton = random.random() < 0.25
    material = materials.cardboard(random) if is_carton else materials.plain(random)
    material = material._replace(dropout=min(material.dropout, 0.6), period=0.5)
    flare = 1.0 if is_carton else random.uniform(1.02, 1.45)
    if not is_carton and random.random() < 0.25:  # a hopper, perhaps of panels with screws
        flare, material = random.uniform(1.3, 2.4), materials.furnishing(random, 0.0)
    lip, ledge = (0.015, 0.0) if is_carton else random.uniform((0.02, 0), (0.14, 0.05))
    fillet = 0.0 if is_carton else random.uniform(0, 0.08)
    knee = 1 + 0.75 * (flare - 1)
    profile = [(0, 0.002), (1 - fillet, 0.002), (1 - fillet / 4, fillet / 3), (1, fillet + 0.003)]
    profile += [(knee, 0.75), (knee + ledge, 0.76), (flare + ledge, 1), (flare + ledge + lip, 1)]
    profile += [(flare + ledge + lip, 0.92), (flare + ledge + 0.01, 0.9), (1.02, 0)]
    parts = [sweep(profile, size, material, 0.0 if is_carton else random.uniform(0, 0.4))]
    if not is_carton and random.random() < 0.5:  # ribs and the recesses of handles
        rib = (
            random.uniform(0.01, 0.08),
            random.uniform(0.01, 0.04),
            size[2] * random.uniform(0.3, 0.9),
        )
        lean = np.degrees(np.arctan((flare - 1) * size[:2] / 2 / size[2]))
        for side in range(4):
            for along in np.linspace(-0.3, 0.3, 2 + side % 2) * size[side % 2]:
                at = (along, size[1 - side % 2] / 2, 0)
                parts += moved(
                    moved([block(rib, material)], at, x=-lean[1 - side % 2]), z=90 * side
                )
    return parts


def shelves(size: np.ndarray, materials: Materials, random: Generator) -> Body:
    """Compartments of this size, open towards -y. The middle one's floor is at height 0."""
    width, length, height = size
    material, board = materials.furnishing(random, 0.05), random.uniform(0.008, 0.03)
    parts = [block((3 * width, board, 3 * height), material, (0, (length + board) / 2, -height))]
    for step in range(-1, 3):
        parts.append(block((3 * width, length, board), material, (0, 0, step * height - board)))
        at = ((step - 0.5) * (width + board), 0, -height)
        parts.append(block((board, length, 3 * height), material, at))
    return parts


def pallet(size: np.ndarray, materials: Materials, random: Generator) -> Body:
    """Slats on bearers, `size[2]` high in all."""
    wood = materials.furnishing(random, 0.0)
    slat, bearer = (size[0], size[1] / 7, 0.02), (0.09, size[1], size[2] - 0.02)
    slats = [block(slat, wood, (0, y * size[1], bearer[2])) for y in np.linspace(-0.43, 0.43, 5)]
    return slats + [block(bearer, wood, (x * size[0], 0, 0)) for x in (-0.45, 0, 0.45)]


def rack(materials: Materials, random: Generator) -> Body:
    """Rails, pipes and posts, as around a robot's cell."""
    parts = []
    for _ in range(random.integers(4, 14)):
        size = (*random.uniform(0.015, 0.08, 2), random.uniform(1.3, 2.2))
        rail = [
            sweep(
                PRISM,
                size,
                materials.steel(random) if random.random() < 0.5 else materials.plain(random),
                random.choice([0, 1]),
            )
        ]
        is_level = random.random() < 0.65
        at = random.uniform((-0.35, -0.3, 0), (0.35, 0.3, 1)) * (1, 1, is_level) + (
            0,
            0.8 * is_level,
            0,
        )
        parts += moved(rail, at, x=90 * is_level + random.normal(0, 2))
    return parts


def _stairs(materials: Materials, random: Generator) -> Body:
    width, tread, rise = random.uniform((1.25, 0.25, 0.1), (3, 0.35, 0.2))
    stone, count = materials.furnishing(random, 0.1), random.integers(1, 7)
    return [block((width, tread, rise * (i + 1)), stone, (0, tread * i, 0)) for i in range(count)]


def _desk(materials: Materials, random: Generator) -> Body:
    return table(random.uniform((1.2, 0.6, 0.6), (2, 0.9, 0.9)), materials, random)


def _cupboard(materials: Materials, random: Generator) -> Body:
    size = random.uniform((0.5, 0.35, 1.3), (1.4, 0.6, 2.2))
    if random.random() < 0.4:
        return moved(shelves(size / (3, 1.5, 3), materials, random), (0, 0, size[2] / 3))
    return [block(size[::-1] if random.random() < 0.3 else size, materials.furnishing(random))]


def _chair(materials: Materials, random: Generator) -> Body:
    cover, frame, roundness = materials.plain(random), materials.plain(random), random.random()
    cushion = sweep(
        BALL ** (0.3, 1), random.uniform((0.42, 0.4, 0.03), (0.65, 0.55, 0.14)), cover, roundness
    )
    parts = moved([cushion], (0, 0, 0.42)) + moved([cushion], (0, 0.27, 0.72), x=80)
    if random.random() < 0.5:
        return parts + [
            block((0.03, 0.03, 0.44), frame, (x, y, 0))
            for x in (-0.19, 0.19)
            for y in (-0.19, 0.19)
        ]
    spoke = [block((0.3, 0.04, 0.04), frame, (0.15, 0, 0.05))]
    return [
        *parts,
        block((0.05, 0.05, 0.44), frame),
        *(moved(spoke, z=72 * i)[0] for i in range(5)),
    ]


def _person(materials: Materials, random: Generator) -> Body:
    shirt, trousers, skin = (
        materials.goods(random, 0.3),
        materials.plain(random),
        materials.plain(random),
    )
    limb = BALL ** (0.35, 1)
    parts = moved([sweep(limb, (0.4, 0.25, 0.72), shirt)], (0, 0, 0.8))
    parts += moved([sweep(BALL, (0.17, 0.2, 0.26), skin)], (0, 0, 1.48))
    for side in (-1, 1):
        leg, arm = sweep(limb, (0.16, 0.16, 0.95), trousers), sweep(limb, (0.09, 0.09, 0.7), shirt)
        parts += moved([leg], (0.1 * side, 0, 0.93), x=180 + random.normal(0, 12))
        parts += moved([arm], (0.23 * side, 0, 1.45), x=180 + random.normal(0, 35))
    return parts
