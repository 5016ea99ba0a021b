"""An example as the network meets it: varied at random, as cues, targets and weights."""

import functools
import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.gmm.realtime.architecture import LINKS
from rgbd_segmentation.gmm.realtime.cues import CueMaker
from rgbd_segmentation.gmm.realtime.sampling import Sampler, Samples
from training.examples import SHAPE, UNKNOWN

_COLORLESS_SHARE = 0.12
_FOCAL_STEPS = 12  # for each factor of e
_USUAL_AREA = 250  # cells; those of a smaller object weigh more
_BOUNDARY_WEIGHT = 3.0
_REACH = max(abs(step) for link in LINKS for step in link)


class Lesson(NamedTuple):
    """Channels x H x W float32 arrays. The pairs match the network's two outputs."""

    cues: np.ndarray
    cell_targets: np.ndarray
    cell_weights: np.ndarray
    link_targets: np.ndarray
    link_weights: np.ndarray


def lesson(example: np.void, random: Generator) -> Lesson:
    """Mirror an example, scale its world, and change its colours or take them away."""
    side, scale = int(random.choice([-1, 1])), random.uniform(0.85, 1.25)
    depth, color, objects = (
        np.array(example[name]) if side > 0 else cv2.flip(example[name], 1)
        for name in ("depth", "color", "objects")
    )
    mixing = np.eye(3)[random.permutation(3) if random.random() < 0.4 else slice(None)]
    mixing = (mixing + random.normal(0, 0.04, (3, 3))) * random.uniform(0.7, 1.2)
    has_color = random.random() > _COLORLESS_SHARE
    samples = Samples(
        depth * np.float32(scale / 1000), cv2.transform(color, mixing * has_color), has_color
    )

    step = round(math.log(example["focal"]) * _FOCAL_STEPS)
    stretch = math.exp(step / _FOCAL_STEPS) / example["focal"]
    support = example["supports"][random.choice([0, 0, 1, 2])] * (side * stretch, stretch, 1, scale)
    support *= (random.random() > 0.03) / (np.linalg.norm(support[:3]) + 1e-9)
    maker = _cue_maker(step)
    maker.pool(samples)
    return Lesson(maker.relate(support).images.copy(), *_targets(objects))


@functools.cache
def _cue_maker(step: int) -> CueMaker:
    (height, width), focal = SHAPE, math.exp(step / _FOCAL_STEPS)
    return CueMaker(Sampler(Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)))


def _targets(objects: np.ndarray) -> tuple[np.ndarray, ...]:
    quarters = _quarters(objects)
    coverage = (quarters > 0).mean(axis=0, dtype=np.float32)
    labels, highest = _two_largest(quarters)  # so a cell's label needs two samples on objects
    is_known = highest != UNKNOWN
    areas = np.bincount(labels.ravel(), minlength=UNKNOWN + 1)
    emphasis = np.clip(np.sqrt(_USUAL_AREA / (areas + 1)), 0.7, 3).astype(np.float32)
    emphasis[0], emphasis[UNKNOWN], emphasis[areas < 6] = 0.6, 0, 0.3
    weight = cv2.dilate(cv2.LUT(labels, emphasis), np.ones((3, 3), np.uint8)) * is_known

    targets, weights = [coverage], [weight]
    for other in _shifted(labels, ((0, 1), (1, 0)), cv2.BORDER_REPLICATE):
        is_same, is_both = labels == other, (labels > 0) & (other > 0)
        is_counted = ((labels > 0) | (other > 0)) & (other != UNKNOWN)
        targets.append(is_same)
        weights.append(
            weight * is_counted * (1 + np.float32(_BOUNDARY_WEIGHT - 1) * (is_both & ~is_same))
        )

    quarters = _quarters(labels)
    blocks = quarters.max(axis=0)
    blocks *= ((quarters == blocks) | (quarters == 0)).all(axis=0) & (blocks != UNKNOWN)
    others = _shifted(blocks, LINKS, cv2.BORDER_CONSTANT)
    links = blocks == others, (blocks > 0) & (others > 0)
    return tuple(np.array(part, np.float32) for part in (targets, weights, *links))


def _quarters(image: np.ndarray) -> np.ndarray:
    return np.array([image[down::2, right::2] for down, right in np.ndindex(2, 2)])


def _two_largest(quarters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The second largest of four images, and the largest."""
    highs, lows = np.maximum(quarters[:2], quarters[2:]), np.minimum(quarters[:2], quarters[2:])
    return np.maximum(highs.min(axis=0), lows.max(axis=0)), highs.max(axis=0)


def _shifted(labels: np.ndarray, steps: tuple[tuple[int, int], ...], border: int) -> np.ndarray:
    """For each step down and right, the label that lies there."""
    padded, (height, width) = cv2.copyMakeBorder(labels, *[_REACH] * 4, border), labels.shape
    return np.array(
        [padded[_REACH + down :, _REACH + right :][:height, :width] for down, right in steps]
    )
