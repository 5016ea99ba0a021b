"""Labels cells by alpha-expansion over fitted facets, then hands their pixels out."""

import numpy as np

from rgbd_segmentation.graphcut.problem import Labelling
from rgbd_segmentation.graphcut.solver import create_solver
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.planar.arms import follow_arms
from rgbd_segmentation.planar.borders import Claims, anchor_facets, claim_pixels
from rgbd_segmentation.planar.cells import Cells
from rgbd_segmentation.planar.edges import grid_graph, link_cells
from rgbd_segmentation.planar.facets import Facets, propose, refit
from rgbd_segmentation.planar.grid import DIRECTIONS
from rgbd_segmentation.planar.leftovers import shrink_to_leftovers
from rgbd_segmentation.planar.offers import Offers, make_offers
from rgbd_segmentation.planar.surfaces import COST_UNIT, OUTLIER_COST

LABEL_VARIANCES = 10.0  # what a facet must save to exist
PROPOSAL_SHARE = 0.45  # of `min_plane_pixels`; a face's border pixels come later


class Labeller:
    def __init__(self, cells: Cells, parameters: Parameters) -> None:
        self._cells, size = cells, cells.count
        self.facets = Facets.with_room(size)
        self.labelling = Labelling(*np.zeros((2, size), np.int32))
        self.claims = Claims.with_room(size)
        self._facet_count = 1
        self._graph = grid_graph(cells.grid.stride, size)
        self._offers = Offers.with_room(size)
        self._solver = create_solver(parameters.solver)
        self._smoothness = max(round(parameters.smoothness), 1)  # 0 would mean a jump edge
        self._min_pixels = int(PROPOSAL_SHARE * parameters.min_plane_pixels)
        self._label_costs = np.full(size, COST_UNIT * LABEL_VARIANCES, np.int32)
        self._label_costs[0] = 0
        self._flags = np.zeros((2, size), np.bool_)

    def label_cells(self, carried_facets: int | None, is_revising: bool) -> None:
        """Label whole cells, from the labels in place or, given None, from nothing."""
        if carried_facets is None or is_revising:
            link_cells(self._cells.grid, self._graph, self._smoothness)
        if carried_facets is None:
            self._facet_count = 1
            self.labelling.labels[:], self.labelling.costs[:] = 0, OUTLIER_COST
            self._sweep(is_thin=False)
        else:
            self._facet_count = carried_facets
        refit(self._cells.grid, self.labelling, self.facets.surfaces[: self._facet_count])
        if carried_facets is None or is_revising:
            self._sweep(is_thin=False)

    def label_thin_faces(self) -> None:
        """Run the graph cut again, on the pixels that are still unexplained."""
        grid = self._cells.grid
        anchor_facets(grid, self.labelling.labels, self.facets.surfaces, self.claims, 1)
        self._first_thin = self._facet_count
        shrink_to_leftovers(grid, self.labelling.labels, self.claims)
        link_cells(grid, self._graph, self._smoothness)
        self._sweep(is_thin=True)

    def claim_pixels(self) -> None:
        sites = self._cells.grid, self.labelling.labels, self.facets.surfaces, self.claims
        anchor_facets(*sites, self._first_thin)
        claim_pixels(*sites)
        follow_arms(*sites, self._flags)

    def _sweep(self, is_thin: bool) -> None:
        """Propose facets where none fits, then expand every facet once."""
        problem = self._cells.grid, self._graph, self.labelling, self.facets
        # A seed needs all its neighbours, or the cells along a rounded crease would make a facet.
        min_support = 1 if is_thin else DIRECTIONS
        count = propose(*problem, self._facet_count, self._min_pixels, min_support)
        moves = self._offers.leading(make_offers(*problem, count, not is_thin, self._offers))
        self._solver.expand(self._graph, self.labelling, moves, self._label_costs[:count])
        self._facet_count = count
