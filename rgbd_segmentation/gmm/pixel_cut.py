"""From cells back to pixels, with a graph cut wherever depth alone does not settle a border.

A block is the square of pixels between the middles of four cells, its corners.
"""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.frame import Frame
from rgbd_segmentation.gmm.casts import signed, single, unsigned
from rgbd_segmentation.gmm.cells import Cells
from rgbd_segmentation.gmm.cleanup import JUMP
from rgbd_segmentation.gmm.colors import color_cube, luv
from rgbd_segmentation.gmm.energy import UNITS_PER_NAT, edge_weight, minimise, whole
from rgbd_segmentation.gmm.groups import NONE
from rgbd_segmentation.gmm.mixtures import Offers, data_costs, samples_of
from rgbd_segmentation.graphcut.problem import Graph
from rgbd_segmentation.graphcut.solver import Solver
from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.regions.vectors import dot, minus, scaled, vector

# A pixel's misfit to a corner is its distance from that cell's surface, in cell widths.
_SIDEWAYS = 0.25  # what distance along the surface counts for
_DECISIVE = 0.8  # a lead in misfit that needs no cut
_STRAY = 3.0  # the misfit of a flying pixel
_NATS_PER_MISFIT = 6.0
_WORST_FIT = 8.0
_MIXTURE_WEIGHT = 0.5
_BORDER = 2.0  # nats for each pixel's width of border
_USUAL_RECOLOR = 24.0  # summed over red, green and blue


class _Canvas(NamedTuple):
    metres: np.ndarray
    rays: np.ndarray
    ids: np.ndarray  # each label's value in the image
    image: np.ndarray
    counts: np.ndarray  # each label's pixels so far


class _Band(NamedTuple):
    """The undecided pixels, and the labels offered to them, in the order of the pixels."""

    pixels: np.ndarray  # flat indices
    start: np.ndarray  # the label that fits each best
    sites: np.ndarray
    labels: np.ndarray
    costs: np.ndarray
    used: np.ndarray  # how many pixels, and how many offers


class PixelCut:
    """Keeps its working memory between frames."""

    def __init__(self, camera: Camera, step: int, solver: Solver, smoothness: float) -> None:
        self._step, self._solver, self._border = step, solver, smoothness * _BORDER
        self._site_of_pixel = np.full(camera.height * camera.width, NONE, np.int32)
        # Real scenes leave a few pixels in a hundred undecided. Past this room, the best fit wins.
        room = camera.height * camera.width // 8
        pixels, offers = np.empty((2, room), np.int32), np.empty((2, 4 * room), np.int32)
        self._band = _Band(
            pixels[0],
            pixels[1],
            offers[0],
            offers[1],
            np.empty(4 * room, np.float32),
            np.zeros(2, np.int64),
        )

    def label(
        self, frame: Frame, cells: Cells, labels: np.ndarray, ids: np.ndarray, mixtures: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The HxW image of `ids[label]` on measured pixels, and each object's pixel count."""
        image, counts = np.zeros(frame.camera.shape, np.uint16), np.zeros(len(ids), np.int64)
        canvas, band = _Canvas(frame.metres, frame.camera.rays, ids, image, counts), self._band
        _paint(
            cells,
            labels,
            self._step,
            canvas,
            band,
            np.empty((2, 4), np.int32),
            np.empty(4, np.float32),
        )
        site_count, offer_count = band.used
        if site_count > 0:
            pixels, colors = band.pixels[:site_count], frame.color.reshape(-1, 3)  # type: ignore[union-attr]
            offers = Offers(band.sites[:offer_count], band.labels[:offer_count])
            luvs = luv(color_cube(colors.take(pixels, axis=0)[None]))[0]
            fits = data_costs(mixtures, samples_of(luvs, frame.metres.take(pixels)), offers)
            costs = band.costs[:offer_count] + _MIXTURE_WEIGHT * np.minimum(fits, _WORST_FIT)

            graph = Graph(
                np.empty(site_count + 1, np.int32), *np.empty((2, 4 * site_count), np.int32)
            )
            self._site_of_pixel[pixels] = np.arange(site_count)
            _link(canvas, colors, pixels, self._site_of_pixel, self._border, offers, costs, graph)
            self._site_of_pixel[pixels] = NONE
            start, free = band.start[:site_count], np.zeros(len(ids), np.int32)
            chosen = minimise(self._solver, graph, start, offers, whole(costs), free, sweeps=1)
            image.put(pixels, ids.take(chosen))
            counts += np.bincount(chosen, minlength=len(ids))
        return image, counts


@kernel
def _paint(
    cells: Cells,
    labels: np.ndarray,
    step: int,
    canvas: _Canvas,
    band: _Band,
    corners: np.ndarray,
    misfits: np.ndarray,
) -> None:
    columns, (height, width) = cells.columns, canvas.image.shape
    rows = len(labels) // columns
    band.used[0] = band.used[1] = 0
    for row in range(-1, rows):
        top = max(row * step + step // 2, 0)
        bottom = (row + 1) * step + step // 2 if row < rows - 1 else height
        upper, lower = max(row, 0) * columns, min(row + 1, rows - 1) * columns
        for column in range(-1, columns):
            before, after = max(column, 0), min(column + 1, columns - 1)
            count, has_object, is_mixed = 0, False, False
            for cell in (upper + before, upper + after, lower + before, lower + after):
                if labels[cell] != NONE:
                    corners[0, count], corners[1, count] = cells.donors[cell], labels[cell]
                    has_object |= canvas.ids[labels[cell]] > 0
                    is_mixed |= labels[cell] != corners[1, 0]
                    count += 1
            if has_object:
                left = max(column * step + step // 2, 0)
                right = (column + 1) * step + step // 2 if column < columns - 1 else width
                if is_mixed:
                    _share(cells, corners, count, (top, bottom, left, right), canvas, band, misfits)
                else:
                    _fill(cells, corners, count, (top, bottom, left, right), canvas)


@inline
def _fill(cells: Cells, corners: np.ndarray, count: int, block: tuple, canvas: _Canvas) -> None:
    """Give a block one label, except where it looks past or falls short of all its corners."""
    near, far = single(np.inf), single(0)
    for corner in range(count):
        z = cells.points[corners[0, corner], 2]
        near, far = min(near, z), max(far, z)
    near, far = near * single(1 - JUMP), far * single(1 + JUMP)
    value, painted = canvas.ids[corners[1, 0]], 0
    for y in range(np.uint64(block[0]), np.uint64(block[1])):
        for x in range(np.uint64(block[2]), np.uint64(block[3])):
            is_inside = (near < canvas.metres[y, x]) & (canvas.metres[y, x] < far)
            canvas.image[y, x] = value * is_inside
            painted += is_inside
    canvas.counts[corners[1, 0]] += painted


@inline
def _share(
    cells: Cells,
    corners: np.ndarray,
    count: int,
    block: tuple,
    canvas: _Canvas,
    band: _Band,
    misfits: np.ndarray,
) -> None:
    """Give each pixel to the corner whose surface it lies on, or to the band if that is close."""
    for y in range(np.uint64(block[0]), np.uint64(block[1])):
        for x in range(np.uint64(block[2]), np.uint64(block[3])):
            z = canvas.metres[y, x]
            if z == 0:
                continue
            point = scaled((canvas.rays[y, x, 0], canvas.rays[y, x, 1], single(1)), z)
            per_width, best = single(1) / (single(cells.angle) * z), 0
            for corner in range(count):
                cell = unsigned(corners[0, corner])
                offset = minus(point, vector(cells.points, cell, 0))
                sideways = single(_SIDEWAYS) * np.sqrt(dot(offset, offset))
                misfits[corner] = (
                    abs(dot(offset, vector(cells.normals, cell, 0))) + sideways
                ) * per_width
                best = corner if misfits[corner] < misfits[best] else best
            label, is_close = corners[1, best], False
            for corner in range(count):
                is_close |= (corners[1, corner] != label) & (
                    misfits[corner] < misfits[best] + _DECISIVE
                )
            if misfits[best] > _STRAY:
                continue
            if is_close and band.used[0] < len(band.pixels):
                _offer(
                    band,
                    signed(y) * canvas.image.shape[1] + signed(x),
                    label,
                    corners,
                    count,
                    misfits,
                )
            else:
                canvas.image[y, x] = canvas.ids[label]
                canvas.counts[label] += 1


@inline
def _offer(
    band: _Band, pixel: int, start: int, corners: np.ndarray, count: int, misfits: np.ndarray
) -> None:
    site, first = band.used[0], band.used[1]
    band.pixels[site], band.start[site], stop = pixel, start, first
    for corner in range(count):
        offer = first
        while offer < stop and band.labels[offer] != corners[1, corner]:
            offer += 1
        if offer == stop:
            band.sites[offer], band.labels[offer], band.costs[offer] = (
                site,
                corners[1, corner],
                np.inf,
            )
            stop += 1
        band.costs[offer] = min(band.costs[offer], _NATS_PER_MISFIT * misfits[corner])
    band.used[0], band.used[1] = site + 1, stop


@kernel
def _link(
    canvas: _Canvas,
    colors: np.ndarray,
    pixels: np.ndarray,
    site_of_pixel: np.ndarray,
    border: float,
    offers: Offers,
    costs: np.ndarray,
    graph: Graph,
) -> None:
    """Join neighbouring sites. A settled neighbour instead charges the labels that differ."""
    height, width = canvas.image.shape
    edge = stop = 0
    for site in range(len(pixels)):
        graph.first[site], first, pixel = edge, stop, pixels[site]
        while stop < len(costs) and offers.sites[stop] == site:
            stop += 1
        y = signed(unsigned(pixel) // unsigned(width))
        x = pixel - y * width
        for v, u in ((y, x - 1), (y, x + 1), (y - 1, x), (y + 1, x)):
            if not (0 <= v < height and 0 <= u < width and canvas.metres[v, u] > 0):
                continue
            other, recolor = v * width + u, 0
            for channel in range(3):
                recolor += abs(signed(colors[pixel, channel]) - signed(colors[other, channel]))
            z, other_z = canvas.metres[y, x], canvas.metres[v, u]
            step = abs(z - other_z) / (min(z, other_z) * JUMP / 6)
            weight = border * edge_weight(recolor / _USUAL_RECOLOR, step)
            if site_of_pixel[other] != NONE:
                graph.neighbors[edge], graph.weights[edge] = (
                    site_of_pixel[other],
                    weight * UNITS_PER_NAT,
                )
                edge += 1
            else:
                for offer in range(first, stop):
                    costs[offer] += weight * (
                        canvas.ids[offers.labels[offer]] != canvas.image[v, u]
                    )
    graph.first[len(pixels)] = edge
