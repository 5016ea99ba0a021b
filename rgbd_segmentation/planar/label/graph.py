"""The graph of cells: Potts edges between flat neighbours, disconnected at jump edges."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.batches import interleave
from rgbd_segmentation.compiler.simd.tables import Row, batch
from rgbd_segmentation.compiler.simd.tiles import Mask, where
from rgbd_segmentation.graphcut.problem import Graph
from rgbd_segmentation.planar.measure.grid import DIRECTIONS, CellGrid, batches

JUMP = 16.0  # a gap of this many variances between two patches is a jump edge


def grid_graph(stride: int, cell_count: int) -> Graph:
    """Four edges for each cell, in the order of `steps`, all of weight 0."""
    neighbors = (np.arange(cell_count)[:, None] + (-1, -stride, 1, stride)) % cell_count
    first = np.arange(cell_count + 1, dtype=np.int32) * DIRECTIONS
    return Graph(first, neighbors.astype(np.int32).ravel(), np.zeros(neighbors.size, np.int32))


@inline
def link_cells(grid: CellGrid, graph: Graph, smoothness: int) -> None:
    for start in batches(grid):
        patches = batch(grid.patches, start)
        patches.joins_left = _is_joined(patches, batch(grid.patches, start - 1))
        patches.joins_up = _is_joined(patches, batch(grid.patches, start - grid.stride))
    for start in batches(grid):
        left, up, right, down = joins(grid, start)
        interleave(
            graph.weights,
            DIRECTIONS * start,
            where(left, smoothness, 0),
            where(up, smoothness, 0),
            where(right, smoothness, 0),
            where(down, smoothness, 0),
        )


@inline
def joins(grid: CellGrid, start: int) -> tuple[Mask, Mask, Mask, Mask]:
    """Which cells of a batch have an edge in each of the four directions."""
    own, right = batch(grid.patches, start), batch(grid.patches, start + 1)
    below = batch(grid.patches, start + grid.stride)
    return own.joins_left, own.joins_up, right.joins_left, below.joins_up


@inline
def edge_of(graph: Graph, cell: int, direction: int) -> tuple[int, int]:
    """The neighbour in one of the four directions, and the weight of the edge to it."""
    edge = DIRECTIONS * cell + direction
    return graph.neighbors[edge], graph.weights[edge]


@inline
def _is_joined(patch: Row, other: Row) -> Mask:
    """Judged by the gap in w where the two patches' planes meet, halfway between them."""
    rise = (patch.a + other.a) * (other.x - patch.x) + (patch.b + other.b) * (other.y - patch.y)
    gap = (other.w - patch.w - rise / 2) ** 2 * max(patch.level_weight, other.level_weight)
    return patch.is_flat & other.is_flat & (gap < JUMP)
