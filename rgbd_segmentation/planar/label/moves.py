"""Expansion moves that offer each facet only where it can win: outwards from its own cells."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.batches import append, read
from rgbd_segmentation.compiler.simd.tables import Table, one
from rgbd_segmentation.compiler.simd.tiles import Mask
from rgbd_segmentation.graphcut.problem import Graph, Labelling, Moves
from rgbd_segmentation.planar.label.facets import Facets
from rgbd_segmentation.planar.label.graph import edge_of, joins
from rgbd_segmentation.planar.measure.grid import DIRECTIONS, CellGrid, batches, steps
from rgbd_segmentation.planar.measure.surfaces import OUTLIER_COST, data_cost

_OFFERS_PER_CELL = 6
_END = -1
DOUBTFUL = 0.5  # of the outlier cost; cells that fit worse are offered label 0
CLEAR_WIN = 0.5  # edge weights that a label must save on a cell to spread beyond it
SLACK = 2.0  # edge weights that it may lose on a cell and still be offered there


class MoveBuffers(NamedTuple):
    moves: Moves  # with room to spare
    is_won: np.ndarray  # beside each offer: whether the label spreads on from its cell
    offered: np.ndarray  # the label last offered to each cell
    first_start: np.ndarray  # by label: a linked list of the cells it spreads from
    next_start: np.ndarray
    starts: np.ndarray

    @classmethod
    def with_room(cls, cells: int) -> "MoveBuffers":
        sites, costs, is_won = np.zeros((3, _OFFERS_PER_CELL * cells), np.int32)
        labels, first, offered, first_start, next_start, starts = np.zeros((6, cells + 1), np.int32)
        moves = Moves(labels, first, sites, costs)
        return cls(moves, is_won, offered, first_start, next_start, starts)

    def leading(self, count: int) -> Moves:
        labels, first, sites, costs = self.moves
        return Moves(labels[:count], first, sites, costs)


@inline
def list_moves(
    grid: CellGrid,
    graph: Graph,
    labelling: Labelling,
    facets: Facets,
    offers: MoveBuffers,
    is_revising: bool,
) -> int:
    """List a move for each proposal. If revising, add one for each facet, then one for label 0.

    Returns the count of moves.
    """
    patches, facet_count = grid.patches, facets.size[0]
    _find_starts(grid, labelling.labels, facets.proposed, facet_count, is_revising, offers)
    moves, move_count, size = offers.moves, 0, 0
    for label in range(1, facet_count):
        # Any one move fits in the room that is kept free.
        if size + 2 * len(patches) <= len(moves.sites):
            size = _spread(graph, patches, labelling, facets, label, offers, size)
        if size > moves.first[move_count]:
            moves.labels[move_count], moves.first[move_count + 1] = label, size
            move_count += 1
    facets.proposed[:] = 0
    if not is_revising:
        return move_count
    for start in batches(grid):
        is_doubtful = read(labelling.costs, start) > DOUBTFUL * OUTLIER_COST
        size = append(moves.sites, size, start, is_doubtful & (read(labelling.labels, start) != 0))
    moves.costs[moves.first[move_count] : size] = OUTLIER_COST
    moves.labels[move_count], moves.first[move_count + 1] = 0, size
    return move_count + 1


@inline
def _find_starts(
    grid: CellGrid,
    labels: np.ndarray,
    proposed: np.ndarray,
    facet_count: int,
    is_revising: bool,
    offers: MoveBuffers,
) -> None:
    offers.first_start[:facet_count] = _END
    offers.offered[:] = 0
    size = 0
    for start in batches(grid):
        is_border = _is_on_border(grid, labels, start) if is_revising else 0
        size = append(offers.starts, size, start, is_border | (read(proposed, start) != 0))
    for cell in offers.starts[:size]:
        label = max(proposed[cell], labels[cell])  # one of them is 0
        offers.next_start[cell], offers.first_start[label] = offers.first_start[label], cell


@inline
def _is_on_border(grid: CellGrid, labels: np.ndarray, start: int) -> Mask:
    """The labelled cells of a batch that have an edge to a cell with another label."""
    own, found = read(labels, start), 0
    for direction in range(DIRECTIONS):
        found |= joins(grid, start)[direction] & (
            read(labels, start + steps(grid)[direction]) != own
        )
    return found & (own != 0)


@inline
def _spread(
    graph: Graph,
    patches: Table,
    labelling: Labelling,
    facets: Facets,
    label: int,
    offers: MoveBuffers,
    size: int,
) -> int:
    """Append a label's offers, breadth first, and return the new number of offers."""
    sites, costs, surface = offers.moves.sites, offers.moves.costs, facets.surfaces[label]
    done, start = size, offers.first_start[label]
    while start != _END or done < size:
        if start == _END:
            cell, done = sites[done], done + 1
            if not offers.is_won[done - 1]:
                continue
        else:
            cell, start = start, offers.next_start[start]
            if facets.proposed[cell] == label:
                sites[size], costs[size] = cell, data_cost(one(patches, cell), surface)
                offers.is_won[size], size = True, size + 1
                continue
        for direction in range(DIRECTIONS):
            other, weight = edge_of(graph, cell, direction)
            is_ours = (labelling.labels[other] == label) | (facets.proposed[other] == label)
            if is_ours | (weight == 0) | (offers.offered[other] == label):
                continue
            offers.offered[other] = label
            sites[size], costs[size] = other, data_cost(one(patches, other), surface)
            loss = costs[size] - labelling.costs[other]
            offers.is_won[size] = (loss < -CLEAR_WIN * weight) & (facets.proposed[other] == 0)
            size += loss < SLACK * weight
    return size
