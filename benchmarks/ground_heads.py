"""Random head motions in furnished rooms, on random mounts, with neither up nor height given."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.ground_drives import true_heights
from rgbd_segmentation import Camera, Result, Segmenter
from rgbd_segmentation.simulation.paths import View
from rgbd_segmentation.simulation.scene import Scene
from rgbd_segmentation.simulation.scenes import ROOM, SLATE, furniture
from rgbd_segmentation.simulation.simulator import Simulator
from rgbd_segmentation.simulation.solids import FACES_PER_SOLID, Solid, Vector
from rgbd_segmentation.simulation.terrain import mounted
from rgbd_segmentation.simulation.truth import SimulatedFrame

CAMERA = Camera(width=320, height=240, fx=262.5, fy=262.5, cx=159.5, cy=119.5)
FRAMES = 30
_SENSORS = ("kinect", "stereo", "tof")
_ROLLS = (0, 0, 0, 90, 180, 270)
_RAISED = 0.1  # metres; ground that is really this high is wrong


class Score(NamedTuple):
    """Frames of one head motion."""

    is_upright: bool
    wall: int  # with ground on a wall or the ceiling
    furniture: int  # with ground on furniture, though something well below its top is in view
    with_floor: int  # in which a fifth of the image or more is floor
    with_ground: int  # of those, the ones that give ground


def random_room(random: np.random.Generator) -> Scene:
    """A room, with each of a bed, a desk under a shelf, a table and some boxes half of the time."""
    width, depth = random.uniform(3.5, 7, 2)
    solids = [replace(ROOM, at=(0, 0, 0), size=(width, depth, random.uniform(2.4, 3)))]

    def add(at: Vector, size: Vector, yaw: float = 0.0) -> None:
        solids.append(replace(furniture(f"thing_{len(solids)}", at, size, SLATE), yaw=yaw))

    if random.random() < 0.5:
        add((0.8 - width / 2, 1 - depth / 2, 0), (1.6, 2, 0.5))
    if random.random() < 0.5:
        add((0, depth / 2 - 0.4, 0), (2, 0.8, 0.74))
        add((0, depth / 2 - 0.15, 1.32), (1.6, 0.3, 0.03))
    if random.random() < 0.5:
        x, y = random.uniform(-0.8, 0.8, 2)
        add((x, y, 0.7), (1.4, 0.8, 0.04))
        for dx, dy in ((-0.6, -0.3), (-0.6, 0.3), (0.6, -0.3), (0.6, 0.3)):
            add((x + dx, y + dy, 0), (0.05, 0.05, 0.7))
    for _ in range(random.integers(2) * 4):
        x, y = random.uniform(-0.45, 0.45, 2) * (width, depth)
        add((x, y, 0), tuple(random.uniform(0.2, 0.7, 3)), random.uniform(0, 90))
    return Scene(tuple(solids), View((0, 0, 1), (0, 1, 1)))


def look_around(seed: int) -> Iterator[tuple[float, SimulatedFrame, Result]]:
    """The head sweeps between 45 degrees up and 65 down. Yields the mount's roll too."""
    random = np.random.default_rng(seed)
    scene = random_room(random)
    eye = _free_place(scene.solids, random)
    roll = random.choice(_ROLLS) + random.normal(0, 2) if seed % 8 else random.uniform(0, 360)
    pitches = np.interp(np.linspace(0, 2, FRAMES), range(3), random.uniform(-45, 65, 3))
    yaws = random.uniform(0, 360) + np.arange(FRAMES) * random.uniform(-3, 3)
    simulator = Simulator(CAMERA, _SENSORS[seed % len(_SENSORS)], seed=seed, color=False)
    segmenter = Segmenter(CAMERA, min_plane_pixels=150)
    for pitch, yaw in zip(pitches, yaws, strict=True):
        truth = simulator.render(scene, mounted(*eye, pitch=pitch, yaw=yaw, roll=roll))
        yield roll, truth, segmenter.process(truth.depth)


def score_head(seed: int) -> Score:
    wall = on_furniture = with_floor = with_ground = 0
    for roll, truth, result in look_around(seed):  # noqa: B007 (the roll stays the same)
        heights = true_heights(result.ground, truth)
        is_raised = heights > _RAISED
        if is_raised.any():
            rays = result.ground[is_raised, :2] / result.ground[is_raised, 2:]
            columns, rows = np.rint(CAMERA.pixels_at(rays)).astype(int).T
            if (truth.faces[rows, columns] < FACES_PER_SOLID).any():
                wall += 1
            else:
                on_furniture += (truth.heights < np.median(heights[is_raised]) - _RAISED).any()
        if truth.floor.mean() > 0.2:
            with_floor, with_ground = with_floor + 1, with_ground + (len(heights) > 0)
    return Score(abs((roll + 180) % 360 - 180) < 10, wall, on_furniture, with_floor, with_ground)


def _free_place(solids: tuple[Solid, ...], random: np.random.Generator) -> np.ndarray:
    room, *things = solids
    while True:
        place = random.uniform(-1, 1, 2) * (np.divide(room.size[:2], 2) - 0.5)
        eye = np.array([*place, random.uniform(0.3, 1.7)])
        gaps = [abs(eye - thing.pose[:3, 3]) - np.divide(thing.size, 2) for thing in things]
        if all(gap.max() > 0.3 for gap in gaps):
            return eye
