"""The graph of cells: Potts edges between flat neighbours, disconnected at jump edges."""

import numpy as np

from rgbd_segmentation.graphcut.problem import Graph
from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.planar.grid import Grid, steps
from rgbd_segmentation.planar.patches import step_between

DIRECTIONS = 4
JUMP = 16.0  # a gap of this many variances between two patches is a jump edge


def grid_graph(grid: Grid) -> Graph:
    """Four edges for each cell, in the order of `steps`, all of weight 0."""
    cells = np.arange(grid.cell_count, dtype=np.int32)
    neighbors = (cells[:, None] + np.array(steps(grid), np.int32)) % np.int32(grid.cell_count)
    first = np.arange(grid.cell_count + 1, dtype=np.int32) * DIRECTIONS
    return Graph(first, neighbors.ravel(), np.zeros(neighbors.size, np.int32))


@kernel
def link_cells(
    graph: Graph, patches: np.ndarray, cells: np.ndarray, directions: int, smoothness: int
) -> None:
    """Set these cells' edges in the first few directions, at both their ends."""
    for cell in cells:
        for direction in range(DIRECTIONS):
            if direction < directions:
                other, _ = edge_of(graph, cell, direction)
                weight = smoothness * _is_joined(patches[cell], patches[other])
                graph.weights[DIRECTIONS * cell + direction] = weight
                graph.weights[DIRECTIONS * other + (direction + 2) % DIRECTIONS] = weight


@inline
def edge_of(graph: Graph, cell: int, direction: int) -> tuple[int, int]:
    """The neighbour in one of the four directions, and the weight of the edge to it."""
    edge = DIRECTIONS * cell + direction
    return graph.neighbors[edge], graph.weights[edge]


@inline
def _is_joined(patch: np.record, other: np.record) -> bool:
    gap = step_between(patch, other) ** 2 * max(patch.level_weight, other.level_weight)
    return patch.is_flat & other.is_flat & (gap < JUMP)
