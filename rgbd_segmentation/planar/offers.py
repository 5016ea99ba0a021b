"""Expansion moves that offer each facet only where it can win: outwards from its own cells."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.graphcut.problem import Graph, Labelling, Moves
from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.planar.facets import Facets
from rgbd_segmentation.planar.surfaces import data_cost, outlier_cost

_OFFERS_PER_CELL = 6
_END = -1
REACH = 2.0  # cells in a row that an offer may cross at a loss


class Offers(NamedTuple):
    moves: Moves  # with room to spare
    losses: np.ndarray  # beside each offer: the cells crossed at a loss to reach it
    offered: np.ndarray  # the label last offered to each cell
    first_start: np.ndarray  # by label: a linked list of the cells it spreads from
    next_start: np.ndarray

    @classmethod
    def with_room(cls, cells: int) -> "Offers":
        sites, costs, losses = np.zeros((3, _OFFERS_PER_CELL * cells), np.int32)
        labels, first, *lists = np.zeros((5, cells + 1), np.int32)
        return cls(Moves(labels, first, sites, costs), losses, *lists)

    def leading(self, count: int) -> Moves:
        return self.moves._replace(labels=self.moves.labels[:count])


@kernel
def make_offers(
    graph: Graph,
    patches: np.ndarray,
    labelling: Labelling,
    cells: np.ndarray,
    facets: Facets,
    facet_count: int,
    offers: Offers,
) -> int:
    """List a move for each facet in or beside `cells`, then one for label 0. Returns the count."""
    _find_starts(graph, labelling.labels, cells, facets.proposed, facet_count, offers)
    moves, move_count, size = offers.moves, 0, 0
    for label in range(1, facet_count):
        # Any one move fits in the room that is kept free.
        if offers.first_start[label] != _END and size + 2 * len(patches) <= len(moves.sites):
            size = _spread(graph, patches, labelling, facets.surfaces[label], label, offers, size)
            moves.labels[move_count], moves.first[move_count + 1] = label, size
            move_count += 1
    for cell in cells:
        if labelling.labels[cell] != 0 and 2 * labelling.costs[cell] > outlier_cost():
            moves.sites[size], moves.costs[size] = cell, outlier_cost()
            size += 1
    moves.labels[move_count], moves.first[move_count + 1] = 0, size
    return move_count + 1


@inline
def _find_starts(
    graph: Graph,
    labels: np.ndarray,
    cells: np.ndarray,
    proposed: np.ndarray,
    facet_count: int,
    offers: Offers,
) -> None:
    offers.first_start[:facet_count] = _END
    offers.offered[:] = 0
    for cell in cells:
        label = proposed[cell]
        proposed[cell] = 0
        if label == 0 and labels[cell] != 0 and _is_on_border(graph, labels, cell):
            label = labels[cell]
        if label != 0:
            offers.next_start[cell], offers.first_start[label] = offers.first_start[label], cell


@inline
def _is_on_border(graph: Graph, labels: np.ndarray, cell: int) -> bool:
    found = False
    for edge in range(graph.first[cell], graph.first[cell + 1]):
        found |= (labels[graph.neighbors[edge]] != labels[cell]) & (graph.weights[edge] != 0)
    return found


@inline
def _spread(
    graph: Graph,
    patches: np.ndarray,
    labelling: Labelling,
    surface: np.record,
    label: int,
    offers: Offers,
    size: int,
) -> int:
    """Append a label's offers, breadth first, and return the new number of offers."""
    sites, costs = offers.moves.sites, offers.moves.costs
    done, cell = size, offers.first_start[label]
    while cell != _END:
        sites[size], costs[size], offers.losses[size] = cell, data_cost(patches[cell], surface), 0
        offers.offered[cell] = label
        size, cell = size + 1, offers.next_start[cell]
    while done < size:
        cell, losses = sites[done], offers.losses[done]
        done += 1
        if losses >= REACH:
            continue
        for edge in range(graph.first[cell], graph.first[cell + 1]):
            other, weight = graph.neighbors[edge], graph.weights[edge]
            if weight == 0 or offers.offered[other] == label or labelling.labels[other] == label:
                continue
            offers.offered[other] = label
            cost = data_cost(patches[other], surface)
            loss = cost - labelling.costs[other]
            if loss < 3 * weight:
                sites[size], costs[size] = other, cost
                offers.losses[size] = losses + 1 if loss > -weight // 4 else 0
                size += 1
    return size
