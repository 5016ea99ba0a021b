"""Finds out why no output flows, and publishes /diagnostics."""

import statistics
import time
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from rgbd_segmentation.ros.inbox import Inbox
from rgbd_segmentation.ros.inputs import SILENCE, Input
from rgbd_segmentation.ros.problems import Level, Problems
from rgbd_segmentation.ros.worker import COMPILING, Worker

PAUSED = "Paused; call ~/pause with data: false to go on"
_IDLE = "Idle until an output has a subscriber, such as ~/overlay"
_SLOW = "A frame is taking seconds; for live rates use profile realtime and solver native"
_PERIOD = 1.0  # seconds between diagnostics


class CameraInputs(NamedTuple):
    """In the order of subscribing, which is also the executor's order."""

    depth_info: Input
    color_info: Input
    color: Input
    depth: Input


class Monitor:
    """Call `check` several times a second."""

    def __init__(
        self, node: Node, inputs: CameraInputs, inbox: Inbox, worker: Worker, problems: Problems
    ) -> None:
        self._node, self._inputs, self._inbox = node, inputs, inbox
        self._worker, self._problems = worker, problems
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._listening_since = self._published_at = time.monotonic()
        self._counts = (0, 0)

    def check(self, *, wanted: bool) -> None:
        """`wanted` is whether any output has a subscriber."""
        now = time.monotonic()
        if not self._worker.ready:
            self._listening_since = now
        level, state = self._state(wanted, now)
        if now - self._listening_since > SILENCE:
            self._check_inputs(now)
            if state in (_IDLE, _SLOW):  # The other states are logged when they begin.
                self._problems.report("state", level, state)
        if now - self._published_at >= _PERIOD:
            self._publish(level, state, now)

    def _state(self, wanted: bool, now: float) -> tuple[Level, str]:
        worker = self._worker
        if worker.compiling:
            return Level.WARN, COMPILING
        if worker.paused:
            return Level.WARN, PAUSED
        if not wanted:
            return Level.OK, _IDLE
        if now - (worker.busy_since or now) > SILENCE:
            return Level.WARN, _SLOW
        return Level.OK, "Segmenting"

    def _check_inputs(self, now: float) -> None:
        inputs = self._inputs
        if inputs.depth.is_silent(now):
            self._problems.report(
                "depth", Level.ERROR, f"No depth: {inputs.depth.explain_silence()}"
            )
        elif loss := inputs.depth.explain_loss(inputs.depth_info, now):
            self._problems.report("loss", Level.WARN, f"Depth is being lost: {loss}")
        if not inputs.depth.arrivals or now - inputs.depth.flowing_since < SILENCE:
            return  # The driver's other topics may still be connecting.
        if not inputs.depth_info.arrivals:
            text = f"No calibration: {inputs.depth_info.explain_silence()}"
            self._problems.report("depth", Level.ERROR, text)
        elif not inputs.depth.is_silent(now):
            self._check_color(now)

    def _check_color(self, now: float) -> None:
        inputs, worker = self._inputs, self._worker
        if inputs.color.is_silent(now):
            level = Level.WARN if inputs.color.arrivals else Level.OK
            worker.report_color(inputs.color.explain_silence(), level)
        elif worker.color_problem and now - worker.colorless_since > SILENCE:
            worker.report_color(worker.color_problem)

    def _publish(self, level: Level, state: str, now: float) -> None:
        problems = [problem for problem in self._problems.current() if problem.level > Level.OK]
        values = self._figures(now) | {"State": state}
        values |= {f"Problem {index + 1}": problem.text for index, problem in enumerate(problems)}
        if problems and problems[0].level > level:
            level, state = problems[0].level, problems[0].text
        status = DiagnosticStatus(
            level=bytes([level]),
            name=self._node.get_fully_qualified_name().lstrip("/"),
            message=state,
            hardware_id=self._inputs.depth.topic,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)

    def _figures(self, now: float) -> dict[str, str]:
        """Rates and latencies since the last call, and totals."""
        worker, elapsed = self._worker, now - self._published_at
        received, published = self._inbox.received, worker.published
        received_before, published_before = self._counts
        self._counts, self._published_at = (received, published), now
        latencies = [worker.latencies.popleft() * 1000 for _ in range(len(worker.latencies))]
        return {
            "Input rate (Hz)": f"{(received - received_before) / elapsed:.1f}",
            "Output rate (Hz)": f"{(published - published_before) / elapsed:.1f}",
            "Median latency (ms)": f"{statistics.median(latencies):.1f}" if latencies else "",
            "Worst latency (ms)": f"{max(latencies):.1f}" if latencies else "",
            "Frames received": str(received),
            "Frames published": str(published),
            "Frames dropped": str(self._inbox.dropped),
            "Frames refused": str(worker.refused),
        }
