"""The points that bound an object: its samples without strays, and those of its silhouette."""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import allocating_stage, inline
from rgbd_segmentation.compiler.simd.batches import BATCH, read, write
from rgbd_segmentation.compiler.simd.tiles import Tile, filled, where
from rgbd_segmentation.geometry.ranks import project
from rgbd_segmentation.geometry.vectors import along_axis, as_vector, scaled, store
from rgbd_segmentation.scene.samples import Samples
from rgbd_segmentation.scene.supports import NO_SUPPORT, Support, height_of, is_flat, tolerance_of
from rgbd_segmentation.shapes.silhouettes import depth_on

_TALL = 0.75  # share of its points that are clear of the support
_CORE = 0.1  # Strays are sought only among this share of the points, at each end of each axis.
_SLICE = np.dtype([("count", np.int64), ("low", np.float32), ("high", np.float32)])


def own_points(points: np.ndarray, samples: Samples, support: Support | None) -> np.ndarray:
    """The points but for those where the mask spills onto the support, or onto what is behind."""
    return _own_points(points, samples, support or NO_SUPPORT)


def bounding_points(samples: Samples, support: Support | None) -> np.ndarray:
    """Own points of the surface and of the silhouette, which borrows depth where it has none."""
    rim = _rim_points(samples, support or NO_SUPPORT)
    return own_points(np.concatenate([samples.points, rim]), samples, support)


@allocating_stage
def _own_points(points: np.ndarray, samples: Samples, support: Support) -> np.ndarray:
    own, gap = np.empty((len(points), 3)), tolerance_of(samples)
    count = _keep_raised(points, support, 2 * samples.deviation, own)
    lengths, bounds = np.empty(count, np.float32), np.empty((2, 3))
    for axis in range(3):
        low, high = project(own[:count], along_axis(axis, 1.0), lengths)
        slices = np.zeros(int((high - low) / gap) + 1, _SLICE)
        _slice_up(lengths, low, gap, slices)
        bounds[0, axis], bounds[1, axis] = _span_without_strays(slices, count, gap)
    return own[: _keep_within(own[:count], bounds[0], bounds[1])]


@inline
def _keep_raised(points: np.ndarray, support: Support, least: float, kept: np.ndarray) -> int:
    """A card is as low as the support's own points; of anything taller, those are strays."""
    raised = 0
    for row in range(len(points)):
        raised += height_of(as_vector(points[row]), support) > least
    count, keeps_all = 0, raised <= _TALL * len(points)
    for row in range(len(points)):
        store(kept[count], as_vector(points[row]))
        count += keeps_all | (height_of(as_vector(points[row]), support) > least)
    return count


@inline
def _slice_up(lengths: np.ndarray, low: float, gap: float, slices: np.ndarray) -> None:
    """Slices are as thick as the gap that is sought, so it can lie only between two."""
    for each in slices:
        each.low, each.high = math.inf, -math.inf
    for length in lengths:
        each = slices[min(int((length - low) / gap), len(slices) - 1)]
        each.count += 1
        each.low, each.high = min(each.low, length), max(each.high, length)


@inline
def _span_without_strays(slices: np.ndarray, count: int, gap: float) -> tuple[float, float]:
    """The limits, each halfway across a gap, that leave out the few points beyond it."""
    low, core, passed, previous = -math.inf, int(_CORE * count), 0, math.inf
    for each in slices:
        if each.count == 0:
            continue
        if each.low - previous > gap and passed <= core:
            low = previous + gap / 2
        elif each.low - previous > gap and passed >= count - core:
            return low, previous + gap / 2
        passed, previous = passed + each.count, each.high
    return low, math.inf


@inline
def _keep_within(points: np.ndarray, low: np.ndarray, high: np.ndarray) -> int:
    count = 0
    for row in range(len(points)):
        point, is_within = as_vector(points[row]), True
        for axis in range(3):
            is_within &= (low[axis] < point[axis]) & (point[axis] < high[axis])
        store(points[count], point)
        count += is_within
    return count


@allocating_stage
def _rim_points(samples: Samples, support: Support) -> np.ndarray:
    points, edges, tolerance, front = samples.points, samples.edges, tolerance_of(samples), math.inf
    for row in range(len(points)):
        front = min(front, points[row, 2])
    beside = np.empty(len(edges) + BATCH, np.float32)
    _find_depths_beside(edges, points, np.zeros((2, len(beside)), np.float32), beside)
    rim, lies_flat = np.empty((len(edges), 3)), is_flat(samples, support, tolerance)
    for index, edge in enumerate(edges):
        is_sound = front - tolerance < edge.depth < beside[index] + tolerance
        z, ray = edge.depth if is_sound else beside[index], as_vector(edge.ray)
        if support.id:
            z = min(math.inf if lies_flat and not is_sound else z, depth_on(support, ray))
        store(rim[index], scaled(ray, z))
    return rim


@inline
def _find_depths_beside(
    edges: np.ndarray, points: np.ndarray, rays: np.ndarray, depths: np.ndarray
) -> None:
    """Of the five points beside each edge sample, the second nearest: the outermost often fly."""
    for index, edge in enumerate(edges):
        rays[0, index], rays[1, index] = edge.ray[0], edge.ray[1]
    for start in range(0, len(edges), BATCH):
        ray = read(rays[0], start), read(rays[1], start)
        reach, least, second = _fifth_remoteness(ray, points), filled(math.inf), filled(math.inf)
        for row in range(len(points)):
            z = where(_remoteness(ray, points[row]) <= reach, points[row, 2], math.inf)
            least, second = min(least, z), min(second, max(least, z))
        write(depths, start, second)


@inline
def _fifth_remoteness(ray: tuple[Tile, Tile], points: np.ndarray) -> Tile:
    """The five least are kept in order, and each new one sinks to its place."""
    a = b = c = d = e = filled(math.inf)
    for row in range(len(points)):
        new = _remoteness(ray, points[row])
        e, d, c = min(e, max(d, new)), min(d, max(c, new)), min(c, max(b, new))
        b, a = min(b, max(a, new)), min(a, new)
    return e * (1 + 1e-5)  # The same sum may be rounded otherwise next time.


@inline
def _remoteness(ray: tuple[Tile, Tile], point: np.ndarray) -> Tile:
    x, y, _ = scaled(as_vector(point), 1 / point[2])
    return (ray[0] - x) ** 2 + (ray[1] - y) ** 2
