"""A frame thinned to three clouds: the ground, the obstacles, and the edges of drops."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.geometry.vectors import dot, plus, scaled, store
from rgbd_segmentation.regions.found import FoundPlanes
from rgbd_segmentation.scene.cells import CELL, Optics, middle_rays, sample_cells, single
from rgbd_segmentation.scene.drops import find_edges
from rgbd_segmentation.scene.levels import NOWHERE
from rgbd_segmentation.scene.margins import add_margins
from rgbd_segmentation.scene.plots import (
    PLOT,
    Footing,
    Lanes,
    lay_lanes,
    mask_plots,
    measure_plots,
    plot_of,
)
from rgbd_segmentation.scene.reach import NEAR, TRAIL, find_ground
from rgbd_segmentation.scene.slopes import SLOPE, describe_slopes
from rgbd_segmentation.scene.specks import Earlier, remove_specks, speck_room
from rgbd_segmentation.sensor.continuity import steepest_slope
from rgbd_segmentation.sensor.depth import depth_units, grid_step
from rgbd_segmentation.sensor.frame import Frame

_CELLS = 160 * 120  # each gives at most one point
_MARK_HEIGHT = 0.1  # metres above the highest step; costmaps leave out points near the floor


class Terrain(NamedTuple):
    """Thinned Nx3 float32 points."""

    ground: np.ndarray
    obstacles: np.ndarray
    drop_offs: np.ndarray  # `obstacles` holds these too


def split_terrain(
    frame: Frame, planes: FoundPlanes, footing: Footing, earlier: Earlier | None
) -> Terrain:
    """With no floor, the footing's offset is infinite, and so every point is an obstacle."""
    camera = frame.camera
    side = grid_step(camera, _CELLS)
    rows, columns = (max(pixels - 2, 0) // (2 * side) for pixels in camera.shape)
    optics = Optics(
        middle_rays(camera, side),
        planes.noise,
        steepest_slope(camera),
        side,
        camera.fx,
        camera.fy,
    )
    cells = np.empty((2 * rows, 2 * columns), CELL)
    sample_cells(frame.metres, optics, footing.normal, footing.offset, cells)
    earlier = earlier or Earlier(frame.depth[:0], depth_units(frame))
    motion = np.eye(4) if planes.motion is None else planes.motion
    remove_specks(cells, optics, footing.max_step, *earlier, motion, speck_room())

    lanes = lay_lanes(rows, columns, footing.normal, camera.fy)
    plots = np.zeros((lanes.number, lanes.length), PLOT)
    if footing.normal != NOWHERE and plots.size:
        measure_plots(cells, optics, footing, lanes, planes.labels, planes.ids, plots.ravel())
        if frame.ignore is not None:
            middles = frame.ignore[side :: 2 * side, side :: 2 * side]
            mask_plots(plots.ravel(), lanes, middles[:rows, :columns])
        slopes = np.zeros(len(planes.ids) + 1, SLOPE)
        shares = planes.pixel_counts / frame.depth.size
        describe_slopes(planes.normals, planes.offsets, shares, footing, lanes, slopes)
        find_ground(plots, slopes, footing, np.empty(1, TRAIL))
        add_margins(plots, slopes, footing.max_step)
        find_edges(plots, footing, float(frame.farthest * frame.metres_per_unit))

    points, marks = np.empty((2, cells.size, 3), np.float32)
    ground, obstacles, drops = _emit(cells, plots.ravel(), lanes, footing, points, marks)
    first = len(points) - obstacles - drops
    points[first : first + drops] = marks[:drops]
    return Terrain(points[:ground], points[first:], points[first : first + drops])


@kernel
def _emit(
    cells: np.ndarray,
    plots: np.ndarray,
    lanes: Lanes,
    footing: Footing,
    points: np.ndarray,
    marks: np.ndarray,
) -> tuple[int, int, int]:
    """Fill `points` with ground from the front and obstacles from the back, and `marks` with drops.

    Returns the three counts.
    """
    ground, obstacles, drops, step = 0, 0, 0, footing.max_step
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            cell, plot = cells[row, column], plot_of(plots, lanes, row, column)
            ray, rise = (cell.x, cell.y, single(1)), cell.height - plot.level
            if cell.is_solid and cell.height > plot.ceiling:
                obstacles += 1
                store(points[len(points) - obstacles], scaled(ray, cell.z))
            elif plot.is_clear and cell.z > 0 and abs(rise) <= step:
                store(points[ground], scaled(ray, cell.z))
                ground += 1
            elif plot.is_edge and (cell.z == 0 or rise < -_fall(plot, step)):
                drops += _mark(cells, row, column, plot, footing, marks[drops])
    return ground, obstacles, drops


@inline
def _fall(plot: np.record, step: float) -> float:
    """How far below the level a cell must lie to be past an edge."""
    return max(step, 3 * plot.deviation)


@inline
def _mark(
    cells: np.ndarray, row: int, column: int, plot: np.record, footing: Footing, mark: np.ndarray
) -> bool:
    """Place a mark if a cell is the first past the edge: where the ground ends, and raised."""
    cell, step, level = cells[row, column], footing.max_step, plot.level
    for down, right in ((1, 0), (0, 1), (0, -1), (-1, 0)):
        is_inside = 0 <= row + down < cells.shape[0] and 0 <= column + right < cells.shape[1]
        other = cells[row + down, column + right] if is_inside else cell
        if not is_inside or (other.z > 0 and other.height - level >= -_fall(plot, step)):
            # At a glancing angle a ragged edge moves far, so far marks keep off the ground.
            other = cell if plot.distance > NEAR else other
            ray = (cell.x + other.x) / 2, (cell.y + other.y) / 2, 1.0
            z = (level - footing.offset) / dot(ray, footing.normal)
            lift = step + _MARK_HEIGHT - min(level, 0)
            store(mark, plus(scaled(ray, z), scaled(footing.normal, lift)))
            return 0 < z < np.inf
    return False
