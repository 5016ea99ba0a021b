"""An object's shape, box and support, from one frame's samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.scene.samples import Samples
from rgbd_segmentation.scene.supports import (
    Support,
    contact_tolerance,
    hides_foot,
    is_occluded,
    plane_under,
)
from rgbd_segmentation.shapes.boxes import Box, bounding_box, lined_up, without_strays
from rgbd_segmentation.shapes.names import OTHER

_TALLEST_UNSEEN = 2.5  # lengths; more probably hangs in the air than stands on so much unseen
_STEEP_VIEW = 0.7


class Estimate(NamedTuple):
    """What is known of one object."""

    shape: int
    box: Box
    support: Support | None
    is_complete: bool


def estimate(
    samples: Samples, supports: Sequence[Support], x_axis: np.ndarray, up: np.ndarray
) -> Estimate:
    """Describe an object. Of the turns of its box that fit, x is the nearest to `x_axis`."""
    support, points = plane_under(samples, supports), samples.points
    z_axis = up if support is None else support.normal
    if not len(points):
        points = samples.edges["ray"]
        if support is not None:
            points = points * (-support.offset / (points @ support.normal))[:, None]
    points = without_strays(points, contact_tolerance(samples))
    box = bounding_box(points, lined_up(points, x_axis, z_axis), samples.deviation)
    if support is not None:
        gap = support.heights(box.center) - box.size[2] / 2
        is_hidden = gap < _TALLEST_UNSEEN * box.size.max() and hides_foot(
            samples, support, box.center
        )
        if gap < contact_tolerance(samples) or is_hidden:
            size = np.maximum(box.size + np.array([0, 0, gap]), 0.001)
            box = Box(box.center - z_axis * gap / 2, box.rotation, size)
        else:
            support = None
    is_from_above = -z_axis @ box.center > _STEEP_VIEW * np.linalg.norm(box.center)
    is_free = is_occluded(samples, support).mean() < 0.05
    return Estimate(OTHER, box, support, bool(support is not None and is_from_above and is_free))
