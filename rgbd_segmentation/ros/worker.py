"""The thread that turns the newest frame into messages."""

import gc
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.ros.compiling import load_kernels
from rgbd_segmentation.ros.inbox import Delivery, Inbox
from rgbd_segmentation.ros.mistakes import depth_out_of_range, foreign_calibration
from rgbd_segmentation.ros.outputs.publishers import Outputs
from rgbd_segmentation.ros.parameters import Settings
from rgbd_segmentation.ros.problems import Level, Problems
from rgbd_segmentation.segmenter import Segmenter
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.assembly import Assembler
from rgbd_segmentation.streams.pairing import stamp_seconds

COMPILING = "Compiling with Numba: up to a minute the first time, then cached"
_LATENCIES_KEPT = 1000


class Worker(threading.Thread):
    """Other threads replace `settings`, `paused` and `resets`; each frame reads them once."""

    def __init__(
        self,
        settings: Settings,
        inbox: Inbox,
        outputs: Outputs,
        problems: Problems,
        log: Callable[[str], None],
    ) -> None:
        super().__init__(name="worker", daemon=True)
        self.settings = settings
        self.paused = False
        self.resets = 0
        self.assembler = Assembler(settings.stream)
        self.outputs_lock = threading.Lock()
        self.on_ready: Callable[[], None] = lambda: None
        self.ready = False
        self.compiling = True
        self.busy_since: float | None = None
        self.color_problem = ""  # of the last frame
        self.colorless_since = 0.0
        self.published = 0
        self.refused = 0
        self.latencies: deque[float] = deque(maxlen=_LATENCIES_KEPT)
        self._inbox, self._outputs, self._problems, self._log = inbox, outputs, problems, log
        self._compiled: set[tuple] = set()
        self._segmenter: Segmenter | None = None
        self._setup: tuple = ()
        self._epoch = self._resets_done = 0
        self._had_color = False

    def run(self) -> None:
        self._compile(self.settings.segmenter)
        self.ready = True
        self.on_ready()
        while delivery := self._inbox.take():
            with self.outputs_lock:
                wanted = self._outputs.wanted()
            if self.paused or not wanted:
                self.color_problem = ""
                continue
            self.busy_since = time.monotonic()
            try:
                self._answer(delivery, self.settings, wanted)
            except ValueError as error:
                self._refuse(str(error))
            except Exception:  # A robot is better served by the next frame than by a dead node.
                self._segmenter = None
                self._refuse(f"this is a bug; please report it:\n{traceback.format_exc()}")
            self.busy_since = None

    def report_color(self, problem: str, level: Level = Level.WARN) -> None:
        """Report unusable colour, which is an error if the pipeline needs it."""
        if self.settings.needs_color:
            self._problems.report("color", Level.ERROR, f"gmm needs colour: {problem}")
        else:
            self._problems.report("color", level, f"Going on from depth alone: {problem}")

    def _answer(self, delivery: Delivery, settings: Settings, wanted: set[str]) -> None:
        pair, assembler = delivery.pair, self.assembler
        assembler.parameters = settings.stream
        assembler.depth_info, assembler.color_info = delivery.depth_info, delivery.color_info
        with_color = settings.needs_color or self._outputs.show_picture(wanted)
        images = assembler.assemble(pair.depth, pair.color, with_color=with_color)
        self._watch_color(images.color_problem, pair.color)
        if settings.needs_color and images.color is None:
            self.refused += 1
            return
        segmenter = self._segmenter_for(images.camera, settings.segmenter, pair.epoch)
        gravity = self._gravity(settings.node.gravity_frame, pair.depth)
        result = segmenter.process(images.depth, images.color, **gravity)
        with self.outputs_lock:
            self._outputs.publish(wanted, result, pair.depth.header, delivery.depth_info)
        self.published += 1
        self.latencies.append(time.monotonic() - pair.arrival)
        if mistake := foreign_calibration(pair.depth, delivery.depth_info):
            self._problems.report("calibration", Level.WARN, mistake)
        if not result.planes and (mistake := depth_out_of_range(images, settings.segmenter)):
            self._problems.report("range", Level.WARN, mistake)

    def _segmenter_for(self, camera: Camera, parameters: Parameters, epoch: int) -> Segmenter:
        setup, resets = (camera, parameters), self.resets
        if self._segmenter is None or setup != self._setup:
            self._compile(parameters)
            self._segmenter = Segmenter(camera, **asdict(parameters))
            text = f"Segmenting {camera.width}x{camera.height} with {parameters.pipeline}"
            self._problems.report("setup", Level.OK, text)  # A CameraInfo may change every frame.
        elif epoch != self._epoch or resets != self._resets_done:
            self._segmenter.reset()
            if epoch != self._epoch:
                self._problems.report("time", Level.OK, "Time jumped; earlier frames are forgotten")
        self._setup, self._epoch, self._resets_done = setup, epoch, resets
        return self._segmenter

    def _compile(self, parameters: Parameters) -> None:
        kernels = parameters.pipeline, parameters.profile, parameters.solver, parameters.threads > 1
        if kernels in self._compiled:
            return
        self.compiling, started = True, time.monotonic()
        self._log(COMPILING)
        try:
            load_kernels(parameters)
        finally:
            self.compiling = False
        self._compiled.add(kernels)
        # Numba leaves so many objects behind that each full collection would cost several frames.
        gc.freeze()
        self._log(f"Ready after {time.monotonic() - started:.1f} s")

    def _gravity(self, frame: str, depth: Message) -> dict[str, Any]:
        """What TF tells a segmenter."""
        if not frame:
            return {}
        try:
            lookup = self.assembler.transforms.lookup
            pose = lookup(frame, depth.header.frame_id, stamp_seconds(depth))
        except ValueError as error:
            text = f"gravity_frame is unused: {error}; publish that transform, or name another"
            self._problems.report("gravity", Level.WARN, text)
            return {}
        # By REP 120 this frame is on the floor. An arm's base_link is on its table.
        height = pose[2, 3] if frame.endswith("base_footprint") and pose[2, 3] > 0 else None
        return {"up": pose[2, :3], "camera_height": height}

    def _refuse(self, reason: str) -> None:
        self.refused += 1
        self._problems.report("frame", Level.ERROR, f"Frame refused: {reason}")

    def _watch_color(self, problem: str, message: Message | None) -> None:
        # At first a CameraInfo or TF may be on its way, so only what lasts is reported.
        if problem and message is not None and self._had_color:
            self.report_color(problem)
        self._had_color |= not problem
        if not self.color_problem:
            self.colorless_since = time.monotonic()
        self.color_problem = problem
