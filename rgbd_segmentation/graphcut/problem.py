"""A labelling problem: sites joined by weighted edges, and the labels offered to them.

The energy is the sum of each site's cost under its label, the weight of each edge whose ends
differ, and the cost of each label in use. All are int32; keep each below `MAX_COST`.
"""

from typing import NamedTuple

import numpy as np

MAX_COST = 1 << 24


class Graph(NamedTuple):
    """Site p's edges are at `first[p]:first[p + 1]`. Each edge is listed from both its ends."""

    first: np.ndarray
    neighbors: np.ndarray
    weights: np.ndarray

    @classmethod
    def from_edges(cls, site_count: int, ends: np.ndarray, weights: np.ndarray) -> "Graph":
        """Build a graph from Ex2 pairs of sites and their E weights."""
        tails, heads = np.reshape(ends, (-1, 2)).T
        tails, heads = np.concatenate([tails, heads]), np.concatenate([heads, tails])
        order = np.argsort(tails, kind="stable")
        first = np.searchsorted(tails[order], np.arange(site_count + 1))
        parts = first, heads[order], np.tile(weights, 2)[order]
        return cls(*(part.astype(np.int32) for part in parts))


class Moves(NamedTuple):
    """Expansion moves, in order. Move m offers `labels[m]` to `sites[first[m]:first[m + 1]]`.

    `costs` runs beside `sites`. A move names no site twice; a label may have several moves.
    """

    labels: np.ndarray
    first: np.ndarray
    sites: np.ndarray
    costs: np.ndarray

    @classmethod
    def single(cls, label: int, sites: np.ndarray, costs: np.ndarray) -> "Moves":
        """Offer one label to these sites at these costs."""
        parts = [label], [0, len(sites)], sites, costs
        return cls(*(np.ascontiguousarray(part, np.int32) for part in parts))

    @classmethod
    def everywhere(cls, costs: np.ndarray) -> "Moves":
        """Offer every label to every site, given a labels x sites table of costs."""
        label_count, site_count = costs.shape
        parts = (
            np.arange(label_count),
            np.arange(label_count + 1) * site_count,
            np.tile(np.arange(site_count), label_count),
            costs.ravel(),
        )
        return cls(*(part.astype(np.int32) for part in parts))


class Labelling(NamedTuple):
    """Each site's label, and its cost under that label. A solver updates both in place."""

    labels: np.ndarray
    costs: np.ndarray


def energy(graph: Graph, labelling: Labelling, label_costs: np.ndarray) -> int:
    """The total that expansion lowers."""
    labels = labelling.labels
    is_cut = np.repeat(labels, np.diff(graph.first)) != labels[graph.neighbors[: graph.first[-1]]]
    borders = graph.weights[: graph.first[-1]][is_cut].sum(dtype=np.int64) // 2
    in_use = label_costs[np.unique(labels)].sum(dtype=np.int64)
    return int(labelling.costs.sum(dtype=np.int64) + borders + in_use)
