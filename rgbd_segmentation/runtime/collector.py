"""Python's garbage collector, which takes a seventh of the time that Numba needs to compile."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = 20_000  # new objects between collections; Python's own figure is 700 or 2000


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Afterwards the collector runs as it did before."""
    thresholds = gc.get_threshold()
    is_ours = 0 < thresholds[0] < _RARELY  # and not another thread's to put back
    if is_ours:
        gc.set_threshold(_RARELY, *thresholds[1:])
    try:
        yield
    finally:
        if is_ours:
            gc.set_threshold(*thresholds)
