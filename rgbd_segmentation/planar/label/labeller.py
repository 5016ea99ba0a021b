"""Labels cells by alpha-expansion over fitted facets, then hands their pixels out."""

import numpy as np

from rgbd_segmentation.compiler.decorators import stage
from rgbd_segmentation.graphcut.choice import create_solver
from rgbd_segmentation.graphcut.problem import Graph, Labelling
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.planar.label.facets import Facets, fill_gaps, propose, refit
from rgbd_segmentation.planar.label.graph import grid_graph, link_cells
from rgbd_segmentation.planar.label.moves import Offers, make_offers
from rgbd_segmentation.planar.measure.fitter import Cells
from rgbd_segmentation.planar.measure.grid import DIRECTIONS, Grid
from rgbd_segmentation.planar.measure.surfaces import COST_UNIT, OUTLIER_COST
from rgbd_segmentation.planar.refine.anchors import anchor_facets
from rgbd_segmentation.planar.refine.borders import Claims, claim_pixels
from rgbd_segmentation.planar.refine.narrow_gaps import follow_arms
from rgbd_segmentation.planar.refine.thin_faces import shrink_to_leftovers
from rgbd_segmentation.planar.temporal.warm_start import Start

LABEL_VARIANCES = 10.0  # what a facet must save to exist
PROPOSAL_SHARE = 0.45  # of `min_plane_pixels`; a face's border pixels come later


class Labeller:
    def __init__(self, cells: Cells, parameters: Parameters) -> None:
        self._cells, size = cells, cells.count
        self.facets = Facets.with_room(size, int(PROPOSAL_SHARE * parameters.min_plane_pixels))
        self.labelling = Labelling(*np.zeros((2, size), np.int32))
        self.claims = Claims.with_room(size)
        self._graph = grid_graph(cells.grid.stride, size)
        self._offers = Offers.with_room(size)
        self._solver = create_solver(parameters.solver)
        self._smoothness = max(round(parameters.smoothness), 1)  # 0 would mean a jump edge
        self._label_costs = np.full(size, COST_UNIT * LABEL_VARIANCES, np.int32)
        self._label_costs[0] = 0

    def label_cells(self, start: Start) -> None:
        """Label whole cells, and then those with a face that is narrower than they are."""
        if start is Start.HELD:
            return
        grid, labelling, facets = self._cells.grid, self.labelling, self.facets
        if start is Start.COLD:
            facets.size[0], labelling.labels[:], labelling.costs[:] = 1, 0, OUTLIER_COST
            self._cut(is_thin=False)  # gives the labels that a warm frame starts with
        if start.is_revised:
            refit(grid, labelling, facets)
            self._cut(is_thin=False)
        else:
            fill_gaps(grid, labelling, facets)
        self._anchor()
        shrink_to_leftovers(grid, labelling.labels, self.claims)
        first_thin = int(facets.size[0])
        self._cut(is_thin=True)
        self._anchor(first_thin)

    def claim_pixels(self, start: Start) -> None:
        grid, labels, surfaces = self._cells.grid, self.labelling.labels, self.facets.surfaces
        _claim_pixels(grid, labels, surfaces, self.claims, start is not Start.HELD)

    def _cut(self, is_thin: bool) -> None:
        """Propose facets where none fits, then expand facets once each."""
        graph, labelling, offers = self._graph, self.labelling, self._offers
        move_count, facet_count = _list_moves(
            self._cells.grid, graph, labelling, self.facets, offers, self._smoothness, is_thin
        )
        moves = offers.leading(move_count)
        self._solver.expand(graph, labelling, moves, self._label_costs[:facet_count])

    def _anchor(self, first_label: int = 1) -> None:
        grid, anchors = self._cells.grid, self.claims.pieces.anchors
        anchor_facets(grid, self.labelling.labels, self.facets.surfaces, anchors, first_label)


@stage
def _list_moves(
    grid: Grid,
    graph: Graph,
    labelling: Labelling,
    facets: Facets,
    offers: Offers,
    smoothness: int,
    is_thin: bool,
) -> tuple[int, int]:
    """Returns the counts of moves and of facets."""
    link_cells(grid, graph, smoothness)
    # A seed needs all its neighbours, or the cells along a rounded crease would make a facet.
    propose(grid, graph, labelling.labels, facets, 1 if is_thin else DIRECTIONS)
    return make_offers(grid, graph, labelling, facets, offers, not is_thin), facets.size[0]


@stage
def _claim_pixels(
    grid: Grid, labels: np.ndarray, surfaces: np.ndarray, claims: Claims, has_new_labels: bool
) -> None:
    claim_pixels(grid, labels, surfaces, claims)
    if has_new_labels:
        follow_arms(grid, labels, surfaces, claims)
