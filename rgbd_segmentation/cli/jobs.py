"""One task over several recordings, with a progress bar. A failure does not stop the others."""

import ctypes
import multiprocessing
import signal
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from rgbd_segmentation.cli.messages import EXPECTED_ERRORS, show_error, show_warnings
from rgbd_segmentation.runtime.allocator import keep_freed_memory

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
_REFRESH = 0.2  # seconds


class _Shared(ctypes.Structure):
    """What the processes share. It has no lock, which Ctrl-C could leave held."""

    _fields_ = (("frames_done", ctypes.c_int64), ("is_stopping", ctypes.c_bool))


_shared: _Shared | None = None  # set in worker processes only


def each_outcome(
    task: Callable[[Path], Outcome], paths: Sequence[Path], jobs: int
) -> Iterator[Outcome | None]:
    """Yield the task's outcome for each path in order, or print its error and yield None."""
    jobs = min(jobs, len(paths))
    attempts = _in_processes(task, paths, jobs) if jobs > 1 else (partial(task, p) for p in paths)
    try:
        for attempt in attempts:
            try:
                yield attempt()
            except EXPECTED_ERRORS as error:
                show_error(error)
                yield None
    except BrokenProcessPool as error:
        raise OSError("a job was killed, perhaps for lack of memory; try fewer --jobs") from error
    finally:
        attempts.close()


def with_progress(frames: Iterable[Item], name: str, length: int) -> Generator[Item, None, None]:
    """Count frames on a bar, if standard error is a terminal."""
    if _shared is not None:
        for frame in frames:
            if _shared.is_stopping:
                raise KeyboardInterrupt
            yield frame
            _shared.frames_done += 1
        return
    with _bar(name, length) as bar:
        bar.set_postfix_str("the first run compiles, for a minute or two")
        for frame in frames:
            if not bar.n:
                bar.set_postfix_str("")
                bar.reset()  # The wait says nothing of the time to go.
            yield frame
            bar.update()


def _bar(name: str, length: int | None) -> tqdm:
    return tqdm(desc=name, total=length, unit=" frames", leave=False, disable=None)


def _in_processes(
    task: Callable[[Path], Outcome], paths: Sequence[Path], jobs: int
) -> Generator[Callable[[], Outcome], None, None]:
    context = multiprocessing.get_context("spawn")
    shared = context.RawValue(_Shared)
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (shared,))
    try:
        futures = [pool.submit(_work, task, path) for path in paths]
        with _bar(f"{len(paths)} recordings", None) as bar:
            for future in futures:
                while wait([future], _REFRESH).not_done:
                    bar.update(shared.frames_done - bar.n)
                yield future.result
    finally:
        shared.is_stopping = True
        pool.shutdown(cancel_futures=True)


def _start_worker(shared: _Shared) -> None:
    global _shared
    _shared = shared
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # An idle worker would print a traceback.
    keep_freed_memory()
    show_warnings()


def _work(task: Callable[[Path], Outcome], path: Path) -> Outcome:
    """Run a task in a worker, where Ctrl-C stops it even while it compiles."""
    assert _shared is not None
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        if _shared.is_stopping:
            raise KeyboardInterrupt
        return task(path)
    except KeyboardInterrupt:
        _shared.is_stopping = True
        raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
