"""Compiles in a child process, because Numba never gives back the memory that it takes."""

import json
import os
import subprocess
import sys
import threading
from dataclasses import asdict
from pathlib import Path

from numba.core import event

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.cache import cache_directory
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.segmenter import Segmenter
from rgbd_segmentation.streams.rehearsal import compile_kernels

_ANY_CAMERA = Camera(width=1, height=1, fx=1.0, fy=1.0, cx=0.0, cy=0.0)


def trial_segmenter(parameters: Parameters) -> Segmenter:
    """A segmenter of no real camera. Raises if the parameters need what is not installed."""
    return Segmenter(_ANY_CAMERA, **asdict(parameters))


def load_kernels(parameters: Parameters) -> None:
    """Load all that the node will run, filling the cache first if need be."""
    try:
        with event.install_listener("numba:compile", _RefuseToCompile()):
            _rehearse(parameters)
    except _NotCachedError:
        if _is_writable(cache_directory()):
            _compile_in_child(parameters)
        _rehearse(parameters)  # Whatever stopped the child is raised here.


class _NotCachedError(Exception):
    pass


class _RefuseToCompile(event.Listener):
    def __init__(self) -> None:
        self._thread = threading.current_thread()

    def on_start(self, _: event.Event) -> None:
        if threading.current_thread() is self._thread:
            raise _NotCachedError

    def on_end(self, _: event.Event) -> None:
        pass


def _is_writable(folder: Path) -> bool:
    """Or whether it could be created."""
    return os.access(next(filter(os.path.exists, (folder, *folder.parents))), os.W_OK | os.X_OK)


def _rehearse(parameters: Parameters) -> None:
    trial_segmenter(parameters).compile()
    compile_kernels()


def _compile_in_child(parameters: Parameters) -> None:
    command = [sys.executable, "-m", __name__, json.dumps(asdict(parameters))]
    # The same paths, or the child would cache another copy of the package.
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(str(Path(p).absolute()) for p in sys.path)
    }
    with subprocess.Popen(
        command, cwd=sys.prefix, env=environment, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        child.wait()


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _rehearse(Parameters(**json.loads(sys.argv[1])))
