"""Plots of 2x2 cells, in lanes that run away from the robot, whichever way the camera is turned.

Positions are in the robot's frame: `ahead` and `aside` from the point under the camera, and
`height` above the plane that it stands on.
"""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.geometry.vectors import Vector, across, cross, dot, unit
from rgbd_segmentation.scene.cells import Optics
from rgbd_segmentation.sensor.noise import level_deviation, pixel_deviation

# A plot's states. VOID has no depth. UNSURE is neither ground nor surely a step away from it.
VOID, GROUND, UNSURE, ABOVE, BELOW = range(5)

PLOT = np.dtype(
    [
        ("height", "f4"),
        ("spread", "f4"),  # by which a cell's height differs from that, at most
        ("ahead", "f4"),
        ("aside", "f4"),
        ("distance", "f4"),  # to it, or to where its ray passes through the floor
        ("deviation", "f4"),  # of a height measured here
        ("spacing", "f4"),  # to the next plot, on a level floor
        ("dip", "f4"),  # the sine of its ray's angle below the floor's horizon
        ("level", "f4"),  # the height of the ground here, or where that was last seen
        ("ceiling", "f4"),  # anything higher is an obstacle
        ("plane", "i4"),  # the row of its plane, or one past the last
        ("state", "u1"),
        ("is_uneven", "?"),  # no ground, or ground with a part that is not
        ("is_clear", "?"),  # ground, by its neighbours too
        ("is_ignored", "?"),  # void because the user masked it
        ("is_edge", "?"),  # of a drop
    ],
    align=True,
)


class Footing(NamedTuple):
    """The plane that the robot stands on, and what it can drive over."""

    normal: Vector  # NOWHERE if the floor is unknown
    offset: float
    plane: int  # the row of its plane; none if it is out of view
    misfit: float  # the height above that plane at which the robot is said to stand
    max_step: float
    max_grade: float  # rise over run


class Lanes(NamedTuple):
    """End to end, the lanes hold the image's plots at `first + row * down + column * right`."""

    number: int
    length: int
    first: int
    down: int
    right: int
    ahead: Vector
    aside: Vector


def lay_lanes(rows: int, columns: int, normal: Vector, fy: float) -> Lanes:
    """Lanes along the image's rows or columns, towards the side that is most nearly up."""
    x, y, _ = normal
    if abs(x) > abs(y):
        heading = math.copysign(1, x), 0.0, 1.0
        order = (rows, columns, *((0, columns, 1) if x > 0 else (columns - 1, columns, -1)))
    else:
        heading = 0.0, 1.0 if y > 0 else -1.0, 1.0
        order = (columns, rows, *((0, 1, rows) if heading[1] * fy > 0 else (rows - 1, -1, rows)))
    return Lanes(*order, *_axes(heading, normal))


@kernel
def _axes(heading: Vector, normal: Vector) -> tuple[Vector, Vector]:
    ahead = unit(across(heading, normal))
    return ahead, cross(normal, ahead)


@inline
def plot_of(plots: np.ndarray, lanes: Lanes, row: int, column: int) -> np.record:
    """The plot that holds a cell, among all lanes laid end to end."""
    return plots[lanes.first + (row >> 1) * lanes.down + (column >> 1) * lanes.right]


def mask_plots(plots: np.ndarray, lanes: Lanes, ignore: np.ndarray) -> None:
    """Set `is_ignored` from a mask with one value for each plot."""
    rows, columns = np.nonzero(ignore)
    plots["is_ignored"][lanes.first + rows * lanes.down + columns * lanes.right] = True


@kernel
def measure_plots(
    cells: np.ndarray,
    optics: Optics,
    footing: Footing,
    lanes: Lanes,
    labels: np.ndarray,
    ids: np.ndarray,
    plots: np.ndarray,
) -> None:
    """Fill in all of each plot that does not depend on its neighbours."""
    plane, label, side = len(ids), 0, optics.side
    angle = 2 * side / optics.fx
    for row in range(0, cells.shape[0], 2):
        for column in range(0, cells.shape[1], 2):
            count, x, y, z, height = 0, 0.0, 0.0, 0.0, 0.0
            low, high = math.inf, -math.inf
            for r, c in ((0, 0), (0, 1), (1, 0), (1, 1)):
                cell = cells[row + r, column + c]
                if cell.z > 0:
                    count, height = count + 1, height + cell.height
                    low, high = min(low, cell.height), max(high, cell.height)
                    x, y, z = x + cell.x * cell.z, y + cell.y * cell.z, z + cell.z
            plot, ray = plot_of(plots, lanes, row, column), (cell.x, cell.y, 1.0)
            plot.dip = -dot(ray, footing.normal) / math.sqrt(dot(ray, ray))
            plot.state = UNSURE if count else VOID
            if count == 0:
                continue
            share = 1 / count
            point = x * share, y * share, z * share
            plot.height, z = height * share, point[2]
            plot.spread = max(high - plot.height, plot.height - low)
            plot.ahead, plot.aside = dot(point, lanes.ahead), dot(point, lanes.aside)
            nearer = footing.offset / (footing.offset - min(plot.height, 0))
            plot.distance = math.sqrt(plot.ahead**2 + plot.aside**2) * nearer
            error = level_deviation(optics.noise, z) ** 2 + pixel_deviation(optics.noise, z) ** 2
            plot.deviation = math.sqrt(error) * footing.offset / z
            plot.spacing = angle * z * z / footing.offset
            if labels[(row + 1) * side, (column + 1) * side] != label:
                label, plane = labels[(row + 1) * side, (column + 1) * side], 0
                while plane < len(ids) and ids[plane] != label:
                    plane += 1
            plot.plane = plane
