"""The pixels of each region of a label image, and the points measured there."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel, stage
from rgbd_segmentation.geometry.vectors import Vector, dot, plus, scaled, store
from rgbd_segmentation.regions.runs import RUN, columns, find_runs, group_runs
from rgbd_segmentation.sensor.depth import Units, depth_units, metres
from rgbd_segmentation.sensor.frame import Frame

# The fields of PCL's PointXYZRGBL, without its padding. `rgb` holds the bytes 0x00RRGGBB: with
# an alpha of 255 half of all colours would be NaN, and readers that skip NaN would drop them.
POINT = np.dtype([("x", "f4"), ("y", "f4"), ("z", "f4"), ("rgb", "f4"), ("label", "u4")])
_X, _Y, _Z, _RGB, _LABEL, _WORDS = range(6)  # of a POINT
_SPECKLED = 24  # changes of label in an average row; a cluttered bin has 13
_PINHOLE = 4  # pixels across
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

    @property
    def sorted_runs(self) -> np.ndarray:
        """The `RUN`s of all regions, region by region and then in reading order."""
        return self._grouped[0]

    @cached_property
    def spans(self) -> dict[int, tuple[int, int]]:
        """By id: where a region's runs begin and end among `sorted_runs`."""
        return {label: (first, end) for label, first, end in self._grouped[1].tolist()}

    def runs(self, label: int) -> np.ndarray:
        """A region's `RUN`s in reading order."""
        first, end = self.spans.get(label, (0, 0))
        return self.sorted_runs[first:end]

    def count(self, label: int) -> int:
        """A region's pixels."""
        return _count_pixels(self.runs(label))

    def cloud(self, labels: Sequence[int], photo: bool = False) -> np.ndarray:
        """The measured points of these regions, as `POINT` records in their ids' colours.

        With `photo`, they take the picture's colours if there is one.
        """
        color = self.frame.color
        runs = self.runs(labels[0]) if len(labels) == 1 else self._runs_of(labels)
        cloud = np.empty(_count_pixels(runs), POINT)
        picture = color if photo and color is not None else _NO_PICTURE
        count = _fill_cloud(cloud.view(np.uint32), runs, picture, self.palette, *self.geometry)
        return cloud[:count]

    def points(self, label: int) -> np.ndarray:
        """A region's measured points, Nx3 float32."""
        runs = self.runs(label)
        points = np.empty((_count_pixels(runs), 3), np.float32)
        return points[: _fill_points(points, runs, *self.geometry)]

    def spread(self, label: int, normal: np.ndarray, offset: float) -> Spread:
        """A plane's centroid, and its distance from its points."""
        plane = *normal.tolist(), offset
        centroid, rms = _sum_over_plane(self.runs(label), plane, *self.geometry)
        return Spread(np.array(centroid), rms)

    @property
    def measured(self) -> "RegionPixels":
        """These regions without the pixels whose depth only bridges a gap."""
        return self if self.frame.is_measured is None else self._without_bridges

    @property
    def without_speckle(self) -> "RegionPixels":
        """These regions, with their pinholes closed if there are enough to slow down outlines."""
        labels, limit = self.labels, _SPECKLED * len(self.labels)
        if 2 * len(self.sorted_runs) < limit:  # A run makes two changes at most.
            return self
        return self if np.count_nonzero(labels[:, 1:] != labels[:, :-1]) < limit else self._closed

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
        """The depth, units and rays that turn pixels into points. Hx2W rays vectorise."""
        frame = self.frame
        return frame.depth, depth_units(frame), frame.camera.rays.reshape(len(frame.depth), -1)

    @cached_property
    def _grouped(self) -> tuple[np.ndarray, np.ndarray]:
        return group_runs(find_runs(self.labels))

    def _runs_of(self, labels: Sequence[int]) -> np.ndarray:
        # Without their fields, which NumPy would compare for every array.
        plain, spans = self.sorted_runs.view(f"V{RUN.itemsize}"), map(self.spans.get, labels)
        return np.concatenate([plain[slice(*span or (0, 0))] for span in spans]).view(RUN)


@stage
def _count_pixels(runs: np.ndarray) -> int:
    count = 0
    for run in runs:
        count += run.stop - run.start
    return count


@kernel
def _fill_points(
    points: np.ndarray, runs: np.ndarray, depth: np.ndarray, units: Units, rays: np.ndarray
) -> int:
    count = 0
    for run in runs:
        for column in columns(run):
            point = _point(depth[run.row], units, rays[run.row], column)
            store(points[count], point)
            count += point[2] > 0
    return count


@kernel
def _fill_cloud(
    words: np.ndarray,
    runs: np.ndarray,
    picture: np.ndarray,
    palette: np.ndarray,
    depth: np.ndarray,
    units: Units,
    rays: np.ndarray,
) -> int:
    """Every pixel is written, in a loop that vectorises. The few without depth are then dropped."""
    count = 0
    for run in runs:
        length, cloud = run.stop - run.start, words[_WORDS * count :]
        run_depth, run_rays = depth[run.row, run.start :], rays[run.row, 2 * run.start :]
        rgb, holes = _packed(palette[run.label]), 0
        for place in range(length):
            x, y, z = _point(run_depth, units, run_rays, place)
            at, holes = _WORDS * place, holes + (z == 0)
            cloud[at + _X], cloud[at + _Y], cloud[at + _Z] = _bits(x), _bits(y), _bits(z)
            cloud[at + _RGB], cloud[at + _LABEL] = rgb, run.label
        for place in range(length if picture.size else 0):
            cloud[_WORDS * place + _RGB] = _packed(picture[run.row, run.start + place])
        if holes:
            _drop_holes(cloud, length)
        count += length - holes
    return count


@inline
def _drop_holes(cloud: np.ndarray, length: int) -> None:
    kept = 0
    for at in range(0, _WORDS * length, _WORDS):
        for word in range(_WORDS):
            cloud[kept + word] = cloud[at + word]
        kept += _WORDS * (cloud[at + _Z] != 0)


@kernel
def _sum_over_plane(
    runs: np.ndarray, plane: tuple[float, ...], depth: np.ndarray, units: Units, rays: np.ndarray
) -> tuple[Vector, float]:
    """The mean of the points, and the root mean square of their distances."""
    normal: Any = np.float32(plane[0]), np.float32(plane[1]), np.float32(plane[2])
    count, total, squares = 0, (0.0, 0.0, 0.0), 0.0
    for run in runs:
        # Single precision vectorises, and is enough for one row.
        run_x = run_y = run_z = run_squares = np.float32(0)
        for column in columns(run):
            x, y, z = _point(depth[run.row], units, rays[run.row], column)
            distance = dot(normal, (x, y, z)) + np.float32(plane[3])
            run_x, run_y, run_z = run_x + x, run_y + y, run_z + z
            run_squares += distance * distance
        total = plus(total, (float(run_x), float(run_y), float(run_z)))
        count, squares = count + run.stop - run.start, squares + float(run_squares)
    return scaled(total, 1 / count), math.sqrt(squares / count)


@inline
def _point(depth: np.ndarray, units: Units, rays: np.ndarray, column: int) -> Vector:
    """From one row of each. It is zeros where there is no depth."""
    z = metres(depth[column], units)
    return rays[2 * column] * z, rays[2 * column + 1] * z, z


@inline
def _bits(value: float) -> Any:
    return np.float32(value).view(np.uint32)


@inline
def _packed(rgb: np.ndarray) -> int:
    return rgb[0] << 16 | rgb[1] << 8 | rgb[2]
