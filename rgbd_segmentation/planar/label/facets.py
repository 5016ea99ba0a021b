"""The graph cut's labels: facets, each a plane fitted to the scene. Label 0 is for no plane.

A warped floor may take several facets; merging.py joins them.
"""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.batches import append, read, write
from rgbd_segmentation.compiler.simd.tables import Table, batch, one
from rgbd_segmentation.compiler.simd.tiles import Tile, filled, where
from rgbd_segmentation.geometry.planes import (
    equations_of,
    inverse_depth_on,
)
from rgbd_segmentation.graphcut.problem import Graph, Labelling
from rgbd_segmentation.planar.label.graph import edge_of, joins
from rgbd_segmentation.planar.measure.grid import DIRECTIONS, CellGrid, batches, steps
from rgbd_segmentation.planar.measure.patches import tilt
from rgbd_segmentation.planar.measure.surfaces import (
    COST_UNIT,
    NO_PLANE,
    OUTLIER_COST,
    SURFACE,
    add_patch,
    add_patches,
    data_cost,
    empty,
    misfit,
    solve,
)

AGREES = 3.0  # variances within which a neighbour's plane vouches for a seed
GROWS = 7.5  # variances within which a proposal takes a patch
FILLS = 6.0  # variances within which a facet takes a patch without a cut
REFIT_GROWTH = 1.3  # a proposal is fitted anew each time it has grown by this factor


class Facets(NamedTuple):
    surfaces: np.ndarray  # by label
    size: np.ndarray  # one number: how many labels there are
    min_pixels: int  # of a proposal
    proposed: np.ndarray  # the label that each unlabelled cell is about to be offered, or 0
    support: np.ndarray  # how good a seed each unlabelled cell is
    seeds: np.ndarray
    queue: np.ndarray

    @classmethod
    def with_room(cls, cells: int, min_pixels: int) -> "Facets":
        return cls(
            np.zeros(cells, SURFACE), np.array([1]), min_pixels, *np.zeros((4, cells), np.int32)
        )


@inline
def propose(
    grid: CellGrid, graph: Graph, labels: np.ndarray, facets: Facets, min_support: int
) -> None:
    """Grow new facets over the flat cells that have none.

    This labels nothing: the graph cut decides whether a proposal is worth its cost, and where.
    """
    facet_count, free = facets.size[0], 0
    for start in batches(grid):
        support = _support(grid, labels, start)
        write(facets.support, start, support)
        free = append(facets.seeds, free, start, support >= min_support)
    # Cells whose neighbours all agree with them are far from creases, and make the best seeds.
    for needed in range(DIRECTIONS, min_support - 1, -1):
        for seed in facets.seeds[:free]:
            is_due = facets.support[seed] == needed and facets.proposed[seed] == 0
            if not is_due or facet_count == len(facets.surfaces):
                continue
            size = _grow(graph, grid.patches, labels, facets, seed, facet_count)
            if facets.surfaces[facet_count].pixels >= facets.min_pixels:
                facet_count += 1
                continue
            for cell in facets.queue[:size]:
                facets.proposed[cell] = facets.support[cell] = 0
    facets.size[0] = facet_count


@stage
def refit(grid: CellGrid, labelling: Labelling, facets: Facets) -> None:
    """Fit each facet to its cells and cost them anew. Cells that are far off lose their label."""
    (labels, costs), surfaces = labelling, facets.surfaces[: facets.size[0]]
    for surface in surfaces[1:]:
        empty(surface)
    for start in batches(grid):
        add_patches(surfaces, labels, grid.patches, start, read(labels, start) != 0)
    for surface in surfaces[1:]:
        solve(surface)
    for start in batches(grid):
        label = read(labels, start)
        cost = data_cost(batch(grid.patches, start), equations_of(surfaces, label))
        is_kept = (label != 0) & (cost <= 2 * OUTLIER_COST)
        write(labels, start, where(is_kept, label, 0))
        write(costs, start, where(is_kept, cost, OUTLIER_COST))


@stage
def fill_gaps(grid: CellGrid, labelling: Labelling, facets: Facets) -> None:
    """Run facets on into the flat cells that clearly fit them, such as those just uncovered."""
    (labels, costs), size = labelling, 0
    for start in batches(grid):
        is_gap = batch(grid.patches, start).is_flat & (read(labels, start) == 0)
        size = append(facets.queue, size, start, is_gap)
    for turn in range(2 * size):
        cell = facets.queue[min(turn, 2 * size - 1 - turn)]  # forwards, and then backwards
        for step in steps(grid):
            if labels[cell] == 0 and labels[cell + step] != 0:
                cost = data_cost(one(grid.patches, cell), facets.surfaces[labels[cell + step]])
                if cost < FILLS * COST_UNIT:
                    labels[cell], costs[cell] = labels[cell + step], cost


@inline
def _support(grid: CellGrid, labels: np.ndarray, start: int) -> Tile:
    """For a batch, how many unlabelled neighbours have each unlabelled cell's normal."""
    patch, is_free = batch(grid.patches, start), read(labels, start) == 0
    support = filled(0)
    for direction in range(DIRECTIONS):
        beside = start + steps(grid)[direction]
        is_open = is_free & joins(grid, start)[direction] & (read(labels, beside) == 0)
        if is_open:
            other = batch(grid.patches, beside)
            turn = min(tilt(patch, other.a, other.b), tilt(other, patch.a, patch.b))
            support += where(is_open & (turn * patch.tilt_weight < AGREES), 1, 0)
    return support


@inline
def _grow(
    graph: Graph, patches: Table, labels: np.ndarray, facets: Facets, seed: int, label: int
) -> int:
    """Spread a label from its seed, refitting on the way. Its cells are left in the queue."""
    surface, queue = facets.surfaces[label], facets.queue
    empty(surface)
    add_patch(surface, one(patches, seed))
    solve(surface)
    queue[0], facets.proposed[seed], surface.origin = seed, label, NO_PLANE
    done, size, fitted_size = 0, 1, 1
    while done < size:
        cell = queue[done]
        for direction in range(DIRECTIONS):
            other, weight = edge_of(graph, cell, direction)
            if (weight == 0) | (labels[other] != 0) | (facets.proposed[other] != 0):
                continue
            # A plane through few cells is unsure of its slope, so it allows more.
            patch, doubt = one(patches, other), 1 + 2 / fitted_size
            is_level = (
                patch.w - inverse_depth_on(surface, patch.x, patch.y)
            ) ** 2 < patch.step_limit * doubt
            if is_level and misfit(patch, surface) < GROWS * doubt:
                add_patch(surface, patch)
                queue[size], facets.proposed[other] = other, label
                size += 1
        done += 1
        if size > REFIT_GROWTH * fitted_size or done == size:
            solve(surface)
            fitted_size = size
    return size
