"""The graph cut over patches, which revises the seeds by their mixtures."""

import numpy as np

from rgbd_segmentation.compiler.decorators import kernel, stage
from rgbd_segmentation.geometry.vectors import store
from rgbd_segmentation.gmm.casts import single
from rgbd_segmentation.gmm.energy import minimise, weighted_graph, whole
from rgbd_segmentation.gmm.mixtures import AXES, DEPTH, MILLIMETRES_PER_METRE, Offers, data_costs
from rgbd_segmentation.gmm.realtime.borders import LENGTH
from rgbd_segmentation.gmm.realtime.layout import Layout, Partition
from rgbd_segmentation.gmm.realtime.regions import COLOR, COUNT, LEAD, PAST, cell_width, mean
from rgbd_segmentation.graphcut.problem import Graph
from rgbd_segmentation.graphcut.solver import Solver

# In nats: for each cell, for each cell's width of border, and for each label in use.
_WORST_FIT = 10.0
_LEAVING_SEED = 1.5
_LEAVING_PAST = 0.5
_BORDER = 8.0
_LABEL = 20.0


def cut_patches(
    solver: Solver,
    layout: Layout,
    odds: np.ndarray,
    seeds: Partition,
    mixtures: np.ndarray,
    smoothness: float,
) -> np.ndarray:
    """Each patch's label: its own seed or a neighbour's. Supports keep theirs.

    `odds` are the log-odds of a boundary on each border. A patch starts from the seed that
    continues its previous label.
    """
    table, (ends, sums) = layout.partition.table, layout.partition.borders
    sameness = 1 - np.tanh(odds / 2)
    weights = single(smoothness * _BORDER / 2) * sameness * sums[:, LENGTH]
    graph = weighted_graph(len(table), ends, weights)
    room = len(table) + ends.size
    offers, start = Offers(*np.empty((2, room), np.int32)), seeds.of_patch.copy()
    samples = np.empty((len(table), AXES), np.float32)
    support_count, angle = len(layout.structure.planes), layout.cells.angle
    count = _offer(graph, table, seeds, support_count, angle, offers, start, samples)
    offers = Offers(offers.sites[:count], offers.labels[:count])
    costs = data_costs(mixtures, samples, offers)
    _charge(table, seeds.of_patch, start, offers, costs)
    label_costs = np.full(len(mixtures), whole(_LABEL), np.int32)
    return minimise(solver, graph, start, offers, costs, label_costs, sweeps=1)


@stage
def _offer(
    graph: Graph,
    table: np.ndarray,
    seeds: Partition,
    support_count: int,
    angle: float,
    offers: Offers,
    start: np.ndarray,
    samples: np.ndarray,
) -> int:
    """Fill in each patch's offers, starting label and mean sample. Counts the offers."""
    count = 0
    for patch in range(len(table)):
        store(samples[patch], mean(table, patch, COLOR))
        samples[patch, DEPTH] = MILLIMETRES_PER_METRE * cell_width(table, patch) / angle
        first, count = count, count + 1
        offers.sites[first], offers.labels[first] = patch, seeds.of_patch[patch]
        if patch < support_count:
            continue
        for edge in range(graph.first[patch], graph.first[patch + 1]):
            label, offer = seeds.of_patch[graph.neighbors[edge]], first
            while offer < count and offers.labels[offer] != label:
                offer += 1
            if offer == count and graph.weights[edge] > 0:
                offers.sites[count], offers.labels[count], count = patch, label, count + 1
        for offer in range(count - 1, first - 1, -1):
            label = offers.labels[offer]
            is_known = min(table[patch, LEAD], seeds.table[label, LEAD]) > 0
            if is_known and table[patch, PAST] == seeds.table[label, PAST]:
                start[patch] = label
    return count


@kernel
def _charge(
    table: np.ndarray, seeds: np.ndarray, start: np.ndarray, offers: Offers, costs: np.ndarray
) -> None:
    for offer in range(len(costs)):
        patch, label = offers.sites[offer], offers.labels[offer]
        loyalty = _LEAVING_SEED * (label != seeds[patch]) + _LEAVING_PAST * (label != start[patch])
        costs[offer] = table[patch, COUNT] * (min(costs[offer], _WORST_FIT) + loyalty)
