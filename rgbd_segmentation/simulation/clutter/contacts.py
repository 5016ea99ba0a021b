"""Scenes in which objects are hardest to tell apart: stacked, flush, or cut in two by another."""

import itertools

import numpy as np
from numpy.random import Generator

from rgbd_segmentation.simulation.clutter import furniture, goods
from rgbd_segmentation.simulation.clutter.heaps import Heap, grounded
from rgbd_segmentation.simulation.clutter.layouts import Layout, in_room
from rgbd_segmentation.simulation.clutter.materials import Materials
from rgbd_segmentation.simulation.clutter.meshes import PRISM, Body, block, moved, sweep


def in_contact(materials: Materials, random: Generator) -> Layout:
    """A few groups of objects on a table, seen from near by."""
    size = random.uniform((1.0, 0.8, 0.5), (1.8, 1.3, 0.9))
    heap, objects = Heap(*size[:2]), []
    for _ in range(random.integers(1, 6)):
        group = (_tower, _tower, _row, _screened, _cans)[random.integers(5)](materials, random)
        heap.bodies.clear()
        heap.place(
            moved(list(itertools.chain(*group)), z=random.uniform(0, 360)), 0.04, False, random
        )
        for placed in map(iter, heap.bodies):
            objects += [list(itertools.islice(placed, len(body))) for body in group]
    heap.bodies.clear()
    for _ in range(random.integers(4)):
        heap.drop(goods.draw(goods.GROCERIES, materials, random), 0.12, random)
    structure = moved(furniture.table(size, materials, random), (0, 0, -size[2]))
    for index in range(random.integers(5) * (random.random() < 0.3)):  # stickers and prints
        patch = sweep(
            PRISM,
            (*random.uniform(0.04, 0.22, 2), 1e-4 * (index + 1)),
            materials.goods(random)._replace(dropout=0.0),
            random.choice([0, 0, 1]),
        )
        structure += moved([patch], (*random.uniform(-0.28, 0.28, 2), 0), z=random.uniform(0, 360))
    layout = Layout(structure, objects + heap.bodies, (0.45, 1.25), (18, 65))
    return in_room(layout, size, materials, random)


def _item(materials: Materials, random: Generator) -> tuple[Body, np.ndarray]:
    body = goods.draw(
        {goods.box: 6, goods.can: 3, goods.book: 0.7, goods.cup: 0.5}, materials, random
    )
    if random.random() < 0.25:
        paint = materials.plain(random)
        body = [part._replace(material=paint) for part in body]
    return grounded(body)


def _tower(materials: Materials, random: Generator) -> list[Body]:
    items = [_item(materials, random) for _ in range(random.integers(2, 4))]
    items.sort(key=lambda item: -item[1][:2].min() * random.uniform(0.6, 1.4))
    bodies, height, disorder = [], 0.0, random.choice([0.1, 1])
    for body, size in items:
        at = (*random.normal(0, 0.012 * disorder, 2), height)
        bodies += [moved(body, at, z=random.normal(0, 30 * disorder))] * bool(height < 0.25)
        height += size[2]
    return bodies


def _row(materials: Materials, random: Generator) -> list[Body]:
    bodies, end, disorder = [], 0.0, random.choice([0, 0.015])
    for _ in range(random.integers(2, 5)):
        body, size = _item(materials, random)
        bodies.append(moved(body, (end + size[0] / 2, size[1] / 2 + random.normal(0, disorder), 0)))
        end += size[0] + random.exponential(0.001)
    return bodies


def _screened(materials: Materials, random: Generator) -> list[Body]:
    """A long box, with something tall on each side of it or lying across it."""
    size = random.uniform((0.18, 0.04, 0.03), (0.34, 0.16, 0.16))
    bodies = [[block(size, materials.goods(random, 0.65))]]
    for side in (-1, 1):
        width, height, along = random.uniform((0.035, 0.13, -0.04), (0.085, 0.3, 0.04))
        post = [
            sweep(PRISM, (width, width, height), materials.goods(random), random.choice([0.02, 1]))
        ]
        if side > 0 and random.random() < 0.4:
            bodies.append(moved(post, (along, height / 2, size[2] + width / 2), x=90))
        else:
            bodies.append(
                moved(post, (along, side * ((size[1] + width) / 2 + random.uniform(0, 0.07)), 0))
            )
    return bodies


def _cans(materials: Materials, random: Generator) -> list[Body]:
    """Cans of one kind, packed in a square. Some are plain all over."""
    width, height = random.uniform((0.05, 0.07), (0.085, 0.16))
    plain = [sweep(PRISM, (width, width, height), materials.plain(random))]
    can, size = grounded(plain if random.random() < 0.5 else goods.can(materials, random))
    pitch = size[:2] + random.uniform(0, 0.005)
    return [moved(can, (*(place * pitch), 0)) for place in np.ndindex(2, random.integers(1, 4))]
