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
    grid: Grid, patches: np.ndarray, cells: np.ndarray, smoothness: int, weights: np.ndarray
) -> None:
    """Set the edges of these cells."""
    is_everywhere = len(cells) == len(patches) - 2 * grid.stride
    for cell in cells:
        for direction in range(DIRECTIONS):
            # When all cells are visited, each edge is reached from its other end too.
            if is_everywhere and direction == DIRECTIONS // 2:
                break
            other = cell + steps(grid)[direction]
            weight = smoothness * _is_joined(patches[cell], patches[other])
            weights[DIRECTIONS * cell + direction] = weight
            weights[DIRECTIONS * other + (direction + 2) % DIRECTIONS] = weight


@inline
def edge_of(graph: Graph, cell: int, direction: int) -> tuple[int, int]:
    """The neighbour in one of the four directions, and the weight of the edge to it."""
    edge = DIRECTIONS * cell + direction
    return graph.neighbors[edge], graph.weights[edge]


@inline
def _is_joined(patch: np.record, other: np.record) -> bool:
    gap = step_between(patch, other) ** 2 * max(patch.level_weight, other.level_weight)
    return patch.is_flat & other.is_flat & (gap < JUMP)
