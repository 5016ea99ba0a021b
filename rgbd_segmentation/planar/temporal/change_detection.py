"""Whether a frame shows what an earlier one did, to within the sensor's noise."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.compiler.simd.batches import write
from rgbd_segmentation.compiler.simd.tables import Row, Table, batch
from rgbd_segmentation.compiler.simd.tiles import AREA, Mask, count, filled, total, where
from rgbd_segmentation.planar.measure.grid import CellGrid, batches, steps
from rgbd_segmentation.planar.measure.surfaces import misfit
from rgbd_segmentation.planar.temporal.previous_frame import CARRIES

# A cell as it was when its label was last solved.
VIEW = np.dtype(
    [
        *((name, np.float32) for name in ("w", "scatter", "pixels")),
        ("label", np.int32),
        *((name, np.bool_) for name in ("is_flat", "is_changed")),
    ],
    align=True,
)
CHANGE_VARIANCES = 9.0  # of a patch's level
EDGE_SHARE = 0.5  # of its scatter, on top, since pixels along a jump edge change sides
CHANGED_PIXELS = 40.0  # more or fewer that have depth
CREEP_VARIANCES = 0.03  # of a pixel; a larger shift of the whole view makes creases ragged
_APART = 4  # cells, which is more than a blob of noise


@stage
def note_view(grid: CellGrid, view: Table) -> None:
    for start in batches(grid):
        patch, seen = batch(grid.patches, start), batch(view, start)
        seen.w, seen.scatter, seen.pixels = patch.w, patch.scatter, patch.pixels
        seen.is_flat = patch.is_flat


@stage
def hold(grid: CellGrid, view: Table, anchors: Table, labels: np.ndarray, allowed: int) -> bool:
    """Whether at most `allowed` cells have changed. If so, the others get their labels back."""
    if _mark_changes(grid, view) > allowed or _has_crept(grid, view):
        return False
    for start in batches(grid):
        seen = batch(view, start)
        write(labels, start, where(seen.is_changed, 0, seen.label))
        # A thin face is only a part of its cells, so it must not take them whole.
        patch = batch(grid.patches, start)
        patch.is_flat &= misfit(patch, batch(anchors, start)) < CARRIES
    return True


@inline
def _mark_changes(grid: CellGrid, view: Table) -> int:
    """Mark the changed cells, and count those that noise does not explain."""
    changes = 0
    for start in batches(grid):
        patch, seen = batch(grid.patches, start), batch(view, start)
        seen.is_changed = _has_changed(patch, seen)
        # Noise strikes single cells, and those along jump edges.
        beside = batch(view, start - 1).is_changed | batch(view, start - grid.stride).is_changed
        changes += count(seen.is_changed & beside & (patch.is_flat | _was_inner(grid, view, start)))
    return changes


@inline
def _has_crept(grid: CellGrid, view: Table) -> bool:
    """Whether cells a few apart have shifted alike, which noise does not make them do."""
    agreement, pairs = filled(0), 0
    for start in batches(grid):
        patch, other = batch(grid.patches, start), batch(grid.patches, start - _APART)
        seen, other_seen = batch(view, start), batch(view, start - _APART)
        are_flat = patch.is_flat & other.is_flat & seen.is_flat & other_seen.is_flat
        product = (patch.w - seen.w) * (other.w - other_seen.w) / patch.noise
        agreement += where(are_flat, min(max(product, -1), 1), 0)
        pairs += count(are_flat)
    return total(agreement) > CREEP_VARIANCES * pairs


@inline
def _was_inner(grid: CellGrid, view: Table, start: int) -> Mask:
    was_inner = batch(view, start).is_flat
    for step in steps(grid):
        was_inner &= batch(view, start + step).is_flat
    return was_inner


@inline
def _has_changed(patch: Row, seen: Row) -> Mask:
    allowed = CHANGE_VARIANCES / patch.level_weight + EDGE_SHARE * max(patch.scatter, seen.scatter)
    has_moved = ((patch.w - seen.w) ** 2 > allowed) & (min(patch.pixels, seen.pixels) > AREA / 4)
    has_appeared = (seen.pixels == 0) & (patch.pixels >= AREA / 4) & patch.is_flat
    return has_moved | has_appeared | (abs(patch.pixels - seen.pixels) > CHANGED_PIXELS)
