"""The band along the seeds' borders, whose samples the graph cut decides."""

from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import stage
from rgbd_segmentation.gmm.casts import single
from rgbd_segmentation.gmm.mixtures import AXES, DEPTH, MILLIMETRES_PER_METRE
from rgbd_segmentation.gmm.realtime.sampling import CELL, Samples, place_of
from rgbd_segmentation.regions.disjoint_sets import NONE

_SQUARE = np.ones((3, 3), np.uint8)
_AROUND = ((0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))  # nearest first
# These bring lightness and chromaticity to about the scale of Luv, which the mixtures expect.
_LIGHTNESS, _CHROMATICITY = single(100 / 765), single(150)
_DARK = single(50)  # added to R + G + B, to quieten the chromaticity of dark pixels


class Band(NamedTuple):
    """N sites, each a sample that must choose between two labels. Sorted by the higher one."""

    cells: np.ndarray  # N / 4 flat indices of the cells that they make up
    places: np.ndarray  # Nx2 int32: row and column among the samples
    seeds: np.ndarray  # N int32: the label of its cell
    rivals: np.ndarray  # N int32: the nearest other label
    values: np.ndarray  # N x AXES float32: colour, and depth in millimetres
    sites: np.ndarray  # HxW int32: each sample's site, or NONE


def find_band(seeds: np.ndarray, samples: Samples) -> Band:
    """The samples of the cells that touch another label. `seeds` is uint16, one for each cell."""
    cells = np.flatnonzero(cv2.dilate(seeds, _SQUARE) != cv2.erode(seeds, _SQUARE))
    rivals = np.empty(len(cells), np.uint16)
    _find_rivals(seeds, cells, rivals)
    order = np.argsort(np.maximum(seeds.take(cells), rivals), kind="stable")
    count = CELL * CELL * len(cells)
    band = Band(
        cells[order],
        np.empty((count, 2), np.int32),
        np.empty(count, np.int32),
        np.empty(count, np.int32),
        np.empty((count, AXES), np.float32),
        np.full(samples.depth.shape, NONE, np.int32),
    )
    _list_sites(seeds, rivals[order], samples, band)
    return band


@stage
def _find_rivals(seeds: np.ndarray, cells: np.ndarray, rivals: np.ndarray) -> None:
    rows, columns = seeds.shape
    for index in range(len(cells)):
        row, column = place_of(cells[index], seeds)
        for down, right in _AROUND:
            rivals[index] = seeds[
                min(max(row + down, 0), rows - 1), min(max(column + right, 0), columns - 1)
            ]
            if rivals[index] != seeds[row, column]:
                break


@stage
def _list_sites(seeds: np.ndarray, rivals: np.ndarray, samples: Samples, band: Band) -> None:
    site = 0
    for index in range(len(rivals)):
        top, left = place_of(band.cells[index], seeds)
        for corner in range(CELL * CELL):
            row, column = CELL * top + corner // CELL, CELL * left + corner % CELL
            band.places[site, 0], band.places[site, 1], band.sites[row, column] = row, column, site
            band.seeds[site], band.rivals[site] = seeds[top, left], rivals[index]
            pixel = samples.color[row, column]
            red, green, blue = single(pixel[0]), single(pixel[1]), single(pixel[2])
            # Unlike u and v, chromaticity is the same in a shadow as beside it.
            scale = _CHROMATICITY / (red + green + blue + _DARK)
            band.values[site, 0] = _LIGHTNESS * (red + green + blue)
            band.values[site, 1] = scale * (red - green)
            band.values[site, 2] = scale * ((red + green) / single(2) - blue)
            band.values[site, DEPTH] = MILLIMETRES_PER_METRE * samples.depth[row, column]
            site += 1
