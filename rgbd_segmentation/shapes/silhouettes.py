"""The box of a thing that has no depth, such as a glass, from its silhouette and its support."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.geometry.vectors import Vector, as_vector, dot, scaled, store
from rgbd_segmentation.scene.samples import Samples
from rgbd_segmentation.scene.supports import Support
from rgbd_segmentation.shapes.boxes import Box, axes, bounding_box
from rgbd_segmentation.shapes.names import BOX, CYLINDER, SPHERE
from rgbd_segmentation.shapes.primitives import Evidence, Primitive, fit_primitive

_STEPS = 12
_GRAZING = 0.05  # the least sine between a ray and the support
_MOST_SLENDER = 4.0  # height over width; a pen that points at the camera is not standing
_CLEAR_LEAD = 0.08  # in misfit, over a flat thing
_WORST_MISFIT = 0.25


def outline_points(samples: Samples, support: Support | None) -> np.ndarray:
    """The silhouette laid on the support, or else held at the depth of its surroundings."""
    if support is None:
        return samples.edges["ray"] * samples.middle[2]
    points = np.empty((len(samples.edges), 3))
    _lay_on(support, samples.edges, points)
    return points


@stage
def _lay_on(support: Support, edges: np.ndarray, points: np.ndarray) -> None:
    for index, edge in enumerate(edges):
        store(points[index], scaled(as_vector(edge.ray), depth_on(support, as_vector(edge.ray))))


@inline
def depth_on(support: Support, ray: Vector) -> float:
    """The depth at which a ray meets a support."""
    return support.offset / max(-dot(ray, as_vector(support.normal)), _GRAZING)


def upright_primitive(
    outline: np.ndarray, flat: Box, evidence: Evidence, support: Support
) -> Primitive | None:
    """The standing primitive with this silhouette; None if a flat thing has it as well."""
    up, plane = support.normal, (tuple(support.normal.tolist()), support.offset)
    away = axes(outline.mean(axis=0), up)
    shadow = bounding_box(outline, away, 0.0)  # what it hides of the support
    (middle, side, base), (length, width, _) = shadow.center @ away, shadow.size
    near, far = middle - length / 2, middle + length / 2
    if near <= 0 or length <= width:  # From straight above, nothing shows its height.
        return None
    width *= (near + width / 2) / middle
    height = support.offset * (1 - (near + width) / far)
    center = away @ (near + width / 2, side, base + height / 2)
    size = np.array([width, width, height])
    diagonal = axes(away[:, 0] + away[:, 1], up)
    starts = [
        (CYLINDER, Box(center, away, size)),
        (BOX, Box(center, diagonal, size)),
        (SPHERE, Box(center, away, np.full(3, width))),
    ]
    fits = [fit_primitive(*start, evidence, _STEPS, plane=plane, level_axis=2) for start in starts]
    best = min(fits, key=lambda fit: fit.misfit)
    size = best.box.size
    is_plausible = size[2] < _MOST_SLENDER * size[:2].min() and size[:2].max() < length
    limit = min(fit_primitive(BOX, flat, evidence, 0).misfit - _CLEAR_LEAD, _WORST_MISFIT)
    return best if is_plausible and best.misfit < limit else None
