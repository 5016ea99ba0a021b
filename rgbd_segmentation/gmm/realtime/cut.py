"""The graph cut that draws the outlines (Su et al., 2.4).

Each site of the band pays for its label by the label's mixtures of colour and depth, and by the
detector's odds. A border is cheap where colour or depth changes.
"""

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.gmm.casts import single
from rgbd_segmentation.gmm.energy import whole
from rgbd_segmentation.gmm.mixtures import DEPTH, fit, mixture_costs, unfitted
from rgbd_segmentation.gmm.realtime.band import Band
from rgbd_segmentation.gmm.realtime.sampling import CELL, Samples, enlarge
from rgbd_segmentation.gmm.realtime.selection import Detection
from rgbd_segmentation.graphcut.problem import Graph, Labelling, Moves
from rgbd_segmentation.graphcut.solver import Solver
from rgbd_segmentation.regions.disjoint_sets import NONE

# Costs are in nats. They were chosen on the real table tops and bins, where halving or doubling
# any one of them moves boundary F by about a point at most.
_COLOR_WEIGHT, _DEPTH_WEIGHT = single(0.7), single(0.3)
_SUREST_MIXTURE, _SUREST_DETECTOR = single(4), single(8)
_OBJECT_BONUS = single(0.5)  # offsets the borders' pull, which shrinks thin things
_SEED_BONUS = single(1.5)  # between two objects, for the label of the site's own cell
_FLAT_BORDER, _LEAST_BORDER = single(5), single(0.5)
# The steps between two samples that halve a border's cost.
_COLOR_STEP, _DEPTH_STEP = single(18), single(0.02)  # in RGB, and as a share of the depth

_FIT_STRIDE = 3  # sites between those that the mixtures are fitted to
_NEIGHBORS = ((0, 1), (1, 0), (0, -1), (-1, 0))


def cut_band(solver: Solver, band: Band, detection: Detection, borders: np.ndarray) -> np.ndarray:
    """Each sample's uint16 label, given the `border_costs`."""
    count, label_count = len(band.seeds), len(detection.traits)
    labels = np.zeros(band.sites.shape, np.uint16)
    enlarge(detection.seeds, CELL, labels)
    if not count:
        return labels
    extra = np.empty(count, np.int32)  # what each site's higher label costs more than its lower
    objectness = cv2.resize(detection.objectness, labels.shape[::-1])
    _data_costs(band, _fit_mixtures(band, label_count), objectness, extra)
    graph = Graph(np.zeros(count + 1, np.int32), *np.empty((2, len(_NEIGHBORS) * count), np.int32))
    _link_sites(band, labels, borders, graph, extra)

    # Every site starts from its lower label, so one expansion move offers it its only other one.
    labelling = Labelling(np.minimum(band.seeds, band.rivals), np.maximum(-extra, 0))
    numbers = np.arange(label_count + 1, dtype=np.int32)
    first = np.searchsorted(np.maximum(band.seeds, band.rivals), numbers).astype(np.int32)
    moves = Moves(numbers[:-1], first, np.arange(count, dtype=np.int32), np.maximum(extra, 0))
    solver.expand(graph, labelling, moves, np.zeros(label_count, np.int32))
    _write_labels(band, labelling.labels, labels)
    return labels


def _fit_mixtures(band: Band, label_count: int) -> np.ndarray:
    """Object k's rim has the mixtures 2 k, and the background around it has 2 k + 1."""
    seeds, rivals, values = (part[::_FIT_STRIDE] for part in (band.seeds, band.rivals, band.values))
    mixtures = unfitted(2 * label_count)
    fit(mixtures, values.copy(), np.where(seeds > 0, 2 * seeds, 2 * rivals + 1), passes=2)
    return mixtures


@inline
def _clipped(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@inline
def _choices(band: Band, site: int) -> tuple[int, int]:
    return min(band.seeds[site], band.rivals[site]), max(band.seeds[site], band.rivals[site])


@stage
def _data_costs(
    band: Band, mixtures: np.ndarray, objectness: np.ndarray, extra: np.ndarray
) -> None:
    for site in range(len(extra)):
        lower, higher = _choices(band, site)
        color, depth = mixture_costs(mixtures, 2 * higher, band.values, site)
        other = 2 * lower if lower else 2 * higher + 1
        other_color, other_depth = mixture_costs(mixtures, other, band.values, site)
        nats = _COLOR_WEIGHT * _clipped(color - other_color, _SUREST_MIXTURE)
        if band.values[site, DEPTH] > 0:
            nats += _DEPTH_WEIGHT * _clipped(depth - other_depth, _SUREST_MIXTURE)
        if lower:
            nats += _SEED_BONUS if band.seeds[site] == lower else -_SEED_BONUS
        else:
            odds = objectness[band.places[site, 0], band.places[site, 1]]
            nats -= _clipped(odds + _OBJECT_BONUS, _SUREST_DETECTOR)
        extra[site] = whole(nats)


def border_costs(samples: Samples, smoothness: float) -> np.ndarray:
    """2xHxW int32: the cost of a border to the right of each sample, and of one below it."""
    height, width = samples.depth.shape
    costs = np.empty((2, height * width), np.int32)
    planes = np.stack(cv2.split(samples.color)).reshape(3, -1)
    for step, out in zip((1, width), costs, strict=True):
        _border_costs(planes, samples.depth.ravel(), step, single(smoothness), out)
    return costs.reshape(2, height, width)


@stage
def _border_costs(
    color: np.ndarray, depth: np.ndarray, step: int, smoothness: float, costs: np.ndarray
) -> None:
    for here in range(len(depth) - step):
        squares = single(0)
        for channel in range(3):
            change = single(color[channel, here]) - single(color[channel, here + step])
            squares += change * change
        z, other = depth[here], depth[here + step]
        jump = (z - other) / (_DEPTH_STEP * min(z, other)) if min(z, other) > 0 else single(0)
        contrast = squares / (_COLOR_STEP * _COLOR_STEP) + jump * jump
        costs[here] = whole(smoothness * (_LEAST_BORDER + _FLAT_BORDER / (single(1) + contrast)))


@stage
def _link_sites(
    band: Band, labels: np.ndarray, borders: np.ndarray, graph: Graph, extra: np.ndarray
) -> None:
    """List the edges between sites. An edge to a settled sample joins the site's own cost."""
    (height, width), edge = labels.shape, 0
    for site in range(len(extra)):
        row, column = band.places[site, 0], band.places[site, 1]
        (lower, higher), settled = _choices(band, site), 0
        for down, right in _NEIGHBORS:
            y, x = row + down, column + right
            if 0 <= y < height and 0 <= x < width:
                weight, other = borders[abs(down), min(row, y), min(column, x)], band.sites[y, x]
                # Written in any case and kept by counting it, as a branch could not be predicted.
                graph.neighbors[edge], graph.weights[edge] = other, weight
                side = int(labels[y, x] == lower) - int(labels[y, x] == higher)
                edge, settled = edge + (other != NONE), settled + (other == NONE) * weight * side
        graph.first[site + 1], extra[site] = edge, extra[site] + settled


@stage
def _write_labels(band: Band, chosen: np.ndarray, labels: np.ndarray) -> None:
    for site in range(len(chosen)):
        labels[band.places[site, 0], band.places[site, 1]] = chosen[site]
