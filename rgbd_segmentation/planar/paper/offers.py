"""Where each label might win, so that its expansion move can leave the other sites out."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.graphcut.problem import Graph, Labelling, Moves
from rgbd_segmentation.planar.paper.sites import Members, Sites, data_cost

_MEDIAN_STEPS = 3


class Reach(NamedTuple):
    """How far an offer spreads from its seeds."""

    steps: int  # over sites that gain little from it; an eager site renews them
    eagerness: float  # share of its edges' weight that a site must gain to be eager


class _Search(NamedTuple):
    thresholds: np.ndarray  # by site: the gain above which it is eager
    steps: int
    offered: np.ndarray  # by site: the last label that it was offered
    # The queue, in three parallel arrays.
    sites: np.ndarray
    costs: np.ndarray
    steps_left: np.ndarray


class Offers:
    """Offers each label around its own borders, and around eager sites whose favourite it is."""

    def __init__(self, sites: Sites, reach: Reach) -> None:
        self._sites, self._steps = sites, reach.steps
        medians = np.empty((3, len(sites)), np.float32)
        self._thresholds = np.empty(len(sites), np.int32)
        _describe(sites.members, sites.graph, reach.eagerness, medians, self._thresholds)
        self._favourites = sites.grid.nearest(medians)
        self._eager_above = sites.costs(self._favourites) + self._thresholds

    def around(self, is_new: np.ndarray) -> Moves:
        """The moves that start at or beside the sites of this mask."""
        graph, labelling, members = self._sites.graph, self._sites.labelling, self._sites.members
        found = np.empty((2, len(graph.neighbors)), np.int32)
        at_borders = found[:, : _border_seeds(graph, labelling.labels, is_new, *found)]
        eager = np.flatnonzero(is_new & (labelling.costs > self._eager_above))
        seeds, labels = np.hstack([at_borders, [eager, self._favourites[eager]]]).astype(np.int32)
        # NumPy sorts 16-bit keys by radix, in linear time.
        seeds = seeds[np.argsort(labels.astype(np.uint16), kind="stable")]
        counts = np.bincount(labels)
        labels, stops = np.flatnonzero(counts), counts.cumsum()

        offered, queue = np.full(len(is_new), -1, np.int32), np.empty((3, len(is_new)), np.int32)
        search = _Search(self._thresholds, self._steps, offered, *queue)
        offers = [np.zeros((2, 0), np.int32)]
        for label in labels.tolist():
            own_seeds = seeds[stops[label] - counts[label] : stops[label]]
            count = _spread(graph, labelling, members, label, own_seeds, search)
            offers.append(queue[:2, :count].copy())
        first = np.cumsum([offer.shape[1] for offer in offers], dtype=np.int32)
        return Moves(labels.astype(np.int32), first, *np.hstack(offers))


@kernel
def _describe(
    members: Members, graph: Graph, eagerness: float, medians: np.ndarray, thresholds: np.ndarray
) -> None:
    for site in range(len(thresholds)):
        medians[0, site], medians[1, site], medians[2, site] = _median_normal(members, site)
        weight = 0
        for edge in range(graph.first[site], graph.first[site + 1]):
            weight += graph.weights[edge]
        thresholds[site] = eagerness * weight


@inline
def _median_normal(members: Members, site: int) -> tuple[np.float32, np.float32, np.float32]:
    """Roughly the direction with the least sum of angles to a site's, by Weiszfeld's iteration."""
    normals = members.normals
    start, stop = members.first[site], members.first[site + 1]
    if stop - start == 1:
        return normals[0, start], normals[1, start], normals[2, start]
    x = y = z = np.float32(0)
    for _ in range(_MEDIAN_STEPS):
        sum_x = sum_y = sum_z = np.float32(0)
        for pixel in range(start, stop):
            cosine = normals[0, pixel] * x + normals[1, pixel] * y + normals[2, pixel] * z
            weight = np.float32(1) / np.sqrt(np.float32(1.001) - cosine)
            sum_x += weight * normals[0, pixel]
            sum_y += weight * normals[1, pixel]
            sum_z += weight * normals[2, pixel]
        scale = np.float32(1) / np.sqrt(sum_x**2 + sum_y**2 + sum_z**2 + np.float32(1e-12))
        x, y, z = sum_x * scale, sum_y * scale, sum_z * scale
    return x, y, z


@kernel
def _border_seeds(
    graph: Graph, labels: np.ndarray, is_new: np.ndarray, seeds: np.ndarray, offered: np.ndarray
) -> int:
    count = 0
    for site in range(len(labels)):
        for other in graph.neighbors[graph.first[site] : graph.first[site + 1]]:
            if labels[other] != labels[site] and (is_new[site] or is_new[other]):
                seeds[count], offered[count] = site, labels[other]
                count += 1
    return count


@kernel
def _spread(
    graph: Graph,
    labelling: Labelling,
    members: Members,
    label: int,
    seeds: np.ndarray,
    search: _Search,
) -> int:
    """List the sites that a label reaches from its seeds, with their costs. Returns how many."""
    done = count = 0
    for site in seeds:
        count = _enqueue(search, count, site, label, search.steps)
    while done < count:
        site, steps_left = search.sites[done], search.steps_left[done]
        search.costs[done] = data_cost(members, site, label)
        if labelling.costs[site] - search.costs[done] > search.thresholds[site]:
            steps_left = search.steps
        if steps_left > 0:
            for other in graph.neighbors[graph.first[site] : graph.first[site + 1]]:
                if labelling.labels[other] != label:
                    count = _enqueue(search, count, other, label, steps_left - 1)
        done += 1
    return count


@inline
def _enqueue(search: _Search, count: int, site: int, label: int, steps_left: int) -> int:
    if search.offered[site] == label:
        return count
    search.offered[site], search.sites[count], search.steps_left[count] = label, site, steps_left
    return count + 1
