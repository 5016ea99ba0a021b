"""The clock that segmenting is timed by."""

import time
from collections.abc import Callable


def fair_clock(threads: int) -> Callable[[], float]:
    """CPU time for work on one thread, which leaves out waiting for a core. Else elapsed time."""
    return time.thread_time if threads == 1 else time.perf_counter
