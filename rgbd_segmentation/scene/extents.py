"""Where each object's mask lies, and how far away: all that is measured of it in every frame."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.geometry.yaw import directions, widen
from rgbd_segmentation.regions.found import FoundObjects
from rgbd_segmentation.regions.runs import end_of_run
from rgbd_segmentation.sensor.depth import Units, depth_units, metres
from rgbd_segmentation.sensor.frame import Frame

SPREAD = directions(16)
NO_MASK = np.zeros((0, 0), bool)  # in place of None, which kernels would be compiled again for
_STRIDE = 3  # pixels between those whose depth is taken

EXTENT = np.dtype(
    [
        ("bounds", "f4", (2, SPREAD.shape[1])),  # its lowest and highest ray along each of SPREAD
        ("top", "i8"),  # These four are pixels, and inclusive.
        ("bottom", "i8"),
        ("left", "i8"),
        ("right", "i8"),
        ("depth", "f8"),  # the harmonic mean, in which the background counts least; 0 for none
        ("count", "i8"),  # of the depths in that
    ],
    align=True,
)


def find_extents(frame: Frame, objects: FoundObjects) -> np.ndarray:
    """An `EXTENT` for each object."""
    extents, row_of = (
        np.zeros(len(objects.ids), EXTENT),
        np.empty(int(objects.ids.max()) + 1, np.int64),
    )
    row_of[objects.ids] = range(len(extents))
    extents["bounds"] = [[np.inf], [-np.inf]]
    extents["top"], extents["left"] = frame.camera.shape
    is_own = NO_MASK if objects.has_own_depth is None else objects.has_own_depth
    _find(
        frame.depth, depth_units(frame), frame.camera.rays, objects.labels, is_own, row_of, extents
    )
    return extents


@kernel
def _find(
    depth: np.ndarray,
    units: Units,
    rays: np.ndarray,
    labels: np.ndarray,
    is_own: np.ndarray,
    row_of: np.ndarray,
    extents: np.ndarray,
) -> None:
    for row in range(len(labels)):
        start, end = _labelled_span(labels[row])
        while start < end:
            label, stop = labels[row, start], end_of_run(labels[row, :end], start)
            if label != 0:
                extent = extents[row_of[label]]
                extent.top, extent.bottom = min(extent.top, row), row
                extent.left, extent.right = min(extent.left, start), max(extent.right, stop - 1)
                for column in (start, stop - 1):
                    ray = np.float64(rays[row, column, 0]), np.float64(rays[row, column, 1]), 0.0
                    low, high = extent.bounds[0], extent.bounds[1]
                    widen(low, high, SPREAD, ray, (1.0, 0.0, 0.0), (0.0, 0.0, 1.0))
                for column in range(
                    start + _STRIDE, (stop - _STRIDE) * (row % _STRIDE == 0), _STRIDE
                ):
                    z = metres(depth[row, column], units)
                    if z and (is_own.size == 0 or is_own[row, column]):
                        extent.depth, extent.count = extent.depth + 1 / z, extent.count + 1
            start = stop
    for extent in extents:
        extent.depth = extent.count / extent.depth if extent.count else 0.0


@inline
def _labelled_span(labels: np.ndarray) -> tuple[int, int]:
    """From a row's first label to past its last. Unlike a search, this loop vectorises."""
    start, end = np.int32(len(labels)), np.int32(0)
    for column in range(len(labels)):
        at, is_labelled = np.int32(column), labels[column] != 0
        start = min(start, at if is_labelled else np.int32(len(labels)))
        end = max(end, at if is_labelled else np.int32(0))
    return int(start), int(end) + 1
