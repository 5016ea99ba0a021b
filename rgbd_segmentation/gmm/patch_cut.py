"""The graph cut over patches, which revises the seeds by their mixtures."""

import numpy as np

from rgbd_segmentation.gmm.borders import LENGTH
from rgbd_segmentation.gmm.energy import minimise, whole
from rgbd_segmentation.gmm.mixtures import Offers, data_costs, samples_of
from rgbd_segmentation.gmm.regions import COLOR, COUNT, WIDTH
from rgbd_segmentation.gmm.seeds import Partition
from rgbd_segmentation.graphcut.problem import Graph
from rgbd_segmentation.graphcut.solver import Solver

# In nats: for each cell, for each cell's width of border, and for each label in use.
_WORST_FIT = 10.0
_LEAVING_SEED = 1.5
_LEAVING_PAST = 0.5
_BORDER = 8.0
_LABEL = 40.0
_SWEEPS = 2


def cut_patches(
    solver: Solver,
    patches: Partition,
    odds: np.ndarray,
    seeds: np.ndarray,
    past: np.ndarray,
    mixtures: np.ndarray,
    support_count: int,
    angle: float,
    smoothness: float,
) -> np.ndarray:
    """Each patch's label: its own seed or a neighbour's.

    `odds` are the log-odds of a boundary on each border. `past` is the seed that continues each
    patch's previous label, or else its own; the cut starts from there.
    """
    ends, count, label_count = patches.borders.ends, len(seeds), len(mixtures)
    here, there = ends[seeds.take(ends[:, 0]) != seeds.take(ends[:, 1])].T
    is_offered = np.zeros((count, label_count), bool)
    is_offered[here, seeds[there]] = is_offered[there, seeds[here]] = True
    is_offered[:support_count] = False
    everyone = np.arange(count)
    past = np.where(is_offered[everyone, past], past, seeds)
    is_offered[everyone, seeds] = True
    sites, labels = np.divmod(np.flatnonzero(is_offered).astype(np.int32), np.int32(label_count))

    table = patches.table
    sizes = np.maximum(table[:, COUNT], 1)
    samples = samples_of(
        table[:, COLOR : COLOR + 3] / sizes[:, None], table[:, WIDTH] / sizes / angle
    )
    offers = Offers(sites, labels)
    costs = np.minimum(data_costs(mixtures, samples, offers), _WORST_FIT)
    costs += _LEAVING_SEED * (labels != seeds[sites]) + _LEAVING_PAST * (labels != past[sites])
    sameness = 0.5 - 0.5 * np.tanh(odds / 2)
    weights = whole(smoothness * _BORDER * sameness * patches.borders.sums[:, LENGTH])
    graph = Graph.from_edges(count, ends, weights)
    label_costs = whole(np.full(label_count, _LABEL))
    return minimise(solver, graph, past, offers, whole(costs * sizes[sites]), label_costs, _SWEEPS)
