"""Each labelled cell's anchor: its facet's plane, lifted to the surface that is measured there.

Sensors warp a plane by more than their noise, so pixels are judged against the nearest anchor.
"""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.batches import read
from rgbd_segmentation.compiler.simd.tables import Row, Table, batch
from rgbd_segmentation.compiler.simd.tiles import Tile, filled, where
from rgbd_segmentation.geometry.planes import (
    equations_of,
    inverse_depth_on,
)
from rgbd_segmentation.planar.measure.grid import PLACES, CellGrid, batches, ramp

ANCHOR = np.dtype(
    [
        *((name, np.float32) for name in ("a", "b", "c")),  # w = a x + b y + c
        ("lift", np.float32),  # the part of c that is not the facet's
        *((name, np.float32) for name in ("x", "y")),  # the centre of the facet's cells around
        ("variance", np.float32),  # of a pixel about that plane
        ("weight", np.float32),  # the cell's `level_weight`
    ]
)
LEVEL_SHARE = 0.7  # of a patch's level variance, which adds to that of its pixels


@stage
def anchor_facets(
    grid: CellGrid, labels: np.ndarray, surfaces: np.ndarray, anchors: Table, first_label: int
) -> None:
    """Set at least the anchors of this label and of all later ones."""
    for start in batches(grid):
        if read(labels, start) >= first_label:
            set_anchors(grid, labels, surfaces, anchors, start)


@inline
def set_anchors(
    grid: CellGrid, labels: np.ndarray, surfaces: np.ndarray, anchors: Table, start: int
) -> None:
    """For one batch."""
    own, around = read(labels, start), grid.around
    cells = x = y = w = filled(0)
    for place in range(PLACES):
        other = batch(grid.patches, start + around[place])
        is_alike = read(labels, start + around[place]) == own
        cells, w = where(is_alike, cells + 1, cells), where(is_alike, w + other.w, w)
        x, y = where(is_alike, x + other.x, x), where(is_alike, y + other.y, y)
    patch, anchor, facet = (
        batch(grid.patches, start),
        batch(anchors, start),
        equations_of(surfaces, own),
    )
    share = 1 / cells
    anchor.x, anchor.y = x * share, y * share
    anchor.lift = w * share - inverse_depth_on(facet, anchor.x, anchor.y)
    anchor.a, anchor.b, anchor.c = facet.a, facet.b, facet.c + anchor.lift
    anchor.weight = patch.level_weight
    anchor.variance = patch.noise + LEVEL_SHARE / patch.level_weight


@inline
def squared_errors_from(anchor: Row, tile: Tile, lens: Row) -> Tile:
    return (tile - ramp(lens, anchor.a, anchor.b, anchor.c)) ** 2
