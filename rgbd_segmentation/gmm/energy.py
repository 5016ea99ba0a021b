"""The energy of Su et al.'s equation 3, and its minimisation by alpha-expansion."""

import numpy as np

from rgbd_segmentation.gmm.mixtures import Offers
from rgbd_segmentation.graphcut.problem import MAX_COST, Graph, Labelling, Moves
from rgbd_segmentation.graphcut.solver import Solver
from rgbd_segmentation.jit import inline

UNITS_PER_NAT = 16  # the solver works in whole numbers
PUBLISHED_SMOOTHNESS = 45.0  # the value of `smoothness` that leaves every edge's weight as it is


def whole(costs: np.ndarray) -> np.ndarray:
    """Costs in the solver's units."""
    return np.minimum(costs * UNITS_PER_NAT + 0.5, MAX_COST - 1).astype(np.int32)


@inline
def edge_weight(color_contrast: float, depth_contrast: float) -> float:
    """Equation 5, for differences in units of their usual size; at most 1 on a flat region."""
    return 1 / max(color_contrast, depth_contrast, 1)


def minimise(
    solver: Solver,
    graph: Graph,
    start: np.ndarray,
    offers: Offers,
    costs: np.ndarray,
    label_costs: np.ndarray,
    sweeps: int,
) -> np.ndarray:
    """Each site's label after at most `sweeps` passes. Its offers, if any, include its `start`."""
    sites, labels = offers
    is_held = labels == start.take(sites)
    labelling = Labelling(start.astype(np.int32), np.zeros(len(start), np.int32))
    labelling.costs[sites[is_held]] = costs[is_held]

    # NumPy sorts 16-bit keys in linear time.
    order = np.argsort(labels.astype(np.min_scalar_type(len(label_costs))), kind="stable")
    counts = np.bincount(labels)
    offered = np.flatnonzero(counts).astype(np.int32)
    first = np.append(0, counts[offered].cumsum()).astype(np.int32)
    moves = Moves(offered, first, sites.take(order), costs.take(order))
    for _ in range(sweeps):
        if solver.expand(graph, labelling, moves, label_costs) == 0:
            break
    return labelling.labels
