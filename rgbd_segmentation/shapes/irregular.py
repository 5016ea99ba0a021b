"""The points that bound an object, and the box of a thing that is no primitive."""

import numpy as np

from rgbd_segmentation.scene.samples import Samples
from rgbd_segmentation.scene.supports import Support, contact_tolerance, height_range, may_stand
from rgbd_segmentation.shapes.boxes import THINNEST, Box, without_strays
from rgbd_segmentation.shapes.silhouettes import outline_points

_MOST_UNSEEN = 0.008  # metres of its back that a thing may hide, and be complete
_LEAST_FREE = 0.95  # share of its silhouette
_LEAST_COVERAGE = 0.6


def own_points(points: np.ndarray, samples: Samples, support: Support | None) -> np.ndarray:
    """The points but for those where the mask spills onto the support, or onto what is behind."""
    if support is not None:
        is_raised = support.heights(points) > 2 * samples.deviation
        # A card is as low as the support's own points; of anything taller, those are strays.
        if np.count_nonzero(is_raised) > len(points) / 2:
            points = points[is_raised]
    return without_strays(points, 2 * contact_tolerance(samples))


def bounding_points(samples: Samples, support: Support | None) -> np.ndarray:
    """Own points of the surface and of the silhouette, which borrows depth where it has none."""
    points, rays, depths = samples.points, samples.edges["ray"], samples.edges["depth"]
    tolerance = contact_tolerance(samples)
    spots = points[:, :2] / points[:, 2:]
    nearest = points[(np.square(spots).sum(axis=1) - 2 * rays[:, :2] @ spots.T).argmin(axis=1), 2]
    is_sound = (points[:, 2].min() - 2 * tolerance < depths) & (depths < nearest + 2 * tolerance)
    depths = np.where(is_sound, depths, nearest)
    if support is not None:
        on_support = outline_points(samples, support)[:, 2]
        is_flat = height_range(points, support)[1] < tolerance
        depths = np.where(is_flat & ~is_sound, on_support, np.minimum(depths, on_support))
    return own_points(np.concatenate([points, rays * depths[:, None]]), samples, support)


def reaching_down(box: Box, samples: Samples, support: Support) -> Box | None:
    """An upright box, extended to its support. None if the object does not stand on that."""
    gap = support.heights(box.center) - box.size[2] / 2
    is_touching = gap < contact_tolerance(samples)
    if not (is_touching or may_stand(samples, support, box.center, box.size.max(), gap)):
        return None
    size = np.maximum(box.size + np.array([0, 0, gap]), THINNEST)
    return Box(box.center - support.normal * (size[2] - box.size[2]) / 2, box.rotation, size)


def is_seen_whole(box: Box, samples: Samples, is_free: np.ndarray, up: np.ndarray) -> bool:
    """Whether a standing thing is in the open, and seen from so high that it hides little.

    It is taken to hide as much of its back as a ball of its height would.
    """
    sine = -up @ box.center / np.linalg.norm(box.center)
    is_open = is_free.mean() > _LEAST_FREE and samples.coverage > _LEAST_COVERAGE
    return bool(is_open and box.size[2] / 2 * (1 - sine) < _MOST_UNSEEN)
