"""Labels cells by alpha-expansion over fitted facets."""

import numpy as np

from rgbd_segmentation.compiler.decorators import stage
from rgbd_segmentation.graphcut.choice import create_solver
from rgbd_segmentation.graphcut.problem import Graph, Labelling
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.planar.label.facets import Facets, fill_gaps, propose, refit
from rgbd_segmentation.planar.label.graph import grid_graph, link_cells
from rgbd_segmentation.planar.label.moves import MoveBuffers, list_moves
from rgbd_segmentation.planar.label.start import CellLabels, Start, StartKind
from rgbd_segmentation.planar.measure.grid import DIRECTIONS, CellGrid
from rgbd_segmentation.planar.measure.surfaces import COST_UNIT, OUTLIER_COST

LABEL_VARIANCES = 10.0  # what a facet must save to exist


class Labeller:
    """Owns the graph, the moves and the solver."""

    def __init__(self, stride: int, cell_count: int, parameters: Parameters) -> None:
        self._graph = grid_graph(stride, cell_count)
        self._moves = MoveBuffers.with_room(cell_count)
        self._solver = create_solver(parameters.solver)
        self._smoothness = max(round(parameters.smoothness), 1)  # 0 would mean a jump edge
        self._label_costs = np.full(cell_count, COST_UNIT * LABEL_VARIANCES, np.int32)
        self._label_costs[0] = 0

    def label(self, grid: CellGrid, start: Start) -> CellLabels:
        """Solve as much of the labelling as this kind of start calls for."""
        labelling, facets = cells = start.cells
        if start.kind is StartKind.COLD:
            facets.size[0], labelling.labels[:], labelling.costs[:] = 1, 0, OUTLIER_COST
            self.cut(grid, cells, is_thin=False)  # gives the labels that a warm frame starts with
        if start.kind.is_revised:
            refit(grid, labelling, facets)
            self.cut(grid, cells, is_thin=False)
        elif start.kind is StartKind.CARRIED:
            fill_gaps(grid, labelling, facets)
        return cells

    def cut(self, grid: CellGrid, cells: CellLabels, is_thin: bool) -> None:
        """Propose facets where none fits, then expand facets once each.

        For thin faces, any flat cell may seed a facet, and only the new facets are expanded.
        """
        move_count, facet_count = _prepare_cut(
            grid, self._graph, *cells, self._moves, self._smoothness, is_thin
        )
        if move_count:
            moves, label_costs = self._moves.leading(move_count), self._label_costs[:facet_count]
            self._solver.expand(self._graph, cells.labelling, moves, label_costs)


@stage
def _prepare_cut(
    grid: CellGrid,
    graph: Graph,
    labelling: Labelling,
    facets: Facets,
    offers: MoveBuffers,
    smoothness: int,
    is_thin: bool,
) -> tuple[int, int]:
    """Returns the counts of moves and of facets."""
    link_cells(grid, graph, smoothness)
    # A seed needs all its neighbours, or the cells along a rounded crease would make a facet.
    propose(grid, graph, labelling.labels, facets, 1 if is_thin else DIRECTIONS)
    return list_moves(grid, graph, labelling, facets, offers, not is_thin), facets.size[0]
