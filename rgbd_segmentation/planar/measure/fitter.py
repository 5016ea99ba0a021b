"""A frame as the graph cut sees it: a patch for each cell, weighed by the sensor's noise."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.simd.batches import BATCH
from rgbd_segmentation.compiler.simd.tables import aligned_zeros, new_table
from rgbd_segmentation.compiler.simd.tiles import AREA
from rgbd_segmentation.planar.measure.grid import Grid, lens_table, neighbourhood, whole_cells
from rgbd_segmentation.planar.measure.noise_samples import estimate_noise, sample_room
from rgbd_segmentation.planar.measure.patches import PATCH, measure
from rgbd_segmentation.planar.measure.tolerances import weigh_patches
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.sensor.noise import assumed_noise

_MIN_CELLS_PER_THREAD = 12000  # below this, waking a thread costs more than it saves


class Cells:
    def __init__(self, camera: Camera, threads: int = 1) -> None:
        self.camera, self.image_shape = camera, whole_cells(camera)
        stride, lens = lens_table(camera)
        self.count = len(lens)
        valid, patches = np.zeros(self.count, np.int64), new_table(PATCH, self.count)
        self.grid = Grid(stride, neighbourhood(stride), lens, valid, patches, assumed_noise())
        self._samples = sample_room()
        self._depth_unit = 0.0
        self._bands = _bands(stride, self.count, threads)
        self._pool = ThreadPoolExecutor(len(self._bands))  # starts threads only when given work

    def measure(self, frame: Frame) -> None:
        depth = frame.depth
        if depth.shape != self.image_shape:
            depth = np.zeros(self.image_shape, depth.dtype)
            depth[: self.camera.height, : self.camera.width] = frame.depth
        self.grid = self.grid.holding(depth, frame.metres_per_unit)
        # Later stages stay on one thread: each takes little longer than waking another would.
        measure_band = partial(measure, self.grid, frame.nearest, frame.farthest)
        others = [self._pool.submit(measure_band, *band) for band in self._bands[1:]]
        measure_band(*self._bands[0])
        for other in others:
            other.result()
        self._depth_unit = frame.metres_per_unit if depth.dtype == np.uint16 else 0.0
        weigh_patches(self.grid)

    def renew_noise(self) -> None:
        """Weigh the patches by this frame's own noise. Until then, the last estimate serves."""
        self.grid = self.grid._replace(noise=assumed_noise())
        estimate_noise(self.grid, self._depth_unit, self._samples)
        weigh_patches(self.grid)


def _bands(stride: int, cell_count: int, threads: int) -> list[tuple[int, int, np.ndarray]]:
    """For each thread, the range of its batches' first cells, and room for one batch's tiles."""
    starts = np.arange(stride + 1, cell_count - stride - BATCH, BATCH)
    bands = np.array_split(starts, max(min(threads, cell_count // _MIN_CELLS_PER_THREAD), 1))
    return [(int(band[0]), int(band[-1]) + 1, aligned_zeros((BATCH, AREA))) for band in bands]
