"""Dropping objects on to a surface, and on to each other."""

import math

import numpy as np
from numpy.random import Generator

from rgbd_segmentation.simulation.clutter.meshes import Body, joined, moved
from rgbd_segmentation.simulation.clutter.rasteriser import rasterise

_STEP = 0.005  # metres between the samples of a height map
_FAR = 50.0  # metres; from here a pinhole's view is as good as orthographic
_TOUCH = 0.002  # metres that count as resting on the surface
_HIGHEST = 0.28  # metres; nothing is put on a taller pile


class Heap:
    """The heights of what lies on a level rectangle about the origin, whose own height is 0."""

    def __init__(self, width: float, length: float) -> None:
        self._heights = np.zeros((int(length / _STEP), int(width / _STEP)), np.float32)
        self.bodies: list[Body] = []

    def place(self, body: Body, spread: float, may_stack: bool, random: Generator) -> None:
        """Slide a body out from near the middle until it can rest, if it ever can."""
        body, underside, top = _relief(body)
        position, heading = random.normal(0, spread, 2), random.uniform(0, math.tau)
        stride = 1.5 * _STEP * np.array([math.cos(heading), math.sin(heading)])
        while (below := self._window(position, top.shape)) is not None:
            lift = float((below - underside).max())
            is_held = below[len(top) // 2, top.shape[1] // 2] > lift - 0.01
            if lift < _TOUCH or (may_stack and is_held and lift < _HIGHEST):
                self._rest(body, position, lift, top)
                return
            position += stride

    def drop(self, body: Body, spread: float, random: Generator) -> None:
        """Of a few tilts and places, take the one where the body lies lowest."""
        options = []
        for tilt in (0, random.uniform(3, 20), random.uniform(10, 50)):
            turned = moved(body, x=tilt * bool(self.bodies), z=random.uniform(0, 360))
            turned, underside, top = _relief(turned)
            for position in random.normal(0, spread, (4, 2)):
                if (below := self._window(position, top.shape)) is not None:
                    # Goods give a little, and would settle further than a rigid drop lets them.
                    lift = max(float((below - underside).max()) - 0.006, 0)
                    gap = (underside + lift - below)[np.isfinite(top)].mean()
                    if lift < _HIGHEST / 2:
                        options.append((gap + 0.2 * lift, turned, position, lift, top))
        if options:
            self._rest(*min(options, key=lambda option: option[0])[1:])

    def _window(self, position: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
        rows, columns = self._heights.shape
        row = round(position[1] / _STEP + (rows - shape[0]) / 2)
        column = round(position[0] / _STEP + (columns - shape[1]) / 2)
        if 0 <= row <= rows - shape[0] and 0 <= column <= columns - shape[1]:
            return self._heights[row : row + shape[0], column : column + shape[1]]
        return None

    def _rest(self, body: Body, position: np.ndarray, lift: float, top: np.ndarray) -> None:
        below = self._window(position, top.shape)
        assert below is not None
        np.maximum(below, top + lift, out=below)
        self.bodies.append(moved(body, (*position, lift)))


def grounded(body: Body) -> tuple[Body, np.ndarray]:
    """A body moved so that the base of its box is centred on the origin, and that box's size."""
    vertices = joined(body)[0]
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    return moved(body, -low - (high - low) * (0.5, 0.5, 0)), high - low


def _relief(body: Body) -> tuple[Body, np.ndarray, np.ndarray]:
    """A grounded body, with maps of its underside and its top, which are infinite beside it."""
    body, size = grounded(body)
    vertices, triangles = joined(body)
    shape = int(size[1] / _STEP) + 2, int(size[0] / _STEP) + 2
    maps = []
    for side in (1, -1):
        nearness = rasterise(
            vertices * (1, 1, side) + (0, 0, _FAR), triangles, _FAR / _STEP, shape
        )[0]
        nearness[shape[0] // 2, shape[1] // 2] += (not nearness.any()) / _FAR  # thinner than a step
        with np.errstate(divide="ignore"):
            maps.append(side * (1 / nearness - _FAR))
    return body, maps[0], maps[1]
