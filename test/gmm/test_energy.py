import itertools

import numpy as np
import pytest

from rgbd_segmentation.gmm.energy import minimise, weighted_graph
from rgbd_segmentation.gmm.mixtures import Offers
from rgbd_segmentation.graphcut.solver import Solver


@pytest.mark.parametrize("seed", range(10))
def test_two_labels_reach_the_least_value_of_equation_3(seed):
    random = np.random.default_rng(seed)
    costs = random.integers(8, size=(7, 2)).astype(np.float32)
    ends = np.int32(list(itertools.combinations(range(7), 2)))[random.random(21) < 0.4]
    weights = random.integers(4, size=len(ends)).astype(np.float32)

    def energy(labels):
        return (
            costs[range(7), labels].sum() + weights[labels[ends[:, 0]] != labels[ends[:, 1]]].sum()
        )

    offers = Offers(*np.indices((7, 2), np.int32).reshape(2, -1))
    graph, start = weighted_graph(7, ends, weights), random.integers(2, size=7)
    found = minimise(Solver(), graph, start, offers, costs.ravel(), np.zeros(2, np.int32), sweeps=3)
    assert energy(found) == min(
        energy(np.array(labels)) for labels in itertools.product((0, 1), repeat=7)
    )
