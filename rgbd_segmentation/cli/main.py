"""The entry point. It imports little, so that `--help` answers at once."""

import atexit
import gc
import os
import signal
from collections.abc import Sequence
from importlib import import_module

from rgbd_segmentation.cli.arguments import build_parser
from rgbd_segmentation.cli.messages import EXPECTED_ERRORS, show_error, show_warnings
from rgbd_segmentation.runtime.allocator import keep_freed_memory

_INTERRUPTED = 130
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # On matrices this small, more threads only spin.
    "OPENCV_FOR_THREADS_NUM": "1",  # Its pool would spin beside the reader and the writer.
    "OPENCV_LOG_LEVEL": "SILENT",  # An image that fails gets a line of our own.
    "OPENCV_FFMPEG_LOGLEVEL": "-8",  # Quiet: a video that fails gets a line of our own.
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    arguments = build_parser().parse_args(argv)
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    atexit.register(gc.freeze)  # Collecting Numba's objects at exit would be a wait for nothing.
    keep_freed_memory()
    show_warnings()
    on_terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return import_module(f"rgbd_segmentation.cli.{arguments.command}").main(arguments)
    except KeyboardInterrupt:
        show_error("interrupted")
        return _INTERRUPTED
    except EXPECTED_ERRORS as error:
        show_error(error)
        return 1
    finally:
        signal.signal(signal.SIGTERM, on_terminate)
