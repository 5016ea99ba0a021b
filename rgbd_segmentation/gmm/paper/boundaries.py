"""Section 2.3: boundary probabilities of colour and of depth, and the boundaries both agree on.

As in Martin, Fowlkes and Malik's detector, a logistic model weighs the differences between the
two halves of a disc.
"""

import functools
from pathlib import Path

import cv2
import numpy as np

WEIGHTS = Path(__file__).with_name("boundaries.npz")  # for each cue, and then the bias
THRESHOLD = 0.35  # the paper's Th
_RADII = (3, 6)  # pixels
_DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1))  # (down, right), across a boundary
_FLAT = 0.004  # a gradient of log depth too slight to have a ridge
_SHORTEST = 30  # pixels; a shorter boundary has no sides worth the name


def color_cues(colors: np.ndarray) -> np.ndarray:
    """Brightness, colour and texture gradients at two scales, as cues x pixels."""
    lightness, u, v = cv2.split(colors)
    texture = np.abs(cv2.Laplacian(lightness, cv2.CV_32F))
    cues = [
        np.abs(_differences(channel, radius)).max(axis=0)
        for channel in (lightness, u, v, texture)
        for radius in _RADII
    ]
    return np.sqrt(cues).reshape(len(cues), -1)


def depth_cues(depth: np.ndarray) -> np.ndarray:
    """Gradients of log depth at two scales, and what of them no even slope explains."""
    fine, coarse = (_differences(np.log(depth), radius) for radius in _RADII)
    jump = fine - coarse * (_RADII[0] / _RADII[1])
    cues = np.minimum([np.abs(cue).max(axis=0) for cue in (fine, coarse, jump)], 0.1)
    return np.sqrt(cues).reshape(len(cues), -1)


def color_probability(colors: np.ndarray) -> np.ndarray:
    """P_color for an HxWx3 Luv image. It is left wide, since depth's edges lie a little off."""
    return _probability("color", color_cues(colors)).reshape(colors.shape[:2])


def depth_probability(depth: np.ndarray) -> np.ndarray:
    """P_depth for HxW positive metres, kept only along the ridges of the gradient."""
    probability = _probability("depth", depth_cues(depth)).reshape(depth.shape)
    strength = np.abs(_differences(np.log(depth), _RADII[0]))
    across, is_ridge = strength.argmax(axis=0), np.zeros(depth.shape, bool)
    for index, (down, right) in enumerate(_DIRECTIONS):
        line = np.zeros((3, 3), np.uint8)
        line[1 + down, 1 + right] = line[1 - down, 1 - right] = 1
        is_ridge |= (across == index) & (
            strength[index] >= 0.99 * cv2.dilate(strength[index], line)
        )
    return probability * (is_ridge & (strength.max(axis=0) > _FLAT))


def reliable_boundaries(color: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """E: depth boundaries that are connected to an anchor, where the product is high too."""
    count, labels = cv2.connectedComponents((depth > THRESHOLD).astype(np.uint8))
    pieces = np.asarray(labels, np.int32)
    anchors = np.bincount(pieces[color * depth > THRESHOLD], minlength=count)
    is_long = np.bincount(pieces.ravel(), minlength=count) >= _SHORTEST
    return ((anchors > 0) & is_long).take(pieces)


def _probability(name: str, cues: np.ndarray) -> np.ndarray:
    with np.load(WEIGHTS) as models:
        weights = models[name]
    return 0.5 + 0.5 * np.tanh((np.einsum("i,ij->j", weights[:-1], cues) + weights[-1]) / 2)


def _differences(image: np.ndarray, radius: int) -> np.ndarray:
    """For each direction, the mean over one half of a disc less the mean over the other."""
    return np.array([cv2.filter2D(image, -1, halves) for halves in _half_discs(radius)])


@functools.cache
def _half_discs(radius: int) -> list[np.ndarray]:
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    discs = [
        np.sign(y * down + x * right) * (np.hypot(y, x) <= radius) for down, right in _DIRECTIONS
    ]
    return [(disc / np.count_nonzero(disc > 0)).astype(np.float32) for disc in discs]
