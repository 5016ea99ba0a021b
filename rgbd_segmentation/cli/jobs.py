"""One task over several recordings, with a progress bar. A failure does not stop the others."""

import multiprocessing
import signal
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from rgbd_segmentation.cli.messages import EXPECTED_ERRORS, show_error, show_warnings

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
_REFRESH = 0.2  # seconds

# Set in worker processes only: the frames that all have done, and whether to stop.
_shared: tuple[Any, Any] | None = None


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
    if _shared:
        done, stop = _shared
        for frame in frames:
            if stop.is_set():
                raise KeyboardInterrupt
            yield frame
            with done.get_lock():
                done.value += 1
        return
    with _bar(name, length) as bar:
        bar.set_postfix_str("the first run compiles, for up to a minute")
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
    done, stop = context.Value("q", 0), context.Event()
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (done, stop))
    try:
        futures = [pool.submit(task, path) for path in paths]
        with _bar(f"{len(paths)} recordings", None) as bar:
            for future in futures:
                while wait([future], _REFRESH).not_done:
                    bar.update(done.value - bar.n)
                yield future.result
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _start_worker(done: Any, stop: Any) -> None:  # noqa: ANN401
    global _shared
    _shared = done, stop
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C, and sets `stop`.
    show_warnings()
