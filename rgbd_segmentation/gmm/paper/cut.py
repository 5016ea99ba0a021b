"""Section 2.4: the graph cut over the pixels that have no seed label."""

import numpy as np

from rgbd_segmentation.compiler.decorators import kernel
from rgbd_segmentation.gmm.energy import edge_weight, minimise, weighted_graph
from rgbd_segmentation.gmm.mixtures import DEPTH, Offers, data_costs, fit, unfitted
from rgbd_segmentation.gmm.paper.preparation import neighbor_pairs
from rgbd_segmentation.graphcut.solver import Solver
from rgbd_segmentation.regions.disjoint_sets import NONE

_COLOR_CONTRAST = 0.5  # the paper's beta
_FLAT_EDGE = 4.0  # nats: where equation 5 is capped
_FITTING_PASSES = 6
_SWEEPS = 2


def edge_weights(samples: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Equation 5 for pairs of pixels, with differences in units of their mean over the image."""
    differences = samples.take(ends[:, 0], axis=0) - samples.take(ends[:, 1], axis=0)
    color = np.sqrt(np.einsum("ij,ij->i", differences[:, :DEPTH], differences[:, :DEPTH]))
    depth, weights = np.abs(differences[:, DEPTH]), np.empty(len(ends), np.float32)
    _weigh(_over_mean(color) * np.float32(_COLOR_CONTRAST), _over_mean(depth), weights)
    return weights


def cut_pixels(
    solver: Solver, samples: np.ndarray, seeds: np.ndarray, hints: np.ndarray, smoothness: float
) -> np.ndarray:
    """Label every pixel. `seeds` are fixed; `hints` are labels to start from, or NONE."""
    count, flat_seeds = int(seeds.max()) + 1, seeds.ravel()
    if count <= 1:
        return np.zeros(seeds.shape, np.int32)
    mixtures = unfitted(count)
    fit(mixtures, samples, flat_seeds, _FITTING_PASSES)
    ends, is_free = neighbor_pairs(seeds.shape), flat_seeds == NONE
    weights = smoothness * _FLAT_EDGE * edge_weights(samples, ends)
    matters = is_free[ends[:, 0]] | is_free[ends[:, 1]]
    ends, weights = ends[matters], weights[matters]

    free = np.flatnonzero(is_free).astype(np.int32)
    everywhere = (Offers(free, np.full_like(free, label)) for label in range(count))
    costs = np.array([data_costs(mixtures, samples, offers) for offers in everywhere])
    costs -= costs.min(axis=0)
    # No minimum gives a pixel a label that costs more than all its edges together could save.
    is_offered = costs <= np.bincount(ends.ravel(), np.repeat(weights, 2), len(samples))[free]
    hinted = hints.ravel()[free]
    is_hinted = (hinted != NONE) & is_offered[hinted, np.arange(len(free))]
    start = flat_seeds.copy()
    start[free] = np.where(is_hinted, hinted, costs.argmin(axis=0))

    labels, places = np.nonzero(is_offered)
    offers = Offers(free[places], labels.astype(np.int32))
    graph = weighted_graph(len(samples), ends, weights)
    free_of_charge = np.zeros(count, np.int32)
    chosen = minimise(solver, graph, start, offers, costs[is_offered], free_of_charge, _SWEEPS)
    return chosen.reshape(seeds.shape)


def _over_mean(values: np.ndarray) -> np.ndarray:
    return values * np.float32(len(values) / max(values.sum(), 1e-6))


@kernel
def _weigh(color: np.ndarray, depth: np.ndarray, weights: np.ndarray) -> None:
    for edge in range(len(weights)):
        weights[edge] = edge_weight(color[edge], depth[edge])
