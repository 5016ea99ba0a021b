"""Give every contender each frame in turn, and time them."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

# Takes a frame that has `depth` and `color`, and segments it.
Contender = Callable[[Any], object]


@dataclass(frozen=True)
class Timing:
    """One contender's time for each frame."""

    milliseconds: np.ndarray

    @property
    def median(self) -> float:
        """The median, in milliseconds."""
        return float(np.median(self.milliseconds))

    @property
    def p99(self) -> float:
        """The 99th percentile, in milliseconds."""
        return float(np.percentile(self.milliseconds, 99))


def time_in_turns(
    contenders: Mapping[str, Contender],
    frames: Sequence[Any],
    count: int | None = None,
    *,
    warm_up: int = 2,
    clock: Callable[[], float] = time.perf_counter,
    progress: Callable[[range], Iterable[int]] = iter,
) -> dict[str, Timing]:
    """Time `count` frames, by default as many as there are, after `warm_up` untimed ones.

    The frames play forwards and then backwards, so that a warm start never meets a scene cut.
    """
    names = list(contenders)
    seconds: dict[str, list[float]] = {name: [] for name in names}
    order = [*range(len(frames)), *range(len(frames) - 2, 0, -1)]
    with _opencv_on_one_thread():
        for turn in progress(range(warm_up + (count or len(frames)))):
            frame = frames[order[turn % len(order)]]
            # Whoever goes first brings the frame into the cache for the others.
            first = turn % len(names)
            for name in names[first:] + names[:first]:
                start = clock()
                contenders[name](frame)
                seconds[name].append(clock() - start)
    return {name: Timing(1000 * np.array(seconds[name][warm_up:])) for name in names}


@contextmanager
def _opencv_on_one_thread() -> Iterator[None]:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)
