"""How each kind of depth sensor spoils the true depth."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from rgbd_segmentation.camera import Camera

_NOISE_MARGIN = 256  # A frame's noise is a random window of a field that is this much larger.
_JUMP = 0.03  # share of the depth; a larger change between neighbours is an edge
_JITTER_GRAIN = 1.5  # pixels over which an outline wanders the same way


@dataclass(frozen=True)
class Sensor:
    """A depth sensor's faults. Disparity here is inverse depth, in 1/m."""

    disparity_step: float = 0.0
    disparity_noise: float = 0.0  # standard deviation, new in each frame
    fixed_noise: float = 0.0  # standard deviation in disparity, the same in each frame
    grain: float = 0.0  # pixels; the Gaussian that correlates both kinds of disparity noise
    depth_noise: float = 0.0  # metres at 1 m, growing with depth, independent for each pixel
    warp: float = 0.0  # disparity error in the image's corners
    edge_jitter: float = 0.0  # pixels by which outlines wander
    baseline: float = 0.0  # metres to the projector or second camera, which casts shadows
    flying_share: float = 0.0  # of the pixels on an edge, those that land between its sides
    color_noise: float = 0.0  # share of the brightness

    def measure(self, true_depth: np.ndarray, camera: Camera, seed: int) -> np.ndarray:
        """Turn HxW float32 metres (inf for none) into uint16 depth units (0 for none)."""
        random = np.random.default_rng(seed)
        disparity = 1 / true_depth
        if self.edge_jitter:
            disparity = self._roughen_edges(disparity, random)
        is_seen = disparity > 0
        if self.baseline:
            is_seen &= ~in_shadow(disparity, camera.fx * self.baseline)
        if self.flying_share:
            self._mix_edges(disparity, random)
        disparity += self._fixed_error(camera.shape)
        if self.disparity_noise:
            disparity += self.disparity_noise * noise(camera.shape, self.grain, random)
        if self.disparity_step:
            disparity = np.rint(disparity / self.disparity_step) * self.disparity_step
        units = (1 / camera.depth_scale) / np.maximum(disparity, 1e-9)
        if self.depth_noise:
            units *= 1 + self.depth_noise * noise(camera.shape, 0.0, random)
        is_seen &= units <= np.iinfo(np.uint16).max
        return (units * is_seen + 0.5).astype(np.uint16)

    def _roughen_edges(self, disparity: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Near an edge, a matching window locks on to either side."""
        columns, rows = (
            pixels + self.edge_jitter * noise(disparity.shape, _JITTER_GRAIN, random)
            for pixels in _pixel_grid(disparity.shape)
        )
        moved = cv2.remap(disparity, columns, rows, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
        return np.where(np.abs(moved - disparity) > _JUMP * disparity, moved, disparity)

    def _mix_edges(self, disparity: np.ndarray, random: np.random.Generator) -> None:
        """A pixel that covers two surfaces reports a depth between them."""
        cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        near, far = cv2.dilate(disparity, cross).ravel(), cv2.erode(disparity, cross).ravel()
        edge = np.flatnonzero(far < (1 - 2 * _JUMP) * near)
        edge = edge[random.random(len(edge)) < self.flying_share]
        disparity.flat[edge] = far[edge] + random.random(len(edge)) * (near[edge] - far[edge])

    @functools.lru_cache(maxsize=4)  # noqa: B019 (sensors are few and small)
    def _fixed_error(self, shape: tuple[int, int]) -> np.ndarray:
        x, y = np.meshgrid(np.linspace(-1, 1, shape[1]), np.linspace(-1, 1, shape[0]))
        bowl = ((x * x + y * y) / 2) ** 2 + 0.1 * np.cos(5 * x) * np.cos(3 * y + 1)
        pattern = noise(shape, 2 * self.grain, np.random.default_rng(0))
        return (self.warp * bowl + self.fixed_noise * pattern).astype(np.float32)


SENSORS = {
    "ideal": Sensor(),
    "kinect": Sensor(
        disparity_step=0.00285,
        disparity_noise=0.0011,
        fixed_noise=0.001,
        grain=1.6,
        warp=0.002,
        edge_jitter=0.8,
        baseline=0.075,
        color_noise=0.012,
    ),
    "stereo": Sensor(
        disparity_step=0.001,
        disparity_noise=0.0022,
        fixed_noise=0.0016,
        grain=4.5,
        warp=0.002,
        edge_jitter=1.5,
        baseline=0.05,
        flying_share=0.15,
        color_noise=0.012,
    ),
    # A RealSense D435 over a bare floor: blotches of 0.006 1/m, of which a third stay put.
    "rough_stereo": Sensor(
        disparity_step=0.001,
        disparity_noise=0.0046,
        fixed_noise=0.0035,
        grain=5.0,
        warp=0.008,
        edge_jitter=2.0,
        baseline=0.05,
        flying_share=0.15,
        color_noise=0.012,
    ),
    "tof": Sensor(
        fixed_noise=0.0002,
        grain=8.0,
        depth_noise=0.0015,
        warp=0.002,
        flying_share=0.5,
        color_noise=0.012,
    ),
}


def noise(shape: tuple[int, ...], grain: float, random: np.random.Generator) -> np.ndarray:
    """Float32 noise of unit variance, correlated over `grain` pixels. Read-only."""
    top, left = random.integers(_NOISE_MARGIN, size=2)
    return _noise_field(shape, grain)[top : top + shape[0], left : left + shape[1]]


@functools.lru_cache(maxsize=8)
def _noise_field(shape: tuple[int, int], grain: float) -> np.ndarray:
    size = shape[0] + _NOISE_MARGIN, shape[1] + _NOISE_MARGIN
    field = np.random.default_rng(1).standard_normal(size, np.float32)
    if grain:
        cv2.GaussianBlur(field, (0, 0), grain, dst=field)
    field /= field.std()
    field.setflags(write=False)
    return field


@functools.lru_cache(maxsize=2)
def _pixel_grid(shape: tuple[int, int]) -> np.ndarray:
    return np.indices(shape, np.float32)[::-1]


def in_shadow(disparity: np.ndarray, pixels_per_disparity: float) -> np.ndarray:
    """Pixels that something to their right hides from the projector."""
    projector_column = _pixel_grid(disparity.shape)[0] - pixels_per_disparity * disparity
    leftmost = np.minimum.accumulate(projector_column[:, ::-1], axis=1)[:, ::-1]
    return leftmost < projector_column
