"""The depth image of a sensor drawn at random, from a fine scanner to a poor stereo pair.

Lengths in pixels suit an image about 320 wide. All depths here are inverse, in 1/m.
"""

import cv2
import numpy as np
from numpy.random import Generator

from rgbd_segmentation.simulation.clutter.textures import smooth_noise
from rgbd_segmentation.simulation.sensors import in_shadow

_SQUARE = np.ones((3, 3), np.uint8)


def measure(
    nearness: np.ndarray, facing: np.ndarray, dropout: np.ndarray, focal: float, random: Generator
) -> np.ndarray:
    """HxW uint16 millimetres.

    `facing` is the cosine of the angle at which each pixel is seen, and `dropout` is roughly the
    chance that its surface returns nothing.
    """
    shape, typical = nearness.shape, float(np.median(nearness[::8, ::8])) + 0.05
    kind = random.choice(["speckle", "stereo", "fine"], p=[0.48, 0.32, 0.2])
    is_seen = _returns(facing, dropout, random) & (nearness > 0.08)
    if random.random() < 0.85:
        baseline = focal * random.uniform(0.02, 0.08) / max(typical, 1)
        side = random.choice([-1, 1])
        is_seen &= ~in_shadow(nearness[:, ::side], baseline)[:, ::side]
    is_seen &= nearness > typical / random.uniform(1.3, 3) * (random.random() < 0.15)

    if kind != "fine":
        nearness = _matched(nearness, 1.0 if kind == "speckle" else random.uniform(1, 2.6), random)
    edges = cv2.morphologyEx(nearness, cv2.MORPH_GRADIENT, _SQUARE) > 0.05 * nearness
    is_seen &= ~(edges & (smooth_noise(shape, 4, random) > random.uniform(-1, 3)))
    if kind != "speckle" and random.random() < 0.6:  # flying pixels
        nearness = cv2.GaussianBlur(
            nearness, (5, 5), random.uniform(0.4, 1.3 if kind == "stereo" else 0.6)
        )
    nearness = nearness + _error(kind, shape, typical, random) * (1 + 2 * np.minimum(dropout, 1))
    nearness += random.uniform(0, 0.003) * smooth_noise(shape, random.uniform(50, 200), random)
    if kind == "speckle":
        step = 0.00285 * random.uniform(0.5, 1.1)
        nearness = np.rint(nearness / step) * step
    if random.random() < 0.12:  # false matches among the holes
        is_ghost = ~is_seen & (smooth_noise(shape, 4, random) > 1.6)
        nearness = np.where(
            is_ghost, nearness * (1 + 0.2 * smooth_noise(shape, 9, random)), nearness
        )
        is_seen |= is_ghost
    millimetres = np.minimum(1000 / np.maximum(nearness, 0.01) + 0.5, 65535) * is_seen
    return _misregistered(
        np.nan_to_num(millimetres).astype(np.uint16),
        random.choice([0.4, 1, 2.2], p=[0.35, 0.5, 0.15]),
        random,
    )


def _returns(facing: np.ndarray, dropout: np.ndarray, random: Generator) -> np.ndarray:
    """Holes come in blotches, on dark and shiny surfaces and on those seen at a glance."""
    blotches = smooth_noise(facing.shape, random.uniform(2, 6), random)
    blotches += smooth_noise(facing.shape, random.uniform(8, 30), random)
    if random.random() < 0.2:  # or pixel by pixel
        blotches = 0.7 * blotches + random.standard_normal(facing.shape, np.float32)
    glance = np.maximum(1 - facing / random.uniform(0.05, 0.4), 0)
    everywhere = random.uniform(0, 0.35) * (random.random() < 0.15)
    return np.clip(0.5 + blotches / 5, 0.02, 1) > dropout + 1.3 * glance + everywhere


def _matched(nearness: np.ndarray, window: float, random: Generator) -> np.ndarray:
    """A matching window loses thin things, fattens near ones, and rounds off small steps."""
    if random.random() < 0.7:
        nearness = cv2.medianBlur(nearness, int(random.choice([3, 5])))
    if random.random() < 0.5:
        fat = cv2.dilate(nearness, _SQUARE)
        nearness = np.where(fat > 1.03 * nearness, fat, nearness)
    jitter = random.uniform(0.2, 0.7) * window
    rows, columns = (
        axis + jitter * smooth_noise(nearness.shape, 2.5 * window, random)
        for axis in np.indices(nearness.shape, np.float32)
    )
    ragged = cv2.remap(nearness, columns, rows, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
    nearness = np.where(np.abs(ragged - nearness) > 0.015 * nearness, ragged, nearness)
    change = cv2.GaussianBlur(nearness, (0, 0), window * random.uniform(0.7, 1.4)) - nearness
    return nearness + change / (1 + np.square(np.square(change / (0.008 * window))))


def _error(kind: str, shape: tuple[int, ...], typical: float, random: Generator) -> np.ndarray:
    if kind == "fine":
        deviation = random.uniform(0, 0.05) ** 2 * typical
        return deviation * random.standard_normal(shape, np.float32)
    if kind == "speckle":
        return random.uniform(0.0006, 0.0018) * smooth_noise(shape, random.uniform(1.5, 3), random)
    # Close up, real stereo is several times as noisy as its disparity would suggest.
    deviation = random.uniform(0.0006, 0.0034) * max(typical, 1)
    blotches = (
        random.uniform(0.2, 1.2) * smooth_noise(shape, random.uniform(1, 2) * g, random)
        for g in (3, 6, 13)
    )
    return deviation * np.asarray(sum(blotches))


def _misregistered(depth: np.ndarray, pixels: float, random: Generator) -> np.ndarray:
    """Depth lies a little beside its colour, and often does not reach the image's edges."""
    height, width = depth.shape
    warp = cv2.getRotationMatrix2D((width / 2, height / 2), 0, 1 + random.normal(0, 0.005 * pixels))
    warp[:, 2] = warp[:, 2] + random.normal(0, pixels, 2)
    depth = cv2.warpAffine(
        depth, warp, (width, height), None, cv2.INTER_NEAREST, cv2.BORDER_REPLICATE
    )
    if random.random() < 0.45:
        top, bottom, left, right = (random.random(4) ** 2 * 34).astype(int)
        depth[:top] = depth[height - bottom :] = depth[:, :left] = depth[:, width - right :] = 0
    return depth
