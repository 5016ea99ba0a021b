"""Sections 2.1 and 2.2: filtered depth, and the mean-shift pre-segmentation."""

import itertools

import numpy as np

from rgbd_segmentation.compiler.decorators import kernel
from rgbd_segmentation.gmm.paper.cleanup import JUMP, donors, without_flying
from rgbd_segmentation.gmm.paper.colors import adaptive_bandwidth
from rgbd_segmentation.gmm.paper.meanshift import Window, mean_shift, mode_segments
from rgbd_segmentation.regions.disjoint_sets import NONE, join, number_sets

_HOLE_REACH = 16  # pixels
_FILTER_REACH, _FILTER_SIGMA, _FILTER_COLOR_SIGMA = 2, 1.5, 10.0  # pixels, pixels, Luv
_WINDOW = Window(reach=8, stride=2, iterations=6)
_SAME_MODE = 1 / 16  # of the bandwidth, between neighbouring pixels
_SMALLEST_SEGMENT = 1 / 2000  # of the image


def filtered_depth(metres: np.ndarray, colors: np.ndarray) -> np.ndarray:
    """Depth at every pixel, guided by Luv colour. Wide holes count as the farthest depth."""
    depth = without_flying(metres)
    stand_ins = donors(depth, colors, _HOLE_REACH).reshape(depth.shape)
    depth = np.where(stand_ins == NONE, max(depth.max(), 1), depth.take(stand_ins))
    return cross_bilateral(depth.astype(np.float32), colors)


def cross_bilateral(depth: np.ndarray, colors: np.ndarray) -> np.ndarray:
    """Average each depth with its neighbours of like colour on the same surface."""
    height, width = depth.shape
    stack = np.stack([depth, *colors.transpose(2, 0, 1)])
    padded = np.pad(stack, [(0, 0), (_FILTER_REACH,) * 2, (_FILTER_REACH,) * 2], mode="edge")
    total, weights = np.zeros((2, height, width), np.float32)
    for top, left in itertools.product(range(2 * _FILTER_REACH + 1), repeat=2):
        offset = padded[:, top : top + height, left : left + width] - stack
        distance = ((top - _FILTER_REACH) ** 2 + (left - _FILTER_REACH) ** 2) / _FILTER_SIGMA**2
        recolor = np.einsum("ijk,ijk->jk", offset[1:], offset[1:]) / _FILTER_COLOR_SIGMA**2
        weight = np.exp(-0.5 * (distance + recolor)) * (np.abs(offset[0]) < JUMP * depth)
        total += weight * offset[0]
        weights += weight
    return depth + total / weights


def presegment(colors: np.ndarray, bandwidth: float | None = None) -> np.ndarray:
    """A Luv image's mean-shift segments from 0, as HxW int32. `bandwidth` overrides equation 2."""
    bandwidth = bandwidth or adaptive_bandwidth(colors)
    modes = mean_shift(colors, bandwidth, _WINDOW)
    segments, count = mode_segments(modes, _SAME_MODE * bandwidth)
    return _without_specks(segments.ravel(), count, modes).reshape(segments.shape)


def neighbor_pairs(shape: tuple[int, ...]) -> np.ndarray:
    """Every two 4-connected pixels, as Ex2 flat indices."""
    pixels = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape[:2])
    first = np.concatenate([pixels[:, :-1].ravel(), pixels[:-1].ravel()])
    return np.column_stack([first, np.concatenate([pixels[:, 1:].ravel(), pixels[1:].ravel()])])


def join_cheapest(count: int, links: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, int]:
    """Join each of `count` members along the cheapest of the Ex2 links that have it second.

    Returns each one's set, and how many there are.
    """
    by_cost = links[np.argsort(costs, kind="stable")]
    parents = np.arange(count, dtype=np.int32)
    _join_all(parents, by_cost[np.unique(by_cost[:, 1], return_index=True)[1]])
    return parents, number_sets(parents)


@kernel
def _join_all(parents: np.ndarray, links: np.ndarray) -> None:
    for link in range(len(links)):
        join(parents, links[link, 0], links[link, 1])


def _without_specks(segments: np.ndarray, count: int, modes: np.ndarray) -> np.ndarray:
    """Give each small segment to the neighbour nearest in colour, as Comaniciu and Meer do."""
    links = segments.take(neighbor_pairs(modes.shape))
    links = links[links[:, 0] != links[:, 1]]
    links = np.concatenate([links, links[:, ::-1]])
    channels, merged = modes.reshape(-1, 3).T, np.arange(count, dtype=np.int32)
    sums = np.array([np.bincount(segments, weights) for weights in (None, *channels)])
    while True:
        links = links[
            (links[:, 0] != links[:, 1])
            & (sums[0, links[:, 1]] < _SMALLEST_SEGMENT * len(segments))
        ]
        if len(links) == 0:
            return merged.take(segments)
        colors = (sums[1:] / sums[0]).astype(np.float32)
        differences = colors.take(links[:, 0], axis=1) - colors.take(links[:, 1], axis=1)
        costs = (differences**2).sum(axis=0)
        into, count = join_cheapest(count, links, costs)
        links, merged = into.take(links), into.take(merged)
        sums = np.array([np.bincount(into, weights) for weights in sums])
