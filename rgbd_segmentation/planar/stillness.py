"""Whether a frame shows what an earlier one did, to within the sensor's noise."""

import numpy as np

from rgbd_segmentation.jit import inline, stage
from rgbd_segmentation.planar.grid import Grid, batches, steps
from rgbd_segmentation.planar.memory import CARRIES
from rgbd_segmentation.planar.surfaces import misfit
from rgbd_segmentation.simd.batches import read, write
from rgbd_segmentation.simd.tables import Row, Table, batch
from rgbd_segmentation.simd.tiles import AREA, Mask, count, where

# A cell as it was when its label was last solved.
VIEW = np.dtype(
    [
        *((name, np.float32) for name in ("w", "scatter", "pixels")),
        *((name, np.bool_) for name in ("is_flat", "is_changed")),
    ],
    align=True,
)
CHANGE_VARIANCES = 9.0  # of a patch's level
EDGE_SHARE = 0.5  # of its scatter, on top, since pixels along a jump edge change sides
CHANGED_PIXELS = 40.0  # more or fewer that have depth
RESTLESS_SHARE = 0.12  # of the cells that are not flat; if more change, the camera is creeping


@stage
def note_view(grid: Grid, view: Table) -> None:
    for start in batches(grid):
        patch, seen = batch(grid.patches, start), batch(view, start)
        seen.w, seen.scatter, seen.pixels = patch.w, patch.scatter, patch.pixels
        seen.is_flat = patch.is_flat


@stage
def hold(grid: Grid, view: Table, anchors: Table, labels: np.ndarray, min_pixels: int) -> bool:
    """Keep the labels of unchanged cells, unless enough has changed for a plane to come or go."""
    changed = restless = rough = 0
    for start in batches(grid):
        patch, seen = batch(grid.patches, start), batch(view, start)
        seen.is_changed = _has_changed(patch, seen)
        # Noise strikes single cells, and those along jump edges.
        beside = batch(view, start - 1).is_changed | batch(view, start - grid.stride).is_changed
        changed += count(seen.is_changed & beside & (patch.is_flat | _was_inner(grid, view, start)))
        if changed * AREA > min_pixels / 2:
            return False
        is_rough = (patch.pixels > 0) & ~patch.is_flat
        restless, rough = restless + count(seen.is_changed & is_rough), rough + count(is_rough)
    if restless > RESTLESS_SHARE * rough + 1:
        return False
    for start in batches(grid):
        write(labels, start, where(batch(view, start).is_changed, 0, read(labels, start)))
        # A thin face has labelled cells of which it is only a part.
        patch = batch(grid.patches, start)
        patch.is_flat &= misfit(patch, batch(anchors, start)) < CARRIES
    return True


@inline
def _was_inner(grid: Grid, view: Table, start: int) -> Mask:
    was_inner = batch(view, start).is_flat
    for step in steps(grid):
        was_inner &= batch(view, start + step).is_flat
    return was_inner


@inline
def _has_changed(patch: Row, seen: Row) -> Mask:
    allowed = CHANGE_VARIANCES / patch.level_weight + EDGE_SHARE * max(patch.scatter, seen.scatter)
    has_moved = ((patch.w - seen.w) ** 2 > allowed) & (min(patch.pixels, seen.pixels) > AREA / 4)
    return has_moved | (abs(patch.pixels - seen.pixels) > CHANGED_PIXELS)
