import itertools

import numpy as np
import pytest

from rgbd_segmentation.graphcut.maxflow import SOURCE, Network, add_edge, add_node, max_flow


def random_problem(rng, node_count, edge_count):
    excess = rng.integers(-20, 21, node_count) * (rng.random(node_count) < rng.random())
    ends = rng.integers(0, node_count, (edge_count, 2))
    ends = ends[ends[:, 0] != ends[:, 1]]
    return excess, ends, rng.integers(0, 12, (len(ends), 2))


def network_of(excess, ends, capacities):
    network = Network.with_room(len(excess), len(ends))
    for value in excess:
        add_node(network, value)
    for (tail, head), (forward, backward) in zip(ends, capacities, strict=True):
        add_edge(network, tail, head, forward, backward)
    return network


def cut_value(is_source, excess, ends, capacities):
    tail, head = is_source[ends.T]
    terminals = np.where(is_source, -excess, excess).clip(0).sum()
    return terminals + capacities[tail & ~head, 0].sum() + capacities[head & ~tail, 1].sum()


@pytest.mark.parametrize("seed", range(30))
def test_cut_is_the_best_of_all_cuts(seed):
    problem = random_problem(np.random.default_rng(seed), 7, 14)
    network = network_of(*problem)
    sides = itertools.product([False, True], repeat=7)
    best = min(cut_value(np.array(side), *problem) for side in sides)
    assert max_flow(network) == best
    assert cut_value(network.nodes["tree"] == SOURCE, *problem) == best


@pytest.mark.parametrize("seed", range(30))
def test_flow_and_cut_equal_pymaxflows(seed):
    pytest.importorskip("maxflow")
    from rgbd_segmentation.graphcut.reference import reference_max_flow

    problem = random_problem(np.random.default_rng(seed), 300, 200 + 30 * seed)
    ours, theirs = network_of(*problem), network_of(*problem)
    assert max_flow(ours) == reference_max_flow(theirs)
    assert np.array_equal(ours.nodes["tree"] == SOURCE, theirs.nodes["tree"] == SOURCE)
