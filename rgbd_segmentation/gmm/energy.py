"""The energy of Su et al.'s equation 3, and its minimisation by alpha-expansion."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.gmm.casts import single
from rgbd_segmentation.gmm.mixtures import Offers
from rgbd_segmentation.graphcut.problem import MAX_COST, Graph, Labelling, Moves
from rgbd_segmentation.graphcut.solver import Solver

_UNITS_PER_NAT = 16  # the solver works in whole numbers
PUBLISHED_SMOOTHNESS = 45.0  # the value of `smoothness` that leaves every edge's weight as it is


@inline
def whole(nats: float) -> np.int32:
    """A cost in the solver's units."""
    return np.int32(min(single(nats) * single(_UNITS_PER_NAT) + single(0.5), single(MAX_COST - 1)))


@inline
def edge_weight(color_contrast: float, depth_contrast: float) -> float:
    """Equation 5, for differences in units of their usual size; at most 1 on a flat region."""
    return 1 / max(color_contrast, depth_contrast, 1)


def weighted_graph(site_count: int, ends: np.ndarray, nats: np.ndarray) -> Graph:
    """The graph of Ex2 int32 pairs of sites with E float32 weights."""
    graph = Graph(np.zeros(site_count + 1, np.int32), *np.empty((2, ends.size), np.int32))
    _list_edges(ends, nats, graph)
    return graph


def minimise(
    solver: Solver,
    graph: Graph,
    start: np.ndarray,
    offers: Offers,
    nats: np.ndarray,
    label_costs: np.ndarray,
    sweeps: int,
) -> np.ndarray:
    """Each site's label after at most `sweeps` passes. Its offers, if any, include its `start`.

    `nats` holds each offer's cost as float32.
    """
    count = len(label_costs)
    labelling = Labelling(start.astype(np.int32), np.zeros(len(start), np.int32))
    first, sites, costs = np.zeros(count + 1, np.int32), *np.empty((2, len(nats)), np.int32)
    moves = Moves(np.arange(count, dtype=np.int32), first, sites, costs)
    _list_moves(offers, nats, labelling, moves)
    for _ in range(sweeps):
        if solver.expand(graph, labelling, moves, label_costs) == 0:
            break
    return labelling.labels


@inline
def _accumulate(first: np.ndarray) -> None:
    """Turn counts into the ends of runs. Filling the runs backwards leaves their starts."""
    for key in range(1, len(first)):
        first[key] += first[key - 1]


@stage
def _list_edges(ends: np.ndarray, nats: np.ndarray, graph: Graph) -> None:
    for edge in range(len(ends)):
        graph.first[ends[edge, 0]] += 1
        graph.first[ends[edge, 1]] += 1
    _accumulate(graph.first)
    for edge in range(len(ends)):
        for here, there in ((ends[edge, 0], ends[edge, 1]), (ends[edge, 1], ends[edge, 0])):
            graph.first[here] -= 1
            place = graph.first[here]
            graph.neighbors[place], graph.weights[place] = there, whole(nats[edge])


@stage
def _list_moves(offers: Offers, nats: np.ndarray, labelling: Labelling, moves: Moves) -> None:
    for label in offers.labels:
        moves.first[label] += 1
    _accumulate(moves.first)
    for offer in range(len(nats) - 1, -1, -1):
        site, label, cost = offers.sites[offer], offers.labels[offer], whole(nats[offer])
        moves.first[label] -= 1
        moves.sites[moves.first[label]], moves.costs[moves.first[label]] = site, cost
        if labelling.labels[site] == label:
            labelling.costs[site] = cost
