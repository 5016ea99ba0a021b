"""A frame as the graph cut sees it: a patch for each cell, weighed by the sensor's noise."""

from functools import partial

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.simd.batches import BATCH
from rgbd_segmentation.compiler.simd.tables import aligned_zeros, new_table
from rgbd_segmentation.compiler.simd.tiles import AREA
from rgbd_segmentation.planar.measure.grid import CellGrid, lens_table, neighbourhood, whole_cells
from rgbd_segmentation.planar.measure.noise_samples import NoiseMeter
from rgbd_segmentation.planar.measure.patches import PATCH, measure
from rgbd_segmentation.planar.measure.tolerances import weigh_patches
from rgbd_segmentation.runtime.threads import Helpers
from rgbd_segmentation.sensor.depth import depth_units
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.sensor.noise import assumed_noise

_MIN_CELLS_PER_THREAD = 12000  # below this, waking a thread costs more than it saves


class CellFitter:
    """Owns the grid. `cell_count` is its length, which sizes the later stages' buffers."""

    def __init__(self, camera: Camera, threads: int = 1) -> None:
        self._padded_shape = whole_cells(camera)
        self.stride, lens = lens_table(camera)
        self.cell_count = len(lens)
        valid, patches = np.zeros(self.cell_count, np.int64), new_table(PATCH, self.cell_count)
        around = neighbourhood(self.stride)
        self._grid = CellGrid(self.stride, around, lens, valid, patches, assumed_noise())
        self._meter = NoiseMeter(camera)
        self._bands = _bands(self.stride, self.cell_count, threads)
        self._pool = Helpers(len(self._bands))

    def fit(self, frame: Frame) -> CellGrid:
        """The frame's patches, weighed by the latest estimate of the noise."""
        depth = frame.depth
        if depth.shape != self._padded_shape:
            depth = np.zeros(self._padded_shape, depth.dtype)
            depth[: frame.camera.height, : frame.camera.width] = frame.depth
        grid = self._grid.holding(depth, frame.metres_per_unit)
        # Later stages stay on one thread: each takes little longer than waking another would.
        measure_band = partial(measure, grid, depth_units(frame))
        others = [self._pool.submit(measure_band, *band) for band in self._bands[1:]]
        measure_band(*self._bands[0])
        for other in others:
            other.result()
        weigh_patches(grid)
        return grid

    def with_new_noise(self, grid: CellGrid, is_new_scene: bool = True) -> CellGrid:
        """The same patches, weighed by their own frame's noise. Later frames start from it."""
        noise = self._meter.measure(grid, is_new_scene)
        self._grid, grid = self._grid._replace(noise=noise), grid._replace(noise=noise)
        weigh_patches(grid)
        return grid


def _bands(stride: int, cell_count: int, threads: int) -> list[tuple[int, int, np.ndarray]]:
    """For each thread, the range of its batches' first cells, and room for one batch's tiles."""
    starts = np.arange(stride + 1, cell_count - stride - BATCH, BATCH)
    bands = np.array_split(starts, max(min(threads, cell_count // _MIN_CELLS_PER_THREAD), 1))
    return [(int(band[0]), int(band[-1]) + 1, aligned_zeros((BATCH, AREA))) for band in bands]
