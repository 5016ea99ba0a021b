"""Which seeds are objects, and the traits by which each one's confidence is judged."""

from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import stage
from rgbd_segmentation.gmm.casts import single
from rgbd_segmentation.gmm.realtime.relief import is_flush
from rgbd_segmentation.gmm.realtime.seeds import Seeds

_FEWEST_CELLS = 12  # about 14x14 pixels at 640x480
_LEAST_BELIEF = 0.7  # the mean probability of an object over its cells
_LEAST_MEASURED = 0.15  # the share of its cells, or of those around it, that have depth
_NARROW = 1.0  # cells for each side on the rim, as in a strip two cells wide
_OPAQUE = 0.9  # the share of its cells that have depth
_WEDGED = 0.45  # the share of its rim that is against other seeds
_CRISP = 3.0  # log-odds by which objectness falls across a clear outline
_TRIM = 1  # percent of an object's points at each end, which may be flying pixels
_GAP, _SPARSE = 0.05, 0.01  # a span of this share of the depth, with this share of the points
_BEHIND = 0.85  # of the nearness of the far side of its bulk
_LONGEST_SIDE = 5  # standard deviations of an object's points; an even bar's is 3.5

_COUNTS = "cells", "belief", "measured", "rim", "crisp_rim", "shared_rim", "measured_rim", "edge"
_TALLY = np.dtype(
    [
        *((name, np.float32) for name in _COUNTS),
        ("core", np.float32),  # cells that have depth and are off the rim
        ("sum", np.float64, 3),  # of their points
        ("squares", np.float64),
    ]
)


class CellPoints(NamedTuple):
    """Where the cells are."""

    nearness: np.ndarray  # rows x columns float32 inverse depth, 0 for none
    rays: np.ndarray  # 2 x rows x columns float32: x/z and y/z


class Detection(NamedTuple):
    """N objects, numbered from 1, on an image of cells."""

    seeds: np.ndarray  # uint16 labels
    objectness: np.ndarray  # float32 log-odds
    traits: np.ndarray  # (N + 1) x T, for `confidences`


def select_objects(
    seeds: Seeds, objectness: np.ndarray, points: CellPoints, up: np.ndarray, max_size: float
) -> Detection:
    """Drop the seeds that are specks, prints, doubtful, out of the sensor's range, or too large.

    A seed's size is that of its box, which stands on a plane whose normal is `up`.
    """
    tally = np.zeros(len(seeds.merged_doubt), _TALLY)
    _tally(seeds.labels, objectness, points, tally)
    cells, rim, core = (np.maximum(tally[name], 1) for name in ("cells", "rim", "core"))
    belief, measured = tally["belief"] / cells, tally["measured"] / cells
    is_kept = (cells >= _FEWEST_CELLS) & (belief > _LEAST_BELIEF)
    # Glass and black things may have no depth, but what they stand on has.
    is_kept &= np.maximum(measured, tally["measured_rim"] / rim) > _LEAST_MEASURED
    # Depth cannot see a pen or a glass, but it would see anything broad and opaque.
    is_broad = (cells > _NARROW * rim) & (measured > _OPAQUE)
    is_kept &= ~(is_broad & is_flush(seeds.labels, points.nearness, len(tally)))
    # A strip between two objects is a gap, or a side seen at a glance.
    is_kept &= (cells > _NARROW * rim) | (tally["shared_rim"] < _WEDGED * rim)

    labels = seeds.labels.copy()
    variance = tally["squares"] / core - np.square(tally["sum"] / core[:, None]).sum(axis=1)
    for label in np.flatnonzero(is_kept & (_LONGEST_SIDE**2 * variance > max_size**2)):
        mask = labels == label
        bulk = _bulk(mask, points)
        is_kept[label] = _longest_side(bulk, up) <= max_size
        # A seed can leak through a hole in the depth, on to whatever is far behind.
        labels[mask & (points.nearness > 0) & (points.nearness * bulk[:, 2].max() < _BEHIND)] = 0

    traits = (
        belief,
        np.log(1.01 - belief),
        np.log(cells),
        np.log(rim),
        measured,
        tally["crisp_rim"] / rim,
        tally["shared_rim"] / rim,
        np.sqrt(tally["edge"] / rim),
        np.sqrt(seeds.merged_doubt / cells),
        np.sqrt(seeds.unmerged_doubt / cells),
    )
    numbers = (np.cumsum(is_kept) * is_kept).astype(np.uint16)
    is_kept[0] = True
    return Detection(numbers.take(labels), objectness, np.column_stack(traits)[is_kept])


def confidences(traits: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The chance that each is one whole object, by a logistic model whose bias comes last."""
    return 0.5 + 0.5 * np.tanh((traits @ weights[:-1] + weights[-1]).astype(float) / 2)


def _bulk(mask: np.ndarray, points: CellPoints) -> np.ndarray:
    """The Nx3 points of a mask's core, in the fullest span of depths that has no gap in it."""
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    is_core = cv2.erode(mask.view(np.uint8), cross).view(bool) & (points.nearness > 0)
    z = 1 / points.nearness[is_core]
    bins = (np.log(z / z.min()) / _GAP).astype(int)
    spans = np.cumsum(np.bincount(bins) < _SPARSE * len(z))[bins]
    return np.column_stack([*points.rays[:, is_core] * z, z])[spans == np.bincount(spans).argmax()]


def _longest_side(points: np.ndarray, up: np.ndarray) -> float:
    turned = points @ np.linalg.svd(up[None])[2].T
    low, high = np.percentile(turned, [_TRIM, 100 - _TRIM], axis=0)
    footprint = np.clip(turned, low, high)[:, 1:].astype(np.float32)
    return max(high[0] - low[0], *cv2.minAreaRect(footprint)[1])


@stage
def _tally(
    labels: np.ndarray, objectness: np.ndarray, points: CellPoints, tally: np.ndarray
) -> None:
    """The rim and the edge are counted in sides of cells: against other labels, and the image's."""
    (rows, columns), (nearness, rays) = labels.shape, points
    for row in range(rows):
        for column in range(columns):
            label, odds = labels[row, column], objectness[row, column]
            if label == 0:
                continue
            own, is_core = tally[label], nearness[row, column] > 0
            own.cells += 1
            own.belief += single(1) / (single(1) + np.exp(-odds))
            own.measured += is_core
            for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                y, x = row + down, column + right
                if not (0 <= y < rows and 0 <= x < columns):
                    own.edge += 1
                elif labels[y, x] != label:
                    is_core = False
                    own.rim += 1
                    own.crisp_rim += odds - objectness[y, x] > _CRISP
                    own.shared_rim += labels[y, x] > 0
                    own.measured_rim += nearness[y, x] > 0
            if is_core:
                own.core += 1
                for axis in range(3):
                    value = (rays[axis, row, column] if axis < 2 else 1) / nearness[row, column]
                    own.sum[axis] += value
                    own.squares += value * value
