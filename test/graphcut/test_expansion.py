import itertools

import numpy as np
import pytest

from rgbd_segmentation.graphcut.choice import create_solver
from rgbd_segmentation.graphcut.problem import Graph, Labelling, Moves, energy


@pytest.fixture(params=["native", "pymaxflow"])
def solver(request):
    if request.param == "pymaxflow":
        pytest.importorskip("maxflow")
    return create_solver(request.param)


def labelling_of(labels, table):
    return Labelling(
        labels.astype(np.int32), table[labels, np.arange(len(labels))].astype(np.int32)
    )


def random_problem(rng, site_count, label_count):
    ends = rng.integers(0, site_count, (2 * site_count, 2))
    ends = ends[ends[:, 0] != ends[:, 1]]
    graph = Graph.from_edges(site_count, ends, rng.integers(0, 10, len(ends)))
    table = rng.integers(0, 30, (label_count, site_count))
    label_costs = rng.integers(0, 40, label_count).astype(np.int32)
    return graph, table, labelling_of(rng.integers(0, label_count, site_count), table), label_costs


def test_each_move_is_the_best_over_its_sites(solver):
    rng = np.random.default_rng(0)
    for _ in range(150):
        graph, table, labelling, label_costs = random_problem(rng, 7, 4)
        alpha, sites = rng.integers(4), rng.permutation(7)[: rng.integers(8)]
        energies = []
        for switches in itertools.product([False, True], repeat=len(sites)):
            labels = labelling.labels.copy()
            labels[sites[np.array(switches, bool)]] = alpha
            energies.append(energy(graph, labelling_of(labels, table), label_costs))
        move = Moves.single(alpha, sites, table[alpha, sites])
        assert solver.expand(graph, labelling, move, label_costs) == energies[0] - min(energies)
        assert energy(graph, labelling, label_costs) == min(energies)


def test_no_move_raises_the_energy(solver):
    rng = np.random.default_rng(1)
    graph, table, labelling, label_costs = random_problem(rng, 400, 12)
    for _ in range(60):
        alpha, sites = rng.integers(12), rng.permutation(400)[: rng.integers(401)]
        before = energy(graph, labelling, label_costs)
        move = Moves.single(alpha, sites, table[alpha, sites])
        fall = solver.expand(graph, labelling, move, label_costs)
        assert 0 <= fall == before - energy(graph, labelling, label_costs)
        assert np.array_equal(labelling.costs, table[labelling.labels, np.arange(400)])


def test_both_solvers_reach_the_same_labels():
    pytest.importorskip("maxflow")
    answers = []
    for name in ("native", "pymaxflow"):
        graph, table, labelling, label_costs = random_problem(np.random.default_rng(2), 900, 8)
        create_solver(name).converge(graph, labelling, Moves.everywhere(table), 20 * label_costs)
        answers.append(labelling.labels)
    assert np.array_equal(*answers)


def test_a_label_that_saves_less_than_it_costs_is_dropped(solver):
    graph = Graph.from_edges(3, np.empty((0, 2), int), np.empty(0, int))
    table = np.array([[0, 0, 5], [9, 9, 0]])
    for label_cost, expected in ((4, [0, 0, 1]), (6, [0, 0, 0])):
        labelling = labelling_of(np.array([0, 0, 1]), table)
        solver.converge(graph, labelling, Moves.everywhere(table), np.int32([0, label_cost]))
        assert labelling.labels.tolist() == expected
