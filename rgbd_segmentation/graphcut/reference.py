"""The same moves, cut by PyMaxflow. It is GPL, so nothing imports this unless asked to."""

import numpy as np

from rgbd_segmentation.graphcut.expansion import build_move, count_labels, finish_move
from rgbd_segmentation.graphcut.maxflow import SINK, SOURCE, Network
from rgbd_segmentation.graphcut.problem import Graph, Labelling, Moves
from rgbd_segmentation.graphcut.solver import Solver
from rgbd_segmentation.runtime.extras import require

maxflow = require("maxflow")


class ReferenceSolver(Solver):
    def _sweep(
        self, graph: Graph, labelling: Labelling, moves: Moves, label_costs: np.ndarray
    ) -> int:
        count_labels(labelling, label_costs, self._work)
        fall = 0
        for move in range(len(moves.labels)):
            promise = build_move(graph, labelling, moves, move, self._work)
            gain = promise - reference_max_flow(self._work.network)
            fall += finish_move(labelling, moves, move, gain, self._work)
        return fall


def reference_max_flow(network: Network) -> int:
    """Return the maximum flow, and mark the cut as `maxflow.max_flow` does."""
    nodes = network.nodes[: network.state["nodes"][0]]
    arcs = network.arcs[: network.state["arcs"][0]]
    if len(nodes) == 0:
        return 0
    forward, backward = arcs[0::2], arcs[1::2]
    excess = nodes["excess"].astype(np.int64)
    # Mirrored, because PyMaxflow reports the smallest sink side and we want the smallest source.
    mirror = maxflow.Graph[int](len(nodes), len(forward))
    ids = mirror.add_nodes(len(nodes))
    mirror.add_grid_tedges(ids, np.maximum(-excess, 0), np.maximum(excess, 0))
    if len(forward):
        mirror.add_edges(
            forward["head"], backward["head"], forward["residual"], backward["residual"]
        )
    flow = mirror.maxflow()
    nodes["tree"] = np.where(mirror.get_grid_segments(ids), SOURCE, SINK)
    return flow
