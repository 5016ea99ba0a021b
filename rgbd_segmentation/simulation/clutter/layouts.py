"""Whole scenes: table tops, bins, shelves, packed goods and floors. The world has z up."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rgbd_segmentation.simulation.clutter import furniture, goods
from rgbd_segmentation.simulation.clutter.heaps import Heap, grounded
from rgbd_segmentation.simulation.clutter.materials import Materials
from rgbd_segmentation.simulation.clutter.meshes import PRISM, Body, block, moved, sweep


class Layout(NamedTuple):
    """A scene whose objects are gathered about the origin, on a surface at height 0."""

    structure: Body
    objects: list[Body]
    spans: tuple[float, float]  # the least and the most metres that a picture of it should span
    elevations: tuple[float, float]  # degrees above the level, from which it may be seen
    azimuths: tuple[float, float] = (0, 360)  # degrees, from -y


def table_top(materials: Materials, random: Generator) -> Layout:
    """Objects that are spread out, or that touch, lean and are stacked."""
    size = random.uniform((0.7, 0.55, 0.3), (2.0, 1.4, 0.9))
    size[:2] *= 0.55 if random.random() < 0.2 else 1
    style = random.choice(["spread", "close", "piled"], p=[0.4, 0.42, 0.18])
    kinds = [goods.HOUSEHOLD, goods.DESK, goods.DESK if style == "spread" else goods.GROCERIES]
    chances, count = kinds[random.integers(3)], int(random.integers(4, 28))
    heap, yaw = Heap(*size[:2]), random.uniform(0, 360)
    for _ in range(count):
        body = goods.draw(chances, materials, random)
        yaw = yaw + random.normal(0, 3) if random.random() < 0.35 else random.uniform(0, 360)
        if style == "spread":
            heap.place(moved(body, z=yaw), 0.2 * size[:2].mean(), False, random)
        elif random.random() < (0.8 if style == "piled" else 0.08):
            heap.drop(body, 0.025 * math.sqrt(count), random)
        else:
            heap.place(moved(body, z=yaw), 0.03 * math.sqrt(count), random.random() < 0.45, random)
    structure = moved(furniture.table(size, materials, random), (0, 0, -size[2]))
    if random.random() < 0.22:
        structure += furniture.sheets(0.36 * size[:2].min(), materials, random)
    if random.random() < 0.12:
        structure += furniture.cables(0.4 * size[:2].min(), materials, random)
    spans = (0.55, 1.25) if style == "spread" else (0.35, 0.95)
    return in_room(Layout(structure, heap.bodies, spans, (18, 85)), size, materials, random)


def bin_heap(materials: Materials, random: Generator) -> Layout:
    """A bin that is empty or heaped, with mixed goods or with many of one kind."""
    size = random.uniform((0.24, 0.18, 0.07), (0.56, 0.4, 0.3))
    chances = (goods.HOUSEHOLD, goods.PACKETS)[random.integers(2)]
    stock = [
        goods.draw(chances, materials, random) for _ in range(random.choice([1, 2, 24, 24, 24]))
    ]
    heap = Heap(*(size[:2] + 0.02))
    counts = np.array([0, random.integers(1, 6), random.integers(6, 26)])
    for index in range(random.choice(counts, p=[0.08, 0.22, 0.7])):
        body = moved(stock[index % len(stock)], x=90 * (len(stock) < 3 and random.random() < 0.5))
        heap.drop(body, 0.17 * size[:2].mean(), random)
    stand = random.uniform((0.7, 0.6, 0.02), (1.6, 1.2, 0.8))
    structure = furniture.tote(size, materials, random)
    structure += moved(furniture.table(stand, materials, random), (0, 0, -stand[2] - 0.001))
    if random.random() < 0.3:
        beside = (0, size[1] + 0.3, -0.9)
        structure += moved(
            moved(furniture.rack(materials, random), beside, z=90), z=random.choice([0, 180])
        )
    if random.random() < 0.2:
        structure += moved(furniture.sheets(0.3, materials, random), (0, 0, -0.001))
    layout = Layout(structure, heap.bodies, (0.85 * size[0], 2.0 * size[0]), (45, 110))
    return in_room(layout, stand, materials, random)


def shelf(materials: Materials, random: Generator) -> Layout:
    """A few goods in one compartment."""
    size = random.uniform((0.3, 0.25, 0.26), (0.9, 0.45, 0.45))
    heap = Heap(*size[:2])
    for _ in range(random.integers(1, 14)):
        body = moved(goods.draw(goods.HOUSEHOLD, materials, random), z=random.normal(0, 25))
        heap.place(body, 0.1, random.random() < 0.2, random)
    structure = furniture.shelves(size, materials, random)
    layout = Layout(structure, heap.bodies, (0.4, 1.0), (5, 35), (-25, 25))
    return in_room(layout, size * (3, 3, 2), materials, random)


def packed(materials: Materials, random: Generator) -> Layout:
    """Cartons on a pallet, or packets or cans on a table, in rows with narrow gaps."""
    is_pallet = random.random() < 0.55
    if is_pallet:
        paint = materials.cardboard(random) if random.random() < 0.6 else materials.goods(random)
        item = [sweep(PRISM, random.uniform((0.15, 0.15, 0.1), (0.42, 0.42, 0.35)), paint, 0.01)]
        if random.random() < 0.4:  # tape
            item.append(
                block(item[0].size * (0, 1.002, 1.002) + (0.05, 0, 0), materials.cardboard(random))
            )
    else:
        item = goods.draw({goods.box: 1, goods.can: 1, goods.bottle: 0.2}, materials, random)
    item, size = grounded(item)
    gap = random.uniform(0.004, 0.025) if is_pallet else random.uniform(0.001, 0.012)
    counts, pitch = random.integers(2, 5, 2), size[:2] + gap
    layers, disorder, objects = random.choice([1, 1, 2]), random.choice([0, 1]), []
    for place in np.ndindex(*counts):
        for layer in range(layers - (random.random() < 0.15 * disorder)):
            at = (place - (counts - 1) / 2) * pitch + disorder * random.normal(0, gap / 5, 2)
            objects.append(moved(item, (*at, layer * size[2]), z=disorder * random.normal(0, 0.7)))
    span = float((counts * pitch).max() + size[2])
    if is_pallet:
        stand = np.array([*(counts * pitch + random.uniform(0, 0.3)), random.choice([0.021, 0.14])])
        structure = furniture.pallet(stand, materials, random) if stand[2] > 0.1 else []
    else:
        stand = random.uniform((1, 0.9, 0.5), (1.6, 1.2, 0.9))
        structure = furniture.table(stand, materials, random)
    spans = max(1.0 * span, 0.4), max(2.1 * span, 0.9)
    layout = Layout(moved(structure, (0, 0, -stand[2])), objects, spans, (30, 110))
    return in_room(layout, stand, materials, random)


def floor(materials: Materials, random: Generator) -> Layout:
    """Large and small things on the floor of a furnished room."""
    size = np.array([*random.uniform(1.2, 3, 2), 0])
    heap = Heap(*size[:2])
    for _ in range(random.integers(8)):
        body = moved(goods.draw(goods.FLOOR, materials, random), z=random.uniform(0, 360))
        heap.place(body, 0.3, random.random() < 0.3, random)
    structure = []
    for _ in range(random.integers(4) * (len(heap.bodies) < 4)):
        at = (random.uniform(0.7, 1.6) * bool(heap.bodies) + random.uniform(0, 0.6), 0, 0)
        piece = moved(furniture.fixture(materials, random), at, z=random.uniform(0, 360))
        structure += moved(piece, z=random.uniform(0, 360))
    layout = Layout(structure, heap.bodies, (1.0, random.choice([2.2, 4.5])), (6, 60))
    return in_room(layout, size * 0.8, materials, random)


# How often each sort of scene is drawn.
Chances = dict[Callable[[Materials, Generator], Layout], float]
LAYOUTS: Chances = {table_top: 0.52, bin_heap: 0.24, shelf: 0.04, packed: 0.07, floor: 0.13}


def in_room(layout: Layout, stand: np.ndarray, materials: Materials, random: Generator) -> Layout:
    """Add a room around a stand of this size, whose top is at height 0."""
    room = moved(furniture.room(stand[:2].max() / 2, materials, random), (0, 0, -stand[2]))
    objects = list(layout.objects)
    for _ in range(random.integers(3)):
        body = grounded(goods.draw(goods.FLOOR, materials, random))[0]
        at = (stand[:2].max() * 0.7 + random.uniform(0.4, 1), 0, -stand[2])
        objects.append(moved(moved(body, at, z=random.uniform(0, 360)), z=random.uniform(0, 360)))
    return layout._replace(structure=layout.structure + room, objects=objects)
