"""Helper threads that survive a fork."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any


class Helpers:
    """A pool that starts its threads when it is first given work, in each process.

    A fork copies a pool but not its threads, so the child would wait on them for ever.
    """

    def __init__(self, count: int) -> None:
        self._count, self._pool, self._process = count, ThreadPoolExecutor(count), os.getpid()

    def submit(self, function: Callable, *arguments: Any) -> Future:
        if self._process != os.getpid():
            self._pool, self._process = ThreadPoolExecutor(self._count), os.getpid()
        return self._pool.submit(function, *arguments)
