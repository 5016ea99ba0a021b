"""The graph cut over the border pixels that depth alone does not settle."""

import numpy as np

from rgbd_segmentation.compiler.decorators import kernel
from rgbd_segmentation.gmm.casts import ZERO, single
from rgbd_segmentation.gmm.cleanup import JUMP
from rgbd_segmentation.gmm.colors import luv
from rgbd_segmentation.gmm.energy import edge_weight, minimise, whole
from rgbd_segmentation.gmm.mixtures import Offers, data_costs, samples_of
from rgbd_segmentation.gmm.realtime.cells import Cells, Grid
from rgbd_segmentation.gmm.realtime.painting import PIXELS, Band, Canvas, paint_blocks
from rgbd_segmentation.graphcut.problem import Graph
from rgbd_segmentation.graphcut.solver import Solver
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.sensor.depth import Units, depth_units, metres
from rgbd_segmentation.sensor.frame import Frame

_NATS_PER_MISFIT = 9.0
_WORST_FIT = 12.0
_MIXTURE_WEIGHT = 0.5
_BORDER = 2.0  # nats for each pixel's width of border
_USUAL_RECOLOR = single(24)  # between neighbours, summed over red, green and blue
_USUAL_STEP = single(JUMP / 6)  # between neighbours, as a share of the depth


class PixelCut:
    """Keeps its working memory between frames."""

    def __init__(self, grid: Grid, pixel_count: int, solver: Solver, smoothness: float) -> None:
        self._grid, self._solver, self._border = grid, solver, single(smoothness * _BORDER)
        self._site_of_pixel = np.full(pixel_count, NONE, np.int32)
        # Real scenes leave about one pixel in a hundred undecided.
        self._band = Band.with_room(pixel_count // 8)

    def label(
        self, frame: Frame, cells: Cells, labels: np.ndarray, ids: np.ndarray, mixtures: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The HxW image of `ids[label]` on measured pixels, and each object's pixel count."""
        image, counts = np.zeros(frame.camera.shape, np.uint16), np.zeros(len(ids), np.int64)
        canvas, band = Canvas(self._grid.step, self._grid.spacing, ids, image, counts), self._band
        paint_blocks(frame.depth, depth_units(frame), cells, labels, canvas, band)
        if band.used[PIXELS] > 0:
            pixels, chosen = band.pixels[: band.used[PIXELS]], self._cut(frame, canvas, mixtures)
            image.put(pixels, ids.take(chosen))
            counts += np.bincount(chosen, minlength=len(ids))
        return image, counts

    def _cut(self, frame: Frame, canvas: Canvas, mixtures: np.ndarray) -> np.ndarray:
        band, rgb = self._band, frame.color.reshape(-1, 3)  # type: ignore[union-attr]
        site_count, offer_count = band.used.tolist()
        pixels = band.pixels[:site_count]
        offers = Offers(band.sites[:offer_count], band.labels[:offer_count])
        colors = luv(rgb.take(pixels, axis=0))
        samples = samples_of(colors, frame.depth.take(pixels) * single(frame.metres_per_unit))
        costs = data_costs(mixtures, samples, offers)
        graph = Graph(np.empty(site_count + 1, np.int32), *np.empty((2, 4 * site_count), np.int32))
        depth, units = frame.depth, depth_units(frame)
        _link(depth, units, rgb, canvas, band, self._site_of_pixel, self._border, costs, graph)
        free = np.zeros(len(mixtures), np.int32)
        return minimise(self._solver, graph, band.start[:site_count], offers, costs, free, sweeps=1)


@kernel
def _link(
    depth: np.ndarray,
    units: Units,
    rgb: np.ndarray,
    canvas: Canvas,
    band: Band,
    site_of_pixel: np.ndarray,
    border: float,
    costs: np.ndarray,
    graph: Graph,
) -> None:
    """Add misfits to the mixtures' `costs`, and join neighbouring sites.

    A settled neighbour instead charges the labels that differ from its own.
    """
    (height, width), pixels = depth.shape, band.pixels[: band.used[PIXELS]]
    for site in range(len(pixels)):
        site_of_pixel[pixels[site]] = site
    edge = stop = 0
    for site in range(len(pixels)):
        graph.first[site], first, pixel = edge, stop, pixels[site]
        while stop < len(costs) and band.sites[stop] == site:
            costs[stop] = _MIXTURE_WEIGHT * min(costs[stop], _WORST_FIT)
            costs[stop] += _NATS_PER_MISFIT * band.misfits[stop]
            stop += 1
        y, x = divmod(pixel, width)
        z = metres(depth[y, x], units)
        for v, u in ((y, x - 1), (y, x + 1), (y - 1, x), (y + 1, x)):
            other_z = metres(depth[v, u], units) if 0 <= v < height and 0 <= u < width else ZERO
            if other_z == 0:
                continue
            other, recolor = v * width + u, ZERO
            for channel in range(3):
                recolor += abs(single(rgb[pixel, channel]) - single(rgb[other, channel]))
            step = abs(z - other_z) / min(z, other_z)
            weight = border * edge_weight(recolor / _USUAL_RECOLOR, step / _USUAL_STEP)
            if site_of_pixel[other] != NONE:
                graph.neighbors[edge], graph.weights[edge] = site_of_pixel[other], whole(weight)
                edge += 1
            else:
                for offer in range(first, stop):
                    costs[offer] += weight * (canvas.ids[band.labels[offer]] != canvas.image[v, u])
    graph.first[len(pixels)] = edge
    for pixel in pixels:
        site_of_pixel[pixel] = NONE
