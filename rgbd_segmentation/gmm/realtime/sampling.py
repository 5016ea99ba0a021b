"""The frame at the working resolution, of about 320x240 samples whatever the camera's."""

from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.regions.runs import find_runs
from rgbd_segmentation.sensor.continuity import steepest_slope
from rgbd_segmentation.sensor.depth import grid_step
from rgbd_segmentation.sensor.frame import Frame

CELL = 2  # samples along a cell's side. The network works on cells, and the cut on samples.
_SAMPLES = 320 * 240


class Samples(NamedTuple):
    """One sample for each square of pixels."""

    depth: np.ndarray  # HxW float32 metres, 0 for none
    color: np.ndarray  # HxWx3 uint8 RGB; black if the frame has none
    has_color: bool


class Sampler:
    """Reduces one camera's frames. Pixels past the last whole cell are left out."""

    def __init__(self, camera: Camera) -> None:
        self.step = step = grid_step(camera, _SAMPLES)
        self.cell_shape = rows, columns = tuple(side // (CELL * step) for side in camera.shape)
        self.shape = CELL * rows, CELL * columns
        # In cells. The second is negative if y points up the image.
        self.focals = camera.fx / (CELL * step), camera.fy / (CELL * step)
        middles = np.s_[CELL * step // 2 :: CELL * step]
        rays = camera.rays[middles, middles][:rows, :columns]
        self.cell_rays = np.ascontiguousarray(rays.transpose(2, 0, 1), np.float32)  # x/z and y/z
        self.picked_rays = self.pick(camera.rays).astype(np.float32)
        self.slope = step * steepest_slope(camera)

    def pick(self, image: np.ndarray) -> np.ndarray:
        """A view of one pixel for each cell: the one that gives its first sample's depth."""
        firsts = np.s_[(self.step - 1) // 2 :: CELL * self.step]
        return image[firsts, firsts][: self.cell_shape[0], : self.cell_shape[1]]

    def sample(self, frame: Frame) -> Samples:
        """Colour is averaged. Depth is not, since that would invent surfaces at jump edges."""
        middles, (height, width) = np.s_[(self.step - 1) // 2 :: self.step], self.shape
        depth = frame.metres[middles, middles][:height, :width].copy()
        if frame.color is None:
            return Samples(depth, np.zeros((*self.shape, 3), np.uint8), False)
        whole = frame.color[: self.step * self.shape[0], : self.step * self.shape[1]]
        return Samples(
            depth, cv2.resize(whole, self.shape[::-1], interpolation=cv2.INTER_AREA), True
        )


def enlarge(labels: np.ndarray, factor: int, large: np.ndarray) -> None:
    """Draw labels into zeros, so many times as large. The last row and column fill the margins."""
    _enlarge(find_runs(labels), labels.shape, factor, large)


@stage
def _enlarge(runs: np.ndarray, shape: tuple[int, int], factor: int, large: np.ndarray) -> None:
    for run in runs:
        bottom = len(large) if run.row + 1 == shape[0] else factor * (run.row + 1)
        right = large.shape[1] if run.stop == shape[1] else factor * run.stop
        for row in range(factor * run.row, bottom):
            line, label = large[row], run.label
            for column in range(factor * run.start, right):
                line[column] = label


@inline
def place_of(cell: int, image: np.ndarray) -> tuple[int, int]:
    """The row and column of a flat index. Dividing 32 bits is the faster."""
    row = int(np.uint32(cell) // np.uint32(image.shape[1]))
    return row, cell - row * image.shape[1]
