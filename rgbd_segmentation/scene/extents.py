"""Where each object's mask lies, and how far away: all that is measured of it in every frame."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.geometry.yaw import directions
from rgbd_segmentation.regions.found import FoundObjects, rows_by_id
from rgbd_segmentation.regions.runs import find_runs
from rgbd_segmentation.sensor.frame import Frame

AROUND = np.hstack([-directions(16), directions(16)])  # 2 x WAYS, over a whole turn
WAYS = AROUND.shape[1]
NO_MASK = np.zeros((0, 0), bool)  # in place of None, which kernels would be compiled again for
_STRIDE = 3  # pixels between those whose depth is taken

EXTENT = np.dtype(
    [
        ("reach", "f4", WAYS),  # of its rays, along each of AROUND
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
    extents, row_of = np.zeros(len(objects.ids), EXTENT), rows_by_id(objects.ids)
    extents["reach"] = -np.inf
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
        (x, y), (last_x, last_y) = _ray(rays, row, run.start), _ray(rays, row, run.stop - 1)
        for way in range(WAYS):
            across, down = AROUND[0, way], AROUND[1, way]
            reach = max(x * across + y * down, last_x * across + last_y * down)
            extent.reach[way] = max(extent.reach[way], reach)
        if row % _STRIDE == 0:
            _add_depths(extent, run, depth[row], is_own)
    for extent in extents:
        extent.depth = extent.count / extent.depth if extent.count else 0.0


@inline
def _ray(rays: np.ndarray, row: int, column: int) -> tuple[float, float]:
    return rays[row, column, 0], rays[row, column, 1]


@inline
def _add_depths(extent: np.record, run: np.record, depth: np.ndarray, is_own: np.ndarray) -> None:
    inverses, count = 0.0, 0
    for column in range(run.start + _STRIDE, run.stop - _STRIDE, _STRIDE):
        if depth[column] and (is_own.size == 0 or is_own[run.row, column]):
            inverses, count = inverses + np.float32(1) / depth[column], count + 1
    extent.depth, extent.count = extent.depth + inverses, extent.count + count
