"""Finds the faces that are narrower than a cell, and gives each pixel its facet."""

import numpy as np

from rgbd_segmentation.compiler.decorators import stage
from rgbd_segmentation.planar.label.labeller import Labeller
from rgbd_segmentation.planar.label.start import CellLabels, StartKind
from rgbd_segmentation.planar.measure.grid import CellGrid
from rgbd_segmentation.planar.refine.anchors import anchor_facets
from rgbd_segmentation.planar.refine.borders import Claims, claim_pixels
from rgbd_segmentation.planar.refine.narrow_gaps import grow_into_gaps
from rgbd_segmentation.planar.refine.pieces import PixelLabels
from rgbd_segmentation.planar.refine.thin_faces import fit_unexplained_pixels


class Refiner:
    """Owns the pieces. Thin faces are found by the `labeller`'s cut."""

    def __init__(self, cell_count: int, labeller: Labeller) -> None:
        self._claims, self._labeller = Claims.with_room(cell_count), labeller

    def refine(self, grid: CellGrid, cells: CellLabels, kind: StartKind) -> PixelLabels:
        """The patches of unlabelled cells are refitted to the pixels that are left over."""
        has_new_labels = kind is not StartKind.HELD
        if has_new_labels:
            self._add_thin_faces(grid, cells)
        labels, surfaces = cells.labelling.labels, cells.facets.surfaces
        _label_pixels(grid, labels, surfaces, self._claims, has_new_labels)
        return PixelLabels(self._claims.pieces, surfaces)

    def _add_thin_faces(self, grid: CellGrid, cells: CellLabels) -> None:
        labels, facets, anchors = cells.labelling.labels, cells.facets, self._claims.pieces.anchors
        anchor_facets(grid, labels, facets.surfaces, anchors, 1)
        fit_unexplained_pixels(grid, labels, self._claims)
        first_thin = int(facets.size[0])
        self._labeller.cut(grid, cells, is_thin=True)
        anchor_facets(grid, labels, facets.surfaces, anchors, first_thin)


@stage
def _label_pixels(
    grid: CellGrid, labels: np.ndarray, surfaces: np.ndarray, claims: Claims, has_new_labels: bool
) -> None:
    claim_pixels(grid, labels, surfaces, claims)
    if has_new_labels:
        grow_into_gaps(grid, labels, surfaces, claims)
