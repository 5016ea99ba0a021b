"""Each label's two-component Gaussian mixtures of colour and of depth (Su et al., 2.4).

As in GrabCut, which the paper follows, a sample counts towards its likelier component only.
Covariances are diagonal.
"""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.gmm.casts import single

# A sample is L, u, v and depth in millimetres.
AXES, DEPTH = 4, 3
MILLIMETRES_PER_METRE = 1000
_LEAST_VARIANCE = np.array([9.0, 4.0, 4.0, 16.0])
_COLOR_WEIGHT = 0.5  # the paper's alpha: three axes of colour against one of depth

# A component has, for each axis, its mean, 1 / (2 variance), and its share of -ln(peak density).
MEAN, SHARPNESS, BASE = range(3)
_COUNT, _SUM, _SQUARES = range(3)
_NEVER = 1e6  # the cost of a component that has no samples


class Offers(NamedTuple):
    """Labels that sites may take: `labels[i]` is offered to `sites[i]`. Both are int32."""

    sites: np.ndarray
    labels: np.ndarray


def unfitted(label_count: int) -> np.ndarray:
    """Mixtures that know nothing: a labels x 2 x AXES x 3 float32 array."""
    return np.zeros((label_count, 2, AXES, 3), np.float32)


def samples_of(colors: np.ndarray, metres: np.ndarray) -> np.ndarray:
    """Nx3 Luv and N depths as N x AXES float32 samples."""
    samples = np.empty((len(metres), AXES), np.float32)
    samples[:, :DEPTH], samples[:, DEPTH] = colors, MILLIMETRES_PER_METRE * metres
    return samples


def fit(mixtures: np.ndarray, samples: np.ndarray, labels: np.ndarray, passes: int) -> None:
    """Improve mixtures in place. Samples with a negative label are left out, as is a depth of 0."""
    for _ in range(passes):
        sums = np.zeros(mixtures.shape)
        _assign(mixtures, samples, labels, sums)
        _estimate(sums, mixtures)


def data_costs(mixtures: np.ndarray, samples: np.ndarray, offers: Offers) -> np.ndarray:
    """Equation 4 for each offer: the worse of the colour's and the depth's -ln likelihood."""
    costs = np.empty(len(offers.sites), np.float32)
    _data_costs(mixtures, samples, offers, costs)
    return costs


@inline
def _costs(
    mixtures: np.ndarray, label: int, part: int, samples: np.ndarray, sample: int
) -> tuple[float, float]:
    """Equations 6 and 7 for one component: the cost of the colour, and of the depth."""
    color = depth = single(0)
    for axis in range(AXES):
        offset = samples[sample, axis] - mixtures[label, part, axis, MEAN]
        cost = mixtures[label, part, axis, SHARPNESS] * offset * offset
        cost += mixtures[label, part, axis, BASE]
        color, depth = (color, cost) if axis == DEPTH else (color + cost, depth)
    return color, depth


@inline
def mixture_costs(
    mixtures: np.ndarray, label: int, samples: np.ndarray, sample: int
) -> tuple[float, float]:
    """The -ln likelihood of a sample's colour, and of its depth, under one label's mixtures."""
    color_0, depth_0 = _costs(mixtures, label, 0, samples, sample)
    color_1, depth_1 = _costs(mixtures, label, 1, samples, sample)
    return min(color_0, color_1), min(depth_0, depth_1)


@kernel
def _data_costs(mixtures: np.ndarray, samples: np.ndarray, offers: Offers, out: np.ndarray) -> None:
    for offer in range(len(out)):
        color, depth = mixture_costs(mixtures, offers.labels[offer], samples, offers.sites[offer])
        out[offer] = max(_COLOR_WEIGHT * color, depth)


@kernel
def _assign(
    mixtures: np.ndarray, samples: np.ndarray, labels: np.ndarray, sums: np.ndarray
) -> None:
    for sample in range(len(samples)):
        if labels[sample] >= 0:
            label = labels[sample]
            color_0, depth_0 = _costs(mixtures, label, 0, samples, sample)
            color_1, depth_1 = _costs(mixtures, label, 1, samples, sample)
            for axis in range(AXES if samples[sample, DEPTH] > 0 else DEPTH):
                part = int(depth_1 < depth_0 if axis == DEPTH else color_1 < color_0)
                value = np.float64(samples[sample, axis])
                sums[label, part, axis, _COUNT] += 1
                sums[label, part, axis, _SUM] += value
                sums[label, part, axis, _SQUARES] += value * value


@kernel
def _estimate(sums: np.ndarray, mixtures: np.ndarray) -> None:
    """Where one component has all the samples, split it in two for the next pass."""
    for label in range(len(sums)):
        for axis in range(AXES):
            total = sums[label, 0, axis, _COUNT] + sums[label, 1, axis, _COUNT]
            for part in range(2):
                source = part if sums[label, part, axis, _COUNT] > 0 else 1 - part
                count = max(sums[label, source, axis, _COUNT], 1)
                mean = sums[label, source, axis, _SUM] / count
                variance = abs(sums[label, source, axis, _SQUARES] / count - mean * mean)
                share = count / max(total, 1)
                if share == 1:
                    mean, share = mean + (part - 0.5) * math.sqrt(variance), 0.5
                variance += _LEAST_VARIANCE[axis]
                # A component's weight is charged once for colour and once for depth.
                weight = share if axis in (0, DEPTH) else 1.0
                base = math.log(math.sqrt(2 * math.pi * variance) / weight)
                mixtures[label, part, axis, MEAN] = mean
                mixtures[label, part, axis, SHARPNESS] = 0.5 / variance
                mixtures[label, part, axis, BASE] = base if total > 0 else _NEVER
