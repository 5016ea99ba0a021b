"""Two ways to the same minimum: expansion as published, and expansion from coarse to fine."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.graphcut.problem import Moves
from rgbd_segmentation.graphcut.solver import Solver
from rgbd_segmentation.planar.paper.offers import Offers, Reach
from rgbd_segmentation.planar.paper.sites import Problem, Sites


class _Level(NamedTuple):
    side: int  # pixels; above 53, a site's cost could pass the solver's MAX_COST
    reach: Reach
    rounds: int


_FIRST_LEVEL = _Level(16, Reach(steps=3, eagerness=0.02), rounds=3)
_CYCLE = (
    _Level(48, Reach(steps=2, eagerness=0.02), rounds=3),
    _Level(4, Reach(steps=2, eagerness=0.1), rounds=2),
    _Level(1, Reach(steps=1, eagerness=0.15), rounds=3),
)
_SETTLED = 0.02  # of the data cost. Each cycle gains several times less than the one before.


def expand_plainly(problem: Problem, labels: np.ndarray, solver: Solver) -> None:
    """Offer each label to every pixel in turn, until none lowers the energy. In place."""
    pixels = Sites(problem, labels, side=1)
    everyone = np.arange(len(pixels), dtype=np.int32)
    label = failures = 0
    while failures < len(problem.grid):
        move = Moves.single(label, everyone, pixels.costs(np.full_like(everyone, label)))
        fall = solver.expand(pixels.graph, pixels.labelling, move, pixels.label_costs)
        failures = 1 if fall else failures + 1
        label = (label + 1) % len(problem.grid)
    pixels.paint(labels)


def expand_quickly(problem: Problem, labels: np.ndarray, solver: Solver, is_warm: bool) -> None:
    """Lower the same energy by moves over groups of pixels, and only where a label might win.

    Groups follow the present borders, so each cycle can relabel whole regions that the last one
    shaped, and bring back labels that it lost. In place; a cold start ignores the given labels.
    """
    if not is_warm:
        labels[problem.is_linked] = len(problem.grid) - 1
        _expand_level(problem, labels, _FIRST_LEVEL, solver)
    while True:
        falls, totals = zip(
            *(_expand_level(problem, labels, level, solver) for level in _CYCLE), strict=True
        )
        if sum(falls) <= _SETTLED * totals[-1]:
            return


def _expand_level(
    problem: Problem, labels: np.ndarray, level: _Level, solver: Solver
) -> tuple[int, int]:
    """Returns the fall in energy, and the data cost that is left."""
    sites = Sites(problem, labels, level.side)
    offers, is_new = Offers(sites, level.reach), np.ones(len(sites), bool)
    fall = 0
    for _ in range(level.rounds):
        before = sites.labelling.labels.copy()
        fall += solver.expand(
            sites.graph, sites.labelling, offers.around(is_new), sites.label_costs
        )
        is_new = sites.labelling.labels != before
    sites.paint(labels)
    return fall, int(sites.labelling.costs.sum(dtype=np.int64))
