"""A frame as the graph cut sees it: a patch for each cell, weighed by the sensor's noise."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.frame import Frame
from rgbd_segmentation.planar.grid import Grid
from rgbd_segmentation.planar.noise import Noise, estimate_noise
from rgbd_segmentation.planar.patches import PATCH, measure
from rgbd_segmentation.planar.tolerances import weigh_patches

_MIN_CELLS_PER_THREAD = 4000  # below this, waking a thread costs more than it saves


class Cells:
    def __init__(self, camera: Camera, threads: int = 1) -> None:
        self.shape = camera.shape
        self.grid = Grid.of(camera)
        self.patches = np.zeros(self.grid.cell_count, PATCH)
        self.noise = Noise.empty()
        threads = max(min(threads, self.grid.cell_count // _MIN_CELLS_PER_THREAD), 1)
        limits = np.linspace(1, self.grid.row_count - 1, threads + 1).astype(int).tolist()
        self._bands = list(pairwise(limits))
        self._pool = ThreadPoolExecutor(threads)  # starts threads only when given work

    def measure(self, frame: Frame) -> None:
        depth, (height, width) = frame.depth, self.grid.image_shape
        if depth.shape != (height, width):
            depth = np.zeros((height, width), depth.dtype)
            depth[: self.shape[0], : self.shape[1]] = frame.depth
        self.grid = self.grid.holding(depth, frame.metres_per_unit)
        # Later stages stay on one thread: moving their data between cores costs more than it gains.
        measure_rows = partial(measure, self.grid, frame.nearest, frame.farthest, self.patches)
        others = [self._pool.submit(measure_rows, *band) for band in self._bands[1:]]
        measure_rows(*self._bands[0])
        for other in others:
            other.result()
        depth_unit = frame.metres_per_unit if depth.dtype == np.uint16 else 0.0
        estimate_noise(self.grid, self.patches, depth_unit, self.noise)
        weigh_patches(self.grid, self.patches, self.noise.table)
