"""Random objects, each lying or standing as it would on a table. Sizes are in metres."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from rgbd_segmentation.simulation.clutter.materials import Materials
from rgbd_segmentation.simulation.clutter.meshes import (
    BALL,
    PRISM,
    Body,
    Part,
    block,
    moved,
    ring,
    sweep,
)

Maker = Callable[[Materials, Generator], Body]


def box(materials: Materials, random: Generator) -> Body:
    """A packet on any of its sides, perhaps with a cap or a lid of another colour."""
    size = random.permutation(random.uniform((0.02, 0.05, 0.07), (0.09, 0.18, 0.28)))
    size *= random.choice([0.55, 1, 1.35], p=[0.25, 0.65, 0.1])
    material = (
        materials.cardboard(random) if random.random() < 0.1 else materials.goods(random, 0.75)
    )
    roundness = random.choice([0.02, 0.08, 0.4], p=[0.5, 0.35, 0.15])
    body = [sweep(PRISM, size, material, roundness)]
    if random.random() < 0.2:
        body += moved(
            [sweep(PRISM, size * (1.01, 1.01, 0.02), materials.goods(random), roundness)],
            (0, 0, size[2]),
        )
    if random.random() < 0.12:
        cap = sweep(PRISM, (*[0.45 * size[:2].min()] * 2, 0.014), materials.plain(random))
        body += moved([cap], size * (0.2, 0.2, 1))
    return body


def book(materials: Materials, random: Generator) -> Body:
    """A book, a telephone, a card or a blister pack."""
    size = random.uniform((0.09, 0.14, 0.004), (0.22, 0.3, 0.028))
    size[:2] *= random.choice([0.45, 1], p=[0.3, 0.7])
    cover = block((*size[:2], 0.001), materials.goods(random, 0.75), (0, 0, size[2]))
    is_bound = random.random() < 0.5
    pages = materials.plain(random, np.full(3, 0.85)) if is_bound else cover.material
    body = [block(size, pages), cover]
    if random.random() < 0.12:
        blister = sweep(PRISM, size * (0.6, 0.6, 0) + (0, 0, 0.015), materials.goods(random), 0.5)
        body += moved([blister], (0, 0, size[2]))
    return body


def can(materials: Materials, random: Generator) -> Body:
    """A tin, a tube, a tub or a paper cup with its lid on."""
    width = random.uniform(0.04, 0.1) * random.choice([1, 2], p=[0.88, 0.12])
    height = min(width * random.uniform(0.35, 3), 0.27)
    foot = random.choice([1, random.uniform(0.65, 0.95)], p=[0.7, 0.3])
    side = sweep(((0, 0), (foot, 0), (1, 1)), (width, width, height), materials.goods(random, 0.8))
    lid = materials.steel(random) if random.random() < 0.35 else materials.goods(random, 0.25)
    rim = ((0.98, 0), (1, 0), (1, 1), (0.9, 1), (0.87, random.uniform(0.3, 1)), (0, 0.7))
    size = (*[width * random.uniform(1, 1.08)] * 2, random.uniform(0.004, 0.02))
    return _toppled([side, *moved([sweep(rim, size, lid)], (0, 0, height))], 0.25, random)


def bottle(materials: Materials, random: Generator) -> Body:
    """Round or flat, opaque or clear, with a cap and perhaps a label."""
    width = random.uniform(0.04, 0.1)
    size = np.array([width, width * random.choice([1, 0.6]), width * random.uniform(1.6, 3.4)])
    neck, shoulder, waist = random.uniform((0.25, 0.5, 0.85), (0.6, 0.85, 1))
    profile = [(0, 0), (0.9, 0), (1, 0.05), (waist, shoulder / 2), (1, shoulder)]
    profile += [(0.5 + neck / 1.7, 0.35 + 0.62 * shoulder), (neck, 0.7 + 0.3 * shoulder), (neck, 1)]
    material = materials.glass(random) if random.random() < 0.22 else materials.goods(random, 0.3)
    cap = sweep(
        PRISM, (*size[:2] * neck * 1.12, random.uniform(0.01, 0.035)), materials.plain(random)
    )
    body = [sweep(profile, size, material), *moved([cap], (0, 0, size[2]))]
    if random.random() < 0.6:
        label = sweep(
            ((1, 0), (1, 1)), size * (1.02, 1.02, 0.6 * shoulder), materials.printed(random)
        )
        body += moved([label], (0, 0, 0.15 * size[2]))
    return _toppled(body, 0.3, random)


def cup(materials: Materials, random: Generator) -> Body:
    """A mug, a beaker, a glass or a pot."""
    width, foot = random.uniform(0.055, 0.1), random.uniform(0.65, 1)
    size = np.array([width, width, width * random.uniform(0.85, 1.7)])
    size *= (2, 2, 0.8) if random.random() < 0.12 else (1, 1, 1)
    is_glass = random.random() < 0.25
    outside = materials.glass(random) if is_glass else materials.goods(random, 0.35)
    inside = outside if is_glass or random.random() < 0.6 else materials.plain(random)
    body = [
        sweep(((0, 0), (foot, 0), (1, 1), (0.93, 1)), size, outside),
        sweep(((0.93, 1), (0.9 * foot, 0.07), (0, 0.07)), size, inside),
    ]
    if not is_glass and random.random() < 0.55:
        handle = ring(0.05, 0.65 * size[2], 0.011, outside)
        body += moved([handle], (size[0] / 2 + 0.01, 0.005, size[2] / 2), x=90)
    return _toppled(body, 0.12, random)


def dish(materials: Materials, random: Generator) -> Body:
    """A bowl, a plate or a small tray, perhaps upside down."""
    is_plate = random.random() < 0.4
    width = random.uniform(0.15, 0.27) if is_plate else random.uniform(0.1, 0.22)
    height = random.uniform(0.012, 0.03) if is_plate else width * random.uniform(0.28, 0.55)
    radii = np.linspace(random.uniform(0.55, 0.7) if is_plate else 0.35, 1, 6)
    rise = np.linspace(0, 1, 6) ** (
        random.uniform(0.7, 1.3) if is_plate else random.uniform(1.5, 3)
    )
    wall, floor = np.column_stack([radii, rise]), 0.004 / height
    inner = wall[::-1] * (0.96, 1 - floor) + (0, floor)
    is_white = random.random() < 0.4
    outside = materials.plain(random, np.full(3, 0.9)) if is_white else materials.goods(random, 0.2)
    inside = outside if random.random() < 0.75 else materials.goods(random, 0.3)
    roundness, length = (1, width) if random.random() < 0.88 else (0.4, 0.7 * width)
    body = [
        sweep([(0, 0), *wall, inner[0]], (width, length, height), outside, roundness),
        sweep([*inner, (0, floor)], (width, length, height), inside, roundness),
    ]
    return moved(body, x=180 * (random.random() < 0.12))


def fruit(materials: Materials, random: Generator) -> Body:
    """A ball, a lumpy fruit, a computer mouse, or something long and bent."""
    size = random.uniform(0.035, 0.11) * random.uniform(0.85, 1.15, 3)
    is_long = random.random() < 0.4
    if is_long:
        size = np.array([*[random.uniform(0.025, 0.05)] * 2, random.uniform(0.1, 0.22)])
    part = sweep(BALL ** (random.uniform(0.5, 1), 1), size, materials.goods(random, 0.15))
    part.vertices[:, 0] += is_long * random.uniform(0, 6) * (part.vertices[:, 2] - size[2] / 2) ** 2
    return moved([_crumpled(part, 0.03 * size.min(), random)], x=90 * is_long)


def bag(materials: Materials, random: Generator) -> Body:
    """A crumpled pouch, a sponge or a folded cloth."""
    size = random.uniform((0.06, 0.09, 0.015), (0.18, 0.25, 0.07))
    material = materials.goods(random, 0.75)._replace(gloss=random.random())
    part = sweep(BALL ** (1, random.uniform(1, 1.5)), size, material, random.uniform(0.1, 0.6))
    return [_crumpled(part, random.uniform(0.001, 0.005), random)]


def toy(materials: Materials, random: Generator) -> Body:
    """A trunk with limbs: an animal, a drill, a clamp or a stapler."""
    size = random.uniform((0.025, 0.025, 0.06), (0.08, 0.07, 0.17))
    colors = [materials.goods(random, 0.15), materials.plain(random)]
    profile, roundness = (BALL, 1) if random.random() < 0.5 else (PRISM, random.uniform(0.2, 1))
    body = [_crumpled(sweep(profile, size, colors[0], roundness), 0.001, random)]
    for _ in range(random.integers(1, 6)):
        limb_size = size * random.uniform(0.3, 0.9, 3)
        limb = sweep(profile, limb_size, colors[random.random() < 0.35], roundness)
        at = (0, 0, size[2] * random.uniform(0.15, 0.85))
        body += moved([limb], at, y=random.uniform(0, 360), z=random.normal(0, 20))
    return _toppled(body, 0.65, random)


def pen(materials: Materials, random: Generator) -> Body:
    """A pen, a marker or a screwdriver."""
    width, length = random.uniform(0.008, 0.02), random.uniform(0.07, 0.13)
    barrel = sweep(PRISM, (width, width, length), materials.goods(random, 0.3))
    tip_size = (*[width * random.uniform(0.5, 1.15)] * 2, random.uniform(0.025, 0.07))
    tip = sweep(((1, 0), (0.9, 0.8), (0, 1)), tip_size, materials.plain(random))
    return moved([barrel, *moved([tip], (0, 0, length))], x=90)


def utensil(materials: Materials, random: Generator) -> Body:
    """A spoon, a fork, a knife, a brush or a pair of scissors."""
    head = materials.steel(random) if random.random() < 0.7 else materials.plain(random)
    grip = head if random.random() < 0.5 else materials.plain(random)
    length, width, thickness = random.uniform((0.08, 0.008, 0.003), (0.14, 0.018, 0.01))
    if random.random() < 0.25:
        loop = moved([ring(0.03, 0.048, 0.008, grip)], (0, -0.05, 0))
        half, angle = (
            [block((0.01, length, 0.003), head, (0, 0.02, 0)), *loop],
            random.uniform(8, 22),
        )
        return moved(half, z=angle) + moved(half, z=-angle)
    size = random.uniform((0.015, 0.04, 0.003), (0.042, 0.09, 0.012))
    end = sweep(BALL, size, head, random.uniform(0.4, 1))
    handle = sweep(PRISM, (width, length, thickness), grip, 0.8)
    return [handle, *moved([end], (0, (length + size[1]) / 2 - 0.008, 0))]


def appliance(materials: Materials, random: Generator) -> Body:
    """A keyboard, an open laptop, a monitor or a roll of tape."""
    kind, case = (
        random.random(),
        materials.plain(random, np.full(3, random.choice([0.07, 0.1, 0.7]))),
    )
    if kind < 0.25:
        width, thickness = random.uniform(0.06, 0.12), random.uniform(0.012, 0.025)
        return [ring(width, width, thickness, materials.plain(random))]
    width, length = random.uniform((0.28, 0.13), (0.45, 0.25))
    keys = materials.printed(random)._replace(base=case.base, tint=np.full(3, 0.15), period=0.08)
    base = block((width, length, random.uniform(0.012, 0.03)), keys._replace(dropout=case.dropout))
    screen = block((width, 0.012, 0.65 * width), materials.plain(random, np.full(3, 0.05)))
    if kind < 0.55:
        return [base]
    if kind < 0.8:
        return [base, *moved([screen], (0, length / 2, 0.01), x=-random.uniform(0, 30))]
    foot = sweep(PRISM, (0.2, 0.16, 0.015), case, random.random())
    return [foot, block((0.05, 0.03, 0.2), case, (0, 0.025, 0)), *moved([screen], (0, 0, 0.1))]


def bulky(materials: Materials, random: Generator) -> Body:
    """A carton, a drum or a long bar."""
    kind = random.random()
    material = materials.cardboard(random) if random.random() < 0.5 else materials.goods(random)
    if kind < 0.2:
        size = random.uniform((0.03, 0.5, 0.03), (0.12, 1.18, 0.12))
        return [block(size, material)]
    size = random.uniform(0.25, 0.7) * random.uniform((0.6, 0.6, 0.25), (1.2, 1.2, 1.2))
    return [sweep(PRISM, size, material, 1.0 if kind > 0.85 else 0.01)]


def _toppled(body: Body, chance: float, random: Generator) -> Body:
    return moved(body, x=90) if random.random() < chance else body


def _crumpled(part: Part, metres: float, random: Generator) -> Part:
    waves = random.normal(0, 5 / part.size.max(), (3, 3))
    ripples = np.sin(part.vertices @ waves) + np.sin(part.vertices @ waves.T * 2.7 + 1)
    return part._replace(vertices=part.vertices + metres * ripples)


# How often each kind is drawn, for each sort of scene.
HOUSEHOLD: dict[Maker, float] = {
    box: 5, book: 2, can: 3, bottle: 2, cup: 2, dish: 1.7, fruit: 1.5, bag: 1, toy: 2, pen: 0.7,
    utensil: 0.7, appliance: 0.3,
}  # fmt: skip
DESK: dict[Maker, float] = {**HOUSEHOLD, box: 2, book: 3, pen: 4, utensil: 5, appliance: 1.2}
PACKETS: dict[Maker, float] = {box: 4, book: 5, bag: 3, can: 1, bottle: 1, toy: 1.5, pen: 0.5}
GROCERIES: dict[Maker, float] = {box: 8, can: 3, book: 1, cup: 1, dish: 1, bottle: 1}
FLOOR: dict[Maker, float] = {bulky: 6, box: 2, book: 1, bottle: 1, can: 1, toy: 1, fruit: 1}


def draw(chances: dict[Maker, float], materials: Materials, random: Generator) -> Body:
    """One object of a kind drawn by these chances."""
    weights = np.array(list(chances.values()), float)
    return list(chances)[random.choice(len(weights), p=weights / weights.sum())](materials, random)
