"""The pixels of each region of a label image, and the points measured there."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.geometry.vectors import Vector, plus, store
from rgbd_segmentation.regions.runs import end_of_run
from rgbd_segmentation.sensor.depth import Units, depth_units, metres
from rgbd_segmentation.sensor.frame import Frame

# The fields of PCL's PointXYZRGBL, without its padding. `rgb` holds the bytes 0x00RRGGBB: with
# an alpha of 255 half of all colours would be NaN, and readers that skip NaN would drop them.
POINT = np.dtype([("x", "f4"), ("y", "f4"), ("z", "f4"), ("rgb", "f4"), ("label", "u4")])
ROW, START, STOP, LABEL = range(4)  # of a run
_RGB_WORD, _LABEL_WORD, _WORDS = 3, 4, 5  # of a POINT
_SPECKLED = 24  # changes of label in an average row; a cluttered bin has 13
_PINHOLE = 4  # pixels across
_NO_RUNS = np.zeros((0, 4), np.int32)
_NO_PICTURE = np.zeros((0, 0, 3), np.uint8)


class Spread(NamedTuple):
    """How a plane's points lie."""

    centroid: np.ndarray
    rms: float


class RegionPixels:
    """Finds regions by id. A region is kept as runs of pixels, so its size sets its cost.

    Pixels are left out where `mask` is False.
    """

    def __init__(
        self,
        frame: Frame,
        labels: np.ndarray,
        palette: np.ndarray,
        mask: np.ndarray | None = None,
    ) -> None:
        self.frame = frame
        self._all_labels = labels
        self.palette = palette
        self._mask = mask

    @cached_property
    def labels(self) -> np.ndarray:
        """The label image, read-only, without the pixels that are left out."""
        labels = self._all_labels if self._mask is None else self._all_labels * self._mask
        labels.setflags(write=False)
        return labels

    def runs(self, label: int) -> np.ndarray:
        """A region's runs in reading order, Nx4 int32: row, start, stop and label."""
        return self._runs_by_label.get(label, _NO_RUNS)

    def cloud(self, labels: Sequence[int], photo: bool = False) -> np.ndarray:
        """The measured points of these regions, as `POINT` records in their ids' colours.

        With `photo`, they take the picture's colours if there is one.
        """
        frame = self.frame
        runs = np.concatenate([_NO_RUNS, *map(self.runs, labels)])
        cloud = np.empty(pixel_count(runs), POINT)
        floats = cloud.view(np.float32).reshape(-1, _WORDS)
        picture = frame.color if photo and frame.color is not None else _NO_PICTURE
        words = floats.view(np.uint32)
        return cloud[: _fill_cloud(floats, words, runs, picture, self.palette, *self.geometry)]

    def points(self, label: int) -> np.ndarray:
        """A region's measured points, Nx3 float32."""
        runs = self.runs(label)
        points = np.empty((pixel_count(runs), 3), np.float32)
        return points[: _fill_points(points, runs, *self.geometry)]

    def spread(self, label: int, normal: np.ndarray, offset: float) -> Spread:
        """A plane's centroid, and its distance from its points."""
        plane = tuple(np.array([*normal.tolist(), offset], np.float32))
        depth, units, rays = self.geometry
        # As complex numbers, the rays have a stride that the compiler knows, and can vectorise.
        rays = rays.view(np.complex64)[..., 0]
        count, total, squares = _sum_over_plane(self.runs(label), plane, depth, units, rays)
        return Spread(np.array(total) / count, math.sqrt(squares / count))

    @property
    def measured(self) -> "RegionPixels":
        """These regions without the pixels whose depth only bridges a gap."""
        return self if self.frame.is_measured is None else self._without_bridges

    @property
    def without_speckle(self) -> "RegionPixels":
        """These regions, with their pinholes closed if there are enough to slow down outlines."""
        return self if self._changes < _SPECKLED * len(self.labels) else self._closed

    @cached_property
    def _without_bridges(self) -> "RegionPixels":
        return RegionPixels(self.frame, self.labels, self.palette, self.frame.is_measured)

    @cached_property
    def _closed(self) -> "RegionPixels":
        labels = self.labels
        closed = cv2.morphologyEx(labels, cv2.MORPH_CLOSE, np.ones((_PINHOLE + 1,) * 2, np.uint8))
        closed *= labels == 0
        closed += labels
        return RegionPixels(self.frame, closed, self.palette)

    @cached_property
    def geometry(self) -> tuple[np.ndarray, Units, np.ndarray]:
        """The depth, units and rays that turn pixels into points."""
        return self.frame.depth, depth_units(self.frame), self.frame.camera.rays

    @cached_property
    def _changes(self) -> int:
        return int(np.count_nonzero(self.labels[:, 1:] != self.labels[:, :-1]))

    @cached_property
    def _runs_by_label(self) -> dict[int, np.ndarray]:
        labels = self.labels
        runs = np.empty((self._changes + len(labels), 4), np.int32)
        runs = runs[: _find_runs(labels, runs)]
        # As 16-bit keys, they get a radix sort.
        runs = runs.take(runs[:, LABEL].astype(np.uint16).argsort(kind="stable"), axis=0)
        firsts = np.flatnonzero(np.diff(runs[:, LABEL], prepend=0)).tolist()
        spans = pairwise([*firsts, len(runs)])
        return {int(runs[first, LABEL]): runs[first:end] for first, end in spans}


def pixel_count(runs: np.ndarray) -> int:
    """The pixels in these runs."""
    return int((runs[:, STOP] - runs[:, START]).sum())


@kernel
def _find_runs(labels: np.ndarray, runs: np.ndarray) -> int:
    count = 0
    for row in range(len(labels)):
        start = 0
        while start < labels.shape[1]:
            stop = end_of_run(labels[row], start)
            if labels[row, start] != 0:
                runs[count, ROW], runs[count, LABEL] = row, labels[row, start]
                runs[count, START], runs[count, STOP] = start, stop
                count += 1
            start = stop
    return count


@kernel
def _fill_points(
    points: np.ndarray, runs: np.ndarray, depth: np.ndarray, units: Units, rays: np.ndarray
) -> int:
    count = 0
    for run in runs:
        row = run[ROW]
        for column in columns(run):
            z = metres(depth[row, column], units)
            if z:
                store(points[count], (rays[row, column, 0] * z, rays[row, column, 1] * z, z))
                count += 1
    return count


@kernel
def _fill_cloud(
    floats: np.ndarray,
    words: np.ndarray,
    runs: np.ndarray,
    picture: np.ndarray,
    palette: np.ndarray,
    depth: np.ndarray,
    units: Units,
    rays: np.ndarray,
) -> int:
    count = 0
    for run in runs:
        row, label = run[ROW], run[LABEL]
        rgb = _packed(palette[label])
        for column in columns(run):
            z = metres(depth[row, column], units)
            if z:
                store(floats[count], (rays[row, column, 0] * z, rays[row, column, 1] * z, z))
                if picture.size:
                    rgb = _packed(picture[row, column])
                words[count, _RGB_WORD], words[count, _LABEL_WORD] = rgb, label
                count += 1
    return count


@kernel
def _sum_over_plane(
    runs: np.ndarray,
    plane: tuple[np.float32, ...],
    depth: np.ndarray,
    units: Units,
    rays: np.ndarray,
) -> tuple[int, Vector, float]:
    """The count of points, their sum, and the sum of their squared distances."""
    a, b, c, offset = plane
    count, total, squares = 0, (0.0, 0.0, 0.0), 0.0
    for run in runs:
        row = run[ROW]
        # Single precision vectorises, and is enough for one row.
        run_x = run_y = run_z = run_squares = np.float32(0)
        for column in columns(run):
            z = metres(depth[row, column], units)
            x, y = rays[row, column].real * z, rays[row, column].imag * z
            distance = a * x + b * y + c * z + offset
            run_x, run_y, run_z = run_x + x, run_y + y, run_z + z
            run_squares += distance * distance
        total = plus(total, (float(run_x), float(run_y), float(run_z)))
        count, squares = count + run[STOP] - run[START], squares + float(run_squares)
    return count, total, squares


@inline
def columns(run: np.ndarray) -> range:
    """The columns of a run."""
    return range(run[START], run[STOP])


@inline
def _packed(rgb: np.ndarray) -> int:
    return rgb[0] << 16 | rgb[1] << 8 | rgb[2]
