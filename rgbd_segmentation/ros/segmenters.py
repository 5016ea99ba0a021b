"""The node's segmenter, which is replaced or reset whenever the earlier frames no longer apply."""

import time
from collections.abc import Callable
from dataclasses import asdict
from typing import NamedTuple

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.ros.compiling import load_kernels
from rgbd_segmentation.ros.problems import Level, Problems
from rgbd_segmentation.segmenter import Segmenter

COMPILING = "Compiling with Numba: a minute or two the first time, then cached"


class Setup(NamedTuple):
    """All that a segmenter's memory of earlier frames depends on."""

    camera: Camera
    parameters: Parameters
    optical_frame: str
    world_frame: str


class Segmenters:
    """Ids go on counting through every change, so that none comes to name another thing."""

    def __init__(self, problems: Problems, on_compiled: Callable[[], None]) -> None:
        self.compiling = True
        self._problems, self._on_compiled = problems, on_compiled
        self._compiled: set[tuple] = set()
        self._segmenter: Segmenter | None = None
        self._setup: Setup | None = None
        self._epoch = self._resets_asked = self._resets_done = 0

    def reset(self) -> None:
        """Forget the earlier frames before the next one. Any thread may call this."""
        self._resets_asked += 1

    def discard(self) -> None:
        """Start the next frame with a new segmenter, as after a bug."""
        self._setup = None

    def current(self, setup: Setup, epoch: int) -> Segmenter:
        """The segmenter for a frame. Raises ValueError if there can be none for its camera."""
        resets, earlier = self._resets_asked, self._segmenter
        if earlier is None or setup != self._setup:
            camera, parameters = setup.camera, setup.parameters
            self.compile(parameters)
            segmenter = Segmenter(camera, **asdict(parameters))
            if earlier:
                segmenter.continue_ids_of(earlier)
            text = f"Segmenting {camera.width}x{camera.height} with {parameters.pipeline}"
            self._problems.report("setup", Level.OK, text)  # A CameraInfo may change every frame.
        else:
            segmenter = earlier
            if epoch != self._epoch or resets != self._resets_done:
                segmenter.reset(continue_ids=True)
            if epoch != self._epoch:
                self._problems.report("time", Level.OK, "Time jumped; earlier frames are forgotten")
        self._segmenter, self._setup = segmenter, setup
        self._epoch, self._resets_done = epoch, resets
        return segmenter

    def compile(self, parameters: Parameters) -> None:
        """Load the kernels that these parameters need, unless that was done before."""
        kernels = parameters.pipeline, parameters.profile, parameters.solver, parameters.threads > 1
        if kernels in self._compiled:
            return
        self.compiling, started = True, time.monotonic()
        self._problems.log(Level.OK, COMPILING)
        try:
            load_kernels(parameters)
        except ValueError as error:  # No input had a part in it.
            raise RuntimeError("the kernels could not be loaded") from error
        finally:
            self.compiling = False
        self._compiled.add(kernels)
        self._on_compiled()
        self._problems.log(Level.OK, f"Ready after {time.monotonic() - started:.1f} s")
