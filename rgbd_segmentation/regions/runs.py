"""A label image as runs of equal labels along its rows, so that regions cost their borders."""

import numpy as np

from rgbd_segmentation.compiler.decorators import allocating_stage, inline
from rgbd_segmentation.compiler.simd.batches import BATCH, read
from rgbd_segmentation.compiler.simd.each import each

RUN = np.dtype([(name, np.int32) for name in ("row", "start", "stop", "label")], align=True)


def find_runs(labels: np.ndarray) -> np.ndarray:
    """The `RUN`s of an HxW image of uint16 ids, in reading order, without those of label 0."""
    view = np.ascontiguousarray(labels, np.uint16).view()
    view.setflags(write=False)  # so that the kernel meets one type
    return _find_runs(view)


@allocating_stage
def group_runs(runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The runs of each label together, still in order, and each label's first and end among them.

    The second is Nx3, with the label first.
    """
    highest = 0
    for run in runs:
        highest = max(highest, run.label)
    places, spans = np.empty(highest + 1, np.int32), np.empty((len(runs), 3), np.int32)
    for run in runs:
        places[run.label] = 0
    count = 0
    for run in runs:
        spans[count, 0], count = run.label, count + (places[run.label] == 0)
        places[run.label] += 1
    first, grouped = 0, np.empty(len(runs), RUN)
    for row in range(count):
        label = spans[row, 0]
        end = first + places[label]
        spans[row, 1], spans[row, 2], places[label], first = first, end, first, end
    for run in runs:
        grouped[places[run.label]] = run
        places[run.label] += 1
    return grouped, spans[:count]


@inline
def columns(run: np.record) -> range:
    """The columns of a run."""
    return range(run.start, run.stop)


@inline
def add_runs(
    labels: np.ndarray, row: int, background: int, is_last: np.ndarray, runs: np.ndarray, count: int
) -> int:
    """List the runs of one row's labels after the first `count`, and return the new count.

    `is_last` is False, and a batch longer than the row. `runs` needs one entry to spare.
    """
    for column in range(len(labels) - 1):
        is_last[column] = labels[column] != labels[column + 1]
    is_last[len(labels) - 1], start = True, 0
    for first in range(0, len(labels), BATCH):
        for lane in each(read(is_last, first)):
            run = runs[count]
            run.row, run.start, run.stop, run.label = row, start, first + lane + 1, labels[start]
            count, start = count + (run.label != background), run.stop
    return count


@allocating_stage
def _find_runs(labels: np.ndarray) -> np.ndarray:
    most = len(labels) + 1
    for row in range(len(labels)):
        for column in range(labels.shape[1] - 1):
            most += labels[row, column] != labels[row, column + 1]
    runs, is_last, count = np.empty(most, RUN), np.zeros(labels.shape[1] + BATCH, np.bool_), 0
    for row in range(len(labels)):
        count = add_runs(labels[row], row, 0, is_last, runs, count)
    return runs[:count]
