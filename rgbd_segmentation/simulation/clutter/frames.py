"""Frames of random cluttered scenes, with their true objects."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.simulation.clutter import photography, ranging
from rgbd_segmentation.simulation.clutter.layouts import LAYOUTS, Chances, Layout
from rgbd_segmentation.simulation.clutter.materials import Materials
from rgbd_segmentation.simulation.clutter.meshes import Body
from rgbd_segmentation.simulation.clutter.surfaces import see
from rgbd_segmentation.simulation.paths import look_at
from rgbd_segmentation.simulation.solids import rotation

_ATTEMPTS = 6  # at a view that no wall or chair blocks


class ClutterFrame(NamedTuple):
    """What a camera reports. The truth lies on the colour image, and covers depth's holes."""

    camera: Camera
    depth: np.ndarray  # HxW uint16 millimetres
    color: np.ndarray  # HxWx3 uint8 RGB
    objects: np.ndarray  # HxW uint16, 0 on structure
    up: np.ndarray  # in the optical frame


def clutter_frames(
    seed: int, materials: Materials, shape: tuple[int, int] = (240, 320), layouts: Chances = LAYOUTS
) -> Iterator[ClutterFrame]:
    """Endless frames of one random scene, each from a new place, with a new lens and sensor."""
    random = np.random.default_rng(seed)
    layout = list(layouts)[random.choice(len(layouts), p=list(layouts.values()))](materials, random)
    while True:
        yield render(layout, materials, shape, random)


def render(
    layout: Layout, materials: Materials, shape: tuple[int, int], random: Generator
) -> ClutterFrame:
    """One frame of a scene."""
    bodies = list(enumerate([layout.structure, *layout.objects]))
    solid, solid_ids = _parts(bodies, is_clear=False)
    clear, clear_ids = _parts(bodies, is_clear=True)
    for _ in range(_ATTEMPTS):
        focal = shape[1] * random.triangular(0.55, 0.85, 1.7 if random.random() < 0.2 else 1.15)
        span = random.uniform(*layout.spans)
        distance = max(span * focal / shape[1], 0.42)
        pose = _viewpoint(layout, distance, span, random)
        seen = see(solid, materials.textures, pose, focal, shape)
        if (seen.nearness > 2.2 / distance).mean() < 0.1:
            break
    camera = Camera(shape[1], shape[0], focal, focal, (shape[1] - 1) / 2, (shape[0] - 1) / 2)
    rows, columns = np.indices(shape, np.float32)
    rays = np.array([(columns - camera.cx) / focal, (rows - camera.cy) / focal, np.ones_like(rows)])

    casters = [part for part in solid if part.size.max() < 3.5]  # Lamps shine through walls.
    lamps = [
        photography.random_lamp(casters or solid, 1.6 * span, random)
        for _ in range(random.integers(1, 3))
    ]
    radiance, glare = photography.illuminate(solid, seen, rays, pose, lamps, random)
    objects = solid_ids.take(seen.parts)
    dropout = photography.per_pixel(solid, seen, "dropout")
    dropout += np.minimum(glare, 0.6) * random.uniform(0, 1.5) * (random.random() < 0.4)
    if random.random() < 0.2:  # A weak projector also loses black print.
        dropout += np.maximum(1 - seen.albedo[0] / random.uniform(0.15, 0.35), 0)
    if clear:
        glass = see(clear, materials.textures, pose, focal, shape)
        is_glass = glass.nearness > seen.nearness
        radiance = photography.through_glass(radiance, glass, is_glass, random)
        objects[is_glass] = clear_ids[glass.parts[is_glass]]
        dropout += is_glass * photography.per_pixel(clear, glass, "dropout")
    facing = -(rays * seen.normals).sum(axis=0) / np.sqrt(np.square(rays).sum(axis=0))
    depth = ranging.measure(seen.nearness, facing, dropout, focal, random)
    color = photography.expose(radiance, random)
    return ClutterFrame(camera, depth, color, objects, pose[2, :3])


def _parts(bodies: list[tuple[int, Body]], is_clear: bool) -> tuple[Body, np.ndarray]:
    """The clear or the opaque parts, and their bodies' ids, with a last 0 for no part."""
    chosen = [
        (part, id_) for id_, body in bodies for part in body if part.material.is_clear == is_clear
    ]
    return [part for part, _ in chosen], np.array([*(id_ for _, id_ in chosen), 0], np.uint16)


def _viewpoint(layout: Layout, distance: float, span: float, random: Generator) -> np.ndarray:
    """Most cameras are about upright, and the rest are rolled any way."""
    elevation = math.radians(random.uniform(*layout.elevations))
    arm = rotation(z=random.uniform(*layout.azimuths)) @ (
        0,
        -math.cos(elevation),
        math.sin(elevation),
    )
    target = np.array([*random.normal(0, 0.07 * span, 2), 0.06 * span])
    pose = look_at(target + distance * arm, target)
    roll = random.normal(0, 5) if random.random() < 0.75 else random.uniform(0, 360)
    pose[:3, :3] = pose[:3, :3] @ rotation(z=roll)
    return pose
