"""Helper threads that survive a fork."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any


def finished(value: Any) -> Future:
    """A future that has its result already."""
    future: Future = Future()
    future.set_result(value)
    return future


class Helpers:
    """A pool that starts its threads when it is first given work, in each process.

    A fork copies a pool but not its threads, so the child would wait on them for ever.
    """

    def __init__(self, count: int) -> None:
        self.count, self._process = count, 0

    def submit(self, function: Callable, *arguments: Any) -> Future:
        """Have the work done, in order. With no threads, the caller does it at once."""
        if not self.count:
            return finished(function(*arguments))
        if self._process != os.getpid():
            self._pool, self._process = ThreadPoolExecutor(self.count), os.getpid()
        return self._pool.submit(function, *arguments)

    def wait(self) -> None:
        """Until all the work that was submitted has ended, whether or not it failed."""
        if self._process == os.getpid():
            self._pool.shutdown()
        self._process = 0


NO_HELPERS = Helpers(0)
