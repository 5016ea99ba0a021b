"""Alpha-expansion on the native max-flow, or on the reference."""

import numpy as np

from rgbd_segmentation.graphcut.expansion import LABEL, Workspace, sweep
from rgbd_segmentation.graphcut.maxflow import NONE, Network
from rgbd_segmentation.graphcut.problem import Graph, Labelling, Moves


class Solver:
    """Makes expansion moves. Keeps its working memory between calls, so one thread at a time."""

    def __init__(self) -> None:
        self._room = (0, 0, 0)
        self._work = _workspace(*self._room)

    def expand(
        self, graph: Graph, labelling: Labelling, moves: Moves, label_costs: np.ndarray
    ) -> int:
        """Make each move once, in place, and return the fall in energy.

        Each move is the best possible over its sites, and ties keep the present labels.
        `label_costs` is int32, with an entry for every label.
        """
        sites, edge_ends, labels = self._room
        needed = len(labelling.labels), len(graph.neighbors), len(label_costs)
        if needed[0] > sites or needed[1] > edge_ends or needed[2] > labels:
            # Twice the labels, since their number creeps up.
            self._room = (
                max(needed[0], sites),
                max(needed[1], edge_ends),
                max(2 * needed[2], labels),
            )
            self._work = _workspace(*self._room)
        return self._sweep(graph, labelling, moves, label_costs)

    def converge(
        self, graph: Graph, labelling: Labelling, moves: Moves, label_costs: np.ndarray
    ) -> None:
        """Repeat the moves until none lowers the energy."""
        while self.expand(graph, labelling, moves, label_costs) > 0:
            pass

    def _sweep(
        self, graph: Graph, labelling: Labelling, moves: Moves, label_costs: np.ndarray
    ) -> int:
        return sweep(graph, labelling, moves, label_costs, self._work)


def _workspace(sites: int, edge_ends: int, labels: int) -> Workspace:
    network = Network.with_room(nodes=sites + labels, edges=edge_ends // 2 + sites)
    return Workspace(network, np.full(sites, NONE, np.int32), np.zeros(labels, LABEL))
