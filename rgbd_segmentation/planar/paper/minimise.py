"""Two ways to lower the energy: expansion as published, and expansion over groups of pixels."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.graphcut.problem import Moves
from rgbd_segmentation.graphcut.solver import Solver
from rgbd_segmentation.planar.paper.offers import Offers, Reach
from rgbd_segmentation.planar.paper.sites import UNITS_PER_DEGREE, Problem, Sites


class _Level(NamedTuple):
    side: int  # pixels; above 53, a site's cost could pass the solver's MAX_COST
    reach: Reach
    rounds: int


_SKETCH = _Level(3, Reach(steps=1, eagerness=0.15), rounds=1)
_BLOCKS = _Level(3, Reach(steps=2, eagerness=0.1), rounds=2)
_PIXELS = _Level(1, Reach(steps=1, eagerness=0.15), rounds=3)
_REGIONS = _Level(32, Reach(steps=3, eagerness=0.01), rounds=4)
_SETTLED = 0.003  # share of the data cost; once relabelling regions gains less, little is left
_WARM_SIDE = 16
_WARM_MARGIN = 10 * UNITS_PER_DEGREE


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
    if is_warm:
        _forget_poor_labels(problem, labels)
    else:
        labels[problem.is_linked] = problem.grid.pole
    # Small groups go first. Large ones would settle on one compromise for a surface whose depth
    # steps fit two labels in stripes, and no single expansion leads away from that.
    _expand_level(problem, labels, _SKETCH, solver)
    _expand_level(problem, labels, _REGIONS, solver)
    while True:
        _expand_level(problem, labels, _BLOCKS, solver)
        _expand_level(problem, labels, _PIXELS, solver)
        if _expand_level(problem, labels, _REGIONS, solver) <= _SETTLED:
            return


def _forget_poor_labels(problem: Problem, labels: np.ndarray) -> None:
    """Keep old labels only where they fit this frame clearly better than a cold start does."""
    sites = Sites(problem, labels, _WARM_SIDE)
    cold = np.full(len(sites), problem.grid.pole, np.int32)
    advantage = sites.costs(cold) - sites.labelling.costs
    is_poor = advantage < _WARM_MARGIN * np.diff(sites.members.first)
    sites.labelling.labels[is_poor] = problem.grid.pole
    sites.paint(labels)


def _expand_level(problem: Problem, labels: np.ndarray, level: _Level, solver: Solver) -> float:
    """Returns the fall in energy, as a share of the data cost that is left."""
    sites = Sites(problem, labels, level.side)
    offers, is_new = Offers(sites, level.reach), np.ones(len(sites), bool)
    fall = 0
    for _ in range(level.rounds):
        before = sites.labelling.labels.copy()
        moves = offers.around(is_new)
        fall += solver.expand(sites.graph, sites.labelling, moves, sites.label_costs)
        is_new = sites.labelling.labels != before
    sites.paint(labels)
    return fall / max(int(sites.labelling.costs.sum(dtype=np.int64)), 1)
