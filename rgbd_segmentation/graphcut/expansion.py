"""One alpha-expansion move as a minimum cut, with label costs (Delong et al., 2010).

Each site that might switch is a node, whose excess is what it gains by switching alone.
The source side of the cut switches.
"""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.graphcut.maxflow import (
    NONE,
    SOURCE,
    Network,
    add_edge,
    add_node,
    clear,
    max_flow,
)
from rgbd_segmentation.graphcut.problem import Graph, Labelling, Moves

OFFERED = -2
_PARTS = 8
LABEL = np.dtype(
    [
        ("cost", np.int32),
        ("population", np.int32),
        ("offered", np.int32),  # how many of its sites the present move may take
        ("node", np.int32),  # stands for the label's removal, or NONE
    ],
    align=True,
)


class Workspace(NamedTuple):
    network: Network
    node_of_site: np.ndarray  # NONE between moves
    label_table: np.ndarray


@stage
def sweep(
    graph: Graph, labelling: Labelling, moves: Moves, label_costs: np.ndarray, work: Workspace
) -> int:
    """Make each move in turn, and return the fall in energy."""
    count_labels(labelling, label_costs, work)
    fall = 0
    for move in range(len(moves.labels)):
        promise = build_move(graph, labelling, moves, move, work)
        gain = promise - max_flow(work.network) if promise > 0 else 0
        fall += finish_move(labelling, moves, move, gain, work)
    return fall


@inline
def count_labels(labelling: Labelling, label_costs: np.ndarray, work: Workspace) -> None:
    for label in range(len(label_costs)):
        entry = work.label_table[label]
        entry.cost, entry.population, entry.offered, entry.node = label_costs[label], 0, 0, NONE
    # Neighbours share a label, so taking far-apart sites in turn keeps counts from waiting.
    labels, part = labelling.labels, len(labelling.labels) // _PARTS
    for site in range(part):
        for index in range(_PARTS):
            work.label_table[labels[site + index * part]].population += 1
    for label in labels[_PARTS * part :]:
        work.label_table[label].population += 1


@inline
def build_move(graph: Graph, labelling: Labelling, moves: Moves, move: int, work: Workspace) -> int:
    """Fill the network for a move. Its gain is the value returned, less the maximum flow."""
    alpha, start, stop = moves.labels[move], moves.first[move], moves.first[move + 1]
    network, node_of_site, table = work
    clear(network)
    for site in moves.sites[start:stop]:
        if labelling.labels[site] != alpha:
            node_of_site[site] = OFFERED
            table[labelling.labels[site]].offered += 1

    for offer in range(start, stop):
        site = moves.sites[offer]
        if node_of_site[site] == OFFERED:
            gain, old = labelling.costs[site] - moves.costs[offer], table[labelling.labels[site]]
            lead = gain + _refund(old)
            if (
                lead > 0
                or lead + _best_border_gain(graph, labelling, site, alpha, node_of_site) > 0
            ):
                node_of_site[site] = add_node(network, gain)
            else:
                # Most sites lose whatever their neighbours do, and need no node.
                node_of_site[site], old.offered = NONE, 0

    for site in moves.sites[start:stop]:
        if node_of_site[site] != NONE:
            _link_neighbors(graph, labelling, site, alpha, work)
            _link_removal(network, table[labelling.labels[site]], node_of_site[site])

    promise = -table[alpha].cost if table[alpha].population == 0 else 0
    for node in range(network.state[0].nodes):
        promise += max(network.nodes[node].excess, 0)
    return promise


@inline
def finish_move(labelling: Labelling, moves: Moves, move: int, gain: int, work: Workspace) -> int:
    """Switch the source side if that gains anything, and leave the workspace clean."""
    alpha = moves.labels[move]
    for offer in range(moves.first[move], moves.first[move + 1]):
        site = moves.sites[offer]
        node, old = work.node_of_site[site], work.label_table[labelling.labels[site]]
        work.node_of_site[site], old.offered, old.node = NONE, 0, NONE
        if gain > 0 and node != NONE and work.network.nodes[node].tree == SOURCE:
            old.population -= 1
            work.label_table[alpha].population += 1
            labelling.labels[site], labelling.costs[site] = alpha, moves.costs[offer]
    return max(gain, 0)


@inline
def _refund(label: np.record) -> int:
    """What is saved if the move takes all the sites of this label that it may."""
    return label.cost if label.offered == label.population else 0


@inline
def _best_border_gain(
    graph: Graph, labelling: Labelling, site: int, alpha: int, node_of_site: np.ndarray
) -> int:
    gain = 0
    for edge in range(graph.first[site], graph.first[site + 1]):
        other = graph.neighbors[edge]
        may_join = (node_of_site[other] != NONE) | (labelling.labels[other] == alpha)
        is_alike = labelling.labels[other] == labelling.labels[site]
        gain += graph.weights[edge] * (may_join - (is_alike & ~may_join))
    return gain


@inline
def _link_neighbors(
    graph: Graph, labelling: Labelling, site: int, alpha: int, work: Workspace
) -> None:
    index = work.node_of_site[site]
    node = work.network.nodes[index]
    for edge in range(graph.first[site], graph.first[site + 1]):
        other, weight = graph.neighbors[edge], graph.weights[edge]
        other_index = work.node_of_site[other]
        is_alike = labelling.labels[other] == labelling.labels[site]
        is_alpha = labelling.labels[other] == alpha
        node.excess += weight * (other_index == NONE) * (is_alpha - is_alike)
        if (index < other_index) & (weight > 0):
            # Between unlike sites the weight is won only if both switch; each is paid half.
            half, other_half = ~is_alike * (weight // 2), ~is_alike * (weight - weight // 2)
            node.excess += half
            work.network.nodes[other_index].excess += other_half
            add_edge(work.network, index, other_index, weight - other_half, weight - half)


@inline
def _link_removal(network: Network, label: np.record, node: int) -> None:
    """Pay a label's cost back through an extra node, unless any one of its sites stays."""
    if _refund(label) > 0:
        if label.node == NONE:
            label.node = add_node(network, label.cost)
        add_edge(network, label.node, node, label.cost, 0)
