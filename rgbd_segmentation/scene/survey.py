"""What is carried from frame to frame for each id, so that boxes and kinds hold still.

A box looks the same after a quarter turn, so only memory can say which axis is x. That memory
must not depend on which boxes were asked for. So each frame, a coarse grid of pixels keeps a rough
x axis lined up with every region, and an exact box, when asked for, is the one nearest to it.
"""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.geometry.vectors import (
    across,
    as_vector,
    cross,
    dot,
    plus,
    rotated,
    scaled,
    store,
    unit,
)
from rgbd_segmentation.geometry.yaw import best_turn, directions, seen_along, turned, widen
from rgbd_segmentation.regions.runs import columns, find_runs
from rgbd_segmentation.sensor.depth import Units, depth_units, grid_step, metres
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.tracking.ids import MAX_ID

_DIRECTIONS = 16
_SPREAD = directions(_DIRECTIONS)
_MIN_SAMPLES = 4
_LONGER = 1.1  # A new region's x axis follows the side that is this much longer than the other.
_NOISE = 0.04  # share of the perimeter

SURVEY = np.dtype(
    [
        ("x_axis", "f8", 3),
        ("z_axis", "f8", 3),
        ("centroid", "f8", 3),
        ("area", "f8"),  # square metres times the plane's offset
        ("span", "f8"),  # its greatest width
        ("breadth", "f8"),  # and its least
        ("low", "f4", _DIRECTIONS),
        ("high", "f4", _DIRECTIONS),
        ("id", "i8"),
        ("samples", "i8"),
        ("kind", "i8"),
        ("frames_joining", "i8"),  # for which it has looked like another kind
        ("age", "i8"),
    ],
    align=True,
)


class Lattice(NamedTuple):
    """A frame on the coarse grid."""

    depth: np.ndarray  # float32, in the image's unit
    units: Units
    rays: np.ndarray
    labels: np.ndarray
    row_of: np.ndarray  # by id: its row among the surveys


class _Settings(NamedTuple):
    rays: np.ndarray
    sample_area: float  # at a depth of 1 m
    by_border: bool
    gain: float
    row_of: np.ndarray  # by id: its row among the latest surveys


class Surveyor:
    """Follows the regions of one label image on a grid of about `samples` pixels.

    A plane's shape is all in its border. An object's border holds stray points, and its near
    corner lies inside, so `by_border` chooses which samples give the shape. `gain` is the share of
    a measured turn that an axis makes in one frame.
    """

    def __init__(self, camera: Camera, samples: int, by_border: bool, gain: float) -> None:
        step = grid_step(camera, samples)
        self._pixels = np.s_[step // 2 :: step, step // 2 :: step]
        pixels = np.meshgrid(*(np.arange(step // 2, side, step) for side in camera.shape[::-1]))
        rays = camera.rays_at(np.dstack(pixels)).astype(np.float32)
        area, row_of = step * step / abs(camera.fx * camera.fy), np.zeros(MAX_ID + 1, np.int32)
        self._settings = _Settings(rays, area, by_border, gain, row_of)
        self._surveys = np.zeros(0, SURVEY)
        self.lattice: Lattice  # of the latest frame

    def update(
        self,
        frame: Frame,
        labels: np.ndarray,
        ids: np.ndarray,
        z_axes: np.ndarray,
        motion: np.ndarray,
        mask: np.ndarray | None = None,
    ) -> np.ndarray:
        """A new `SURVEY` for each id, from the pixels in `mask`. A z axis is a unit vector."""
        previous, self._surveys = self._surveys, np.zeros(len(ids), SURVEY)
        _carry(self._surveys, previous, self._settings.row_of, ids, z_axes, motion)
        depth = frame.depth[self._pixels].astype(np.float32, order="C")
        rays, row_of = self._settings.rays, self._settings.row_of
        labels = labels[self._pixels].copy()
        if mask is not None:
            labels *= mask[self._pixels]
        self.lattice = Lattice(depth, depth_units(frame), rays, labels, row_of)
        _survey(self._surveys, self._settings, self.lattice, find_runs(labels))
        return self._surveys


@stage
def _carry(
    surveys: np.ndarray,
    previous: np.ndarray,
    row_of: np.ndarray,
    ids: np.ndarray,
    z_axes: np.ndarray,
    motion: np.ndarray,
) -> None:
    for row in range(len(surveys)):
        survey, old_row = surveys[row], row_of[ids[row]]
        survey.id, row_of[ids[row]] = ids[row], row
        x_axis, z_axis = (1.0, 0.0, 0.0), unit(as_vector(z_axes[row]))
        if old_row < len(previous) and previous[old_row].id == survey.id:
            old = previous[old_row]
            survey.age, survey.kind, survey.frames_joining = (
                old.age + 1,
                old.kind,
                old.frames_joining,
            )
            x_axis = rotated(as_vector(old.x_axis), motion)
        if abs(dot(x_axis, z_axis)) > 0.9:
            x_axis = cross(z_axis, (0.0, 1.0, 0.0) if abs(z_axis[1]) < 0.9 else (0.0, 0.0, 1.0))
        store(survey.z_axis, z_axis)
        store(survey.x_axis, unit(across(x_axis, z_axis)))
        for i in range(_DIRECTIONS):
            survey.low[i], survey.high[i] = math.inf, -math.inf


@stage
def _survey(surveys: np.ndarray, settings: _Settings, lattice: Lattice, runs: np.ndarray) -> None:
    for run in runs:
        if lattice.row_of[run.label] < len(surveys):
            _add_run(surveys[lattice.row_of[run.label]], lattice, run, settings.by_border)
    _line_up(surveys, settings.sample_area, settings.gain)


@inline
def _add_run(survey: np.record, lattice: Lattice, run: np.record, by_border: bool) -> None:
    (depth, units, rays, labels, _), row = lattice, run.row
    above, below = labels[max(row - 1, 0)], labels[min(row + 1, len(labels) - 1)]
    x_axis, z_axis = as_vector(survey.x_axis), as_vector(survey.z_axis)
    total, cubes, count = as_vector(survey.centroid), survey.area, survey.samples
    for column in columns(run):
        z = np.float64(metres(depth[row, column], units))
        point = rays[row, column, 0] * z, rays[row, column, 1] * z, z
        total, cubes, count = plus(total, point), cubes + z * z * z, count + (z > 0)
        is_end = column == run.start or column == run.stop - 1
        is_inner = not is_end and above[column] == run.label == below[column]
        if z > 0 and (is_end if by_border else is_inner):
            widen(survey.low, survey.high, _SPREAD, *seen_along(point, x_axis, z_axis))
    store(survey.centroid, total)
    survey.area, survey.samples = cubes, count


@inline
def _line_up(surveys: np.ndarray, sample_area: float, gain: float) -> None:
    for row in range(len(surveys)):
        survey = surveys[row]
        store(survey.centroid, scaled(as_vector(survey.centroid), 1 / max(survey.samples, 1)))
        survey.area *= sample_area
        widths, survey.breadth = survey.high, math.inf
        for i in range(_DIRECTIONS):
            widths[i] -= survey.low[i]
            survey.span, survey.breadth = (
                max(survey.span, widths[i]),
                min(survey.breadth, widths[i]),
            )
        if survey.samples < _MIN_SAMPLES:
            continue
        turn = best_turn(widths, _SPREAD, _NOISE) * max(1 / (survey.age + 1), gain)
        side = round(turn / math.pi * _DIRECTIONS)
        along, other = widths[side % _DIRECTIONS], widths[side + _DIRECTIONS // 2]
        if survey.age == 0 and other > _LONGER * along:
            turn -= math.copysign(math.pi / 2, turn)
        store(survey.x_axis, turned(as_vector(survey.x_axis), as_vector(survey.z_axis), turn))
