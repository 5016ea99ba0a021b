"""What the tracker is shown of a frame: its regions on a lattice, and a sample of each."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.batches import BATCH
from rgbd_segmentation.geometry.motions import moved
from rgbd_segmentation.geometry.vectors import (
    Vector,
    as_vector,
    length,
    plus,
    rotated,
    store,
)
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.regions.morphology import dilate, erode
from rgbd_segmentation.regions.runs import RUN, add_runs
from rgbd_segmentation.tracking.cell_lookup import CellLookup, lattice_shape

SAMPLES = BATCH // 2  # so that a track's two looks make one batch
# A region as one frame saw it, in the map.
LOOK = np.dtype(
    [
        ("center", np.float64, 3),
        ("normal", np.float64, 3),  # zeros for an object
        ("in_view", np.float64, 3),  # the centre in the optical frame
        ("color", np.float64, 3),
        ("color_error", np.float64),  # of that mean, which on a print depends on the samples
        ("radius", np.float64),  # metres
        ("distance", np.float64),  # metres from the camera
        # An object's pixels times their squared depth, which holds at any range. A plane's pixels
        # alone, or a far corner of the floor would outweigh all the rest.
        ("area", np.float64),
    ],
    align=True,
)
SIGHTING = np.dtype(
    [
        # The caller sets these,
        ("normal", np.float64, 3),  # in the optical frame; zeros for an object
        ("pixels", np.int64),
        ("doubt", np.float64),  # above 1, this frame alone would not show it
        # and reads these.
        ("is_shown", np.bool_),  # a region that is not shown is followed, but gets no new id
        ("id", np.uint16),
        ("age", np.int64),  # frames since it was first seen
        ("steady", np.int64),  # frames since it was first seen, or came back
        ("look", LOOK),
        ("cells", np.int64),
        ("taken", np.int64),  # samples
        ("passed", np.int64),  # cells
        ("points", np.float32, (3, SAMPLES)),  # in the map
        ("colors", np.float32, (3, SAMPLES)),  # as `color_of` gives them
    ],
    align=True,
)
_DARKNESS = 20.0  # added to each channel, or noise would give black things a hue
# The differences that tell two things apart. Shading and exposure change brightness the most.
_HUE_STEP, _BRIGHTNESS_STEP = 0.06, 0.5


class View(NamedTuple):
    """Arrays by cell. The caller fills in `regions`, `w` and `colors`."""

    lookup: CellLookup
    stride: int
    rays: np.ndarray  # x/z and y/z
    regions: np.ndarray  # the row of its sighting, or NONE
    w: np.ndarray  # inverse depth, or 0
    colors: np.ndarray  # RGB; empty without a picture, and for planes
    # A point may be a cell off its place, so it is judged against all the 3x3 cells around:
    nearest: np.ndarray  # their greatest `w`
    farthest: np.ndarray  # and their least
    runs: np.ndarray  # room for the runs of cells that are of one region
    is_last: np.ndarray  # and for finding them

    @classmethod
    def of(cls, camera: Camera, side: int, has_color: bool) -> "View":
        """An empty view with cells of `side` pixels."""
        rows, stride = lattice_shape(camera, side)
        u, v = (np.arange(-1, count - 1) * side + (side - 1) / 2 for count in (stride, rows))
        pixels = np.dstack(np.meshgrid(u.clip(0, camera.width), v.clip(0, camera.height)))
        # Spare cells at the end let a batch run over.
        rays = np.pad(camera.rays_at(pixels).reshape(-1, 2), [(0, BATCH), (0, 0)]).astype(
            np.float32
        )
        regions = np.full(len(rays), NONE, np.int32)
        w, nearest, farthest = np.zeros((3, len(rays)), np.float32)
        colors = np.zeros((len(rays) * has_color, 3), np.uint8)
        lookup = CellLookup.of(camera, side)
        room = np.zeros(len(rays), RUN), np.zeros(len(rays) + BATCH, np.bool_)
        return cls(lookup, stride, rays, regions, w, colors, nearest, farthest, *room)


@inline
def describe(view: View, to_map: np.ndarray, from_map: np.ndarray, sightings: np.ndarray) -> None:
    """Give each sighting its `look`, from samples spread evenly over its cells."""
    for sighting in sightings:
        sighting.cells = sighting.taken = sighting.passed = 0
        sighting.look.distance = sighting.look.area = 0.0
    dilate(view.w, view.stride, view.nearest)
    erode(view.w, view.stride, view.farthest)
    runs = view.runs[: add_runs(view.regions, 0, NONE, view.is_last, view.runs, 0)]
    for run in runs:
        sightings[run.label].cells += run.stop - run.start
    for run in runs:
        sighting = sightings[run.label]
        # A sample is due halfway through each share of the cells.
        passed = sighting.passed + run.stop - run.start
        while (2 * sighting.taken + 1) * sighting.cells < 2 * SAMPLES * passed:
            place = (2 * sighting.taken + 1) * sighting.cells // (2 * SAMPLES) - sighting.passed
            _add_sample(view, run.start + place, to_map, sighting)
        sighting.passed = passed
    for sighting in sightings:
        _summarise(sighting)
        store(sighting.look.in_view, moved(from_map, as_vector(sighting.look.center)))
        store(sighting.look.normal, rotated(as_vector(sighting.normal), to_map))


@inline
def color_of(view: View, cell: int) -> Vector:
    """Hue and brightness, scaled so that colours more than 1 apart are of different things.

    Without a picture they are NaN.
    """
    if len(view.colors) == 0:
        return math.nan, math.nan, math.nan
    red, green, blue = plus(as_vector(view.colors[cell]), (_DARKNESS, _DARKNESS, _DARKNESS))
    total = red + green + blue
    return red / total / _HUE_STEP, blue / total / _HUE_STEP, math.log(total) / _BRIGHTNESS_STEP


@inline
def _add_sample(view: View, cell: int, to_map: np.ndarray, sighting: np.record) -> None:
    z, look = 1 / _inverse_depth_near(view, cell), sighting.look
    point = view.rays[cell, 0] * z, view.rays[cell, 1] * z, z
    store(sighting.points[:, sighting.taken], moved(to_map, point))
    store(sighting.colors[:, sighting.taken], color_of(view, cell))
    look.distance += length(point) / SAMPLES
    look.area += z * z / SAMPLES
    sighting.taken += 1


@inline
def _inverse_depth_near(view: View, cell: int) -> float:
    """A thing with no depth lies about as far as what is beside it."""
    while cell > 0 and view.w[cell] == 0:
        cell -= 1
    return view.w[cell] or 1.0


@inline
def _summarise(sighting: np.record) -> None:
    look = sighting.look
    look.area = sighting.pixels * (1.0 if length(as_vector(sighting.normal)) else look.area)
    look.area *= sighting.taken / SAMPLES
    squares = _scatter(sighting.points, look.center)
    look.radius = math.sqrt(2 * squares / SAMPLES) + 1e-6  # of a disc with this spread
    look.color_error = math.sqrt(_scatter(sighting.colors, look.color)) / SAMPLES


@inline
def _scatter(samples: np.ndarray, mean: np.ndarray) -> float:
    """Set the mean of 3 x SAMPLES, and return the sum of their squares about it."""
    squares = 0.0
    for axis in range(3):
        total = 0.0
        for sample in range(SAMPLES):
            total += samples[axis, sample]
        mean[axis] = middle = total / SAMPLES
        for sample in range(SAMPLES):
            squares += (samples[axis, sample] - middle) ** 2
    return squares
