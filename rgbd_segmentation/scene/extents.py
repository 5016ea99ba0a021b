"""Where each object's mask lies, and how far away: all that is measured of it in every frame."""

import numpy as np

from rgbd_segmentation.compiler.decorators import stage
from rgbd_segmentation.geometry.yaw import directions, widen
from rgbd_segmentation.regions.found import FoundObjects
from rgbd_segmentation.regions.runs import find_runs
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
    _find(find_runs(objects.labels), frame.metres, frame.camera.rays, is_own, row_of, extents)
    return extents


@stage
def _find(
    runs: np.ndarray,
    depth: np.ndarray,
    rays: np.ndarray,
    is_own: np.ndarray,
    row_of: np.ndarray,
    extents: np.ndarray,
) -> None:
    for run in runs:
        extent, row = extents[row_of[run.label]], run.row
        extent.top, extent.bottom = min(extent.top, row), row
        extent.left, extent.right = min(extent.left, run.start), max(extent.right, run.stop - 1)
        for end in (rays[row, run.start], rays[row, run.stop - 1]):
            widen(extent.bounds[0], extent.bounds[1], SPREAD, end[0], end[1])
        if row % _STRIDE == 0:
            for column in range(run.start + _STRIDE, run.stop - _STRIDE, _STRIDE):
                if depth[row, column] and (is_own.size == 0 or is_own[row, column]):
                    extent.depth += 1 / depth[row, column]
                    extent.count += 1
    for extent in extents:
        extent.depth = extent.count / extent.depth if extent.count else 0.0
