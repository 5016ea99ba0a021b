"""Finds out why no output flows."""

import time

from rclpy.node import Node

from rgbd_segmentation.ros.diagnostics import Diagnostics
from rgbd_segmentation.ros.inputs.topic import SILENCE
from rgbd_segmentation.ros.problems import Level, Problems
from rgbd_segmentation.ros.segmenters import COMPILING
from rgbd_segmentation.ros.worker import Worker

PAUSED = "Paused; call ~/segment for one answer, or ~/pause with data: false to go on"
_IDLE = "Idle until an output has a subscriber, such as ~/overlay"
_SLOW = "A frame is taking seconds; for live rates use profile realtime and solver native"
_STALE_MASK = "The masks on ignore have stopped, so the last one is used; check the robot's filter"


class Monitor:
    """Call `check` at least once a second."""

    def __init__(self, node: Node, worker: Worker, problems: Problems) -> None:
        self._worker, self._sources, self._problems = worker, worker.sources, problems
        self._diagnostics = Diagnostics(node, worker, problems)
        self._listening_since = time.monotonic()

    def check(self, *, wanted: bool, on_request: bool) -> None:
        """`wanted` is whether an output has a subscriber; `on_request`, whether one was asked."""
        now = time.monotonic()
        if not self._worker.ready:
            self._listening_since = now
        level, state = self._state(wanted, now)
        if now - self._listening_since > SILENCE:
            self._check_inputs(now, on_request or self._worker.paused)
            if state in (_IDLE, _SLOW):  # The other states are logged when they begin.
                self._problems.report("state", level, state)
        self._diagnostics.publish_if_due(level, state, now)

    def explain(self) -> str:
        """Why no frame is being answered."""
        sources = self._sources
        if self._worker.segmenters.compiling:
            return COMPILING
        if problems := [p.text for p in self._problems.current() if p.level == Level.ERROR]:
            return ". ".join(problems)
        if sources.depth.arrivals and not (sources.takes_clouds or sources.depth_info.arrivals):
            return f"No calibration: {sources.depth_info.explain_silence()}"
        return self._worker.color.problem or f"No depth: {sources.depth.explain_silence()}"

    def _state(self, wanted: bool, now: float) -> tuple[Level, str]:
        worker = self._worker
        if worker.segmenters.compiling:
            return Level.WARN, COMPILING
        if worker.paused:
            return Level.WARN, PAUSED
        if not wanted:
            return Level.OK, _IDLE
        if now - (worker.busy_since or now) > SILENCE:
            return Level.WARN, _SLOW
        return Level.OK, "Segmenting"

    def _check_inputs(self, now: float, on_request: bool) -> None:
        sources, report = self._sources, self._problems.report
        depth, info = sources.depth, sources.depth_info
        if depth.is_silent(now):
            report("depth", *self._judge_silence(now, on_request))
        elif loss := depth.explain_loss(info, now):
            report("loss", Level.WARN, f"Depth is being lost: {loss}")
        if not depth.arrivals or now - depth.flowing_since < SILENCE:
            return  # The driver's other topics may still be connecting.
        if not (sources.takes_clouds or info.arrivals):
            report("depth", Level.ERROR, f"No calibration: {info.explain_silence()}")
        elif not depth.is_silent(now):
            self._check_color(now)
        if sources.ignore.is_remapped and not sources.ignore.arrivals:
            report("ignore", Level.WARN, f"Nothing is ignored: {sources.ignore.explain_silence()}")
        elif self._worker.inbox.masks_have_stopped():
            report("ignore", Level.WARN, _STALE_MASK)

    def _judge_silence(self, now: float, on_request: bool) -> tuple[Level, str]:
        """A camera that is only waiting for its trigger is not at fault."""
        depth, info = self._sources.depth, self._sources.depth_info
        text = f"No depth: {depth.explain_silence()}"
        if not depth.is_connectable() or depth.explain_loss(info, now):
            return Level.ERROR, text
        if depth.was_streaming():
            return Level.WARN if on_request else Level.ERROR, text
        if on_request or depth.arrivals:
            return Level.OK, f"Waiting for the next frame on {depth.topic}"
        return Level.WARN, f"{text}. This is normal for a camera that waits for a trigger"

    def _check_color(self, now: float) -> None:
        color, watch = self._sources.color, self._worker.color
        if not color.is_on or now < color.connected_by + SILENCE:
            return
        level = Level.ERROR if self._worker.settings.needs_color else Level.WARN
        if not (color.is_published or color.arrivals):  # The camera may have no colour.
            level = Level.OK
        if color.is_silent(now):
            problem = color.explain_silence()
        elif watch.is_lasting(now):
            problem = watch.problem
        else:
            return
        outcome = (
            "" if self._worker.settings.fails_without_color else ", so going on from depth alone"
        )
        self._problems.report("color", level, f"No colour{outcome}: {problem}")
