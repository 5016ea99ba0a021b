"""Labels cells by alpha-expansion over fitted facets, then hands their pixels out."""

import numpy as np

from rgbd_segmentation.graphcut.problem import Labelling
from rgbd_segmentation.graphcut.solver import create_solver
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.planar.borders import Claims, claim_pixels, rival_space
from rgbd_segmentation.planar.cells import Cells
from rgbd_segmentation.planar.edges import grid_graph, link_cells
from rgbd_segmentation.planar.facets import Facets, propose, refit
from rgbd_segmentation.planar.leftovers import (
    cells_beside_labelled,
    extend_arms,
    shrink_to_leftovers,
)
from rgbd_segmentation.planar.offers import Offers, make_offers
from rgbd_segmentation.planar.surfaces import COST_UNIT, outlier_cost

LABEL_VARIANCES = 10.0  # what a facet must save to exist
PROPOSAL_SHARE = 0.45  # of `min_plane_pixels`; a face's border pixels come later
WIDE_SUPPORT = 4.0
COLD_SWEEPS = 2.0
WARM_SWEEPS = 1.0
THIN_ROUNDS = 1.0
ARM_ROUNDS = 4.0


class Labeller:
    def __init__(self, cells: Cells, parameters: Parameters) -> None:
        size, stride = cells.grid.cell_count, cells.grid.stride
        self.facets = Facets.with_room(size)
        self.labelling = Labelling(*np.zeros((2, size), np.int32))
        self.claims = Claims.with_room(size)
        self._cells = cells
        self._facet_count = 1
        self._graph = grid_graph(cells.grid)
        self._offers = Offers.with_room(size)
        self._solver = create_solver(parameters.solver)
        self._smoothness = max(round(parameters.smoothness), 1)  # 0 would mean a jump edge
        self._min_pixels = int(PROPOSAL_SHARE * parameters.min_plane_pixels)
        self._label_costs = np.full(size, COST_UNIT * LABEL_VARIANCES, np.int32)
        self._label_costs[0] = 0
        self._everywhere = np.arange(stride, size - stride, dtype=np.int32)
        self._changed, self._nearby = np.zeros((2, size), np.int32)
        self._marks = np.zeros(size, np.bool_)
        self._rivals = rival_space()

    def start(self, facet_count: int) -> None:
        """Start from the labels in place, which use `facet_count` facets, or with 1 from nothing."""
        self._facet_count = facet_count
        if facet_count == 1:
            self.labelling.labels[:] = 0
            self.labelling.costs[:] = outlier_cost()
        else:
            self._refit()

    def cut_cells(self) -> None:
        sweeps = COLD_SWEEPS if self._facet_count == 1 else WARM_SWEEPS
        self._link(self._everywhere)
        for sweep in range(int(sweeps)):
            if sweep > 0:
                self._refit()
            self._sweep(self._everywhere)
        self._claim(self._everywhere)

    def cut_leftovers(self) -> None:
        grid, patches, labels = self._cells.grid, self._cells.patches, self.labelling.labels
        for _ in range(int(THIN_ROUNDS)):
            unexplained, table = self.claims.unexplained, self._cells.noise.table
            size = shrink_to_leftovers(grid, patches, labels, unexplained, table, self._changed)
            changed = self._changed[:size]
            self._link(changed)
            self._sweep(changed)
            size = cells_beside_labelled(grid.stride, labels, changed, self._marks, self._nearby)
            self._claim(self._nearby[:size])
            cells = self._everywhere
            for _ in range(int(ARM_ROUNDS)):
                surfaces = self.facets.surfaces
                size = extend_arms(
                    grid, patches, labels, surfaces, self.claims, table, cells, self._changed
                )
                if size == 0:
                    break
                size = cells_beside_labelled(
                    grid.stride, labels, self._changed[:size], self._marks, self._nearby
                )
                cells = self._nearby[:size]
                self._claim(cells)

    def _link(self, cells: np.ndarray) -> None:
        grid, patches = self._cells.grid, self._cells.patches
        link_cells(grid, patches, cells, self._smoothness, self._graph.weights)

    def _sweep(self, cells: np.ndarray) -> None:
        """Propose facets where none fits, then expand every facet once."""
        graph, patches, labelling = self._graph, self._cells.patches, self.labelling
        count = self._facet_count = propose(
            graph,
            patches,
            labelling.labels,
            cells,
            self._min_pixels,
            int(WIDE_SUPPORT) if cells is self._everywhere else 1,
            self.facets,
            self._facet_count,
        )
        move_count = make_offers(graph, patches, labelling, cells, self.facets, count, self._offers)
        moves = self._offers.leading(move_count)
        self._solver.expand(graph, labelling, moves, self._label_costs[:count])

    def _refit(self) -> None:
        refit(self._cells.patches, self.labelling, self.facets.surfaces[: self._facet_count])

    def _claim(self, cells: np.ndarray) -> None:
        grid, patches, labels = self._cells.grid, self._cells.patches, self.labelling.labels
        claim_pixels(grid, patches, labels, self.facets.surfaces, cells, self.claims, self._rivals)
