"""The node's status on /diagnostics."""

import statistics
import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from rgbd_segmentation.ros.outputs.publishers import create_publisher
from rgbd_segmentation.ros.problems import Level, Problems
from rgbd_segmentation.ros.worker import Worker

_PERIOD = 0.9  # seconds at least between statuses, so that a timer's jitter skips none


class Diagnostics:
    """One status a second, with the level and message of the worst problem."""

    def __init__(self, node: Node, worker: Worker, problems: Problems) -> None:
        self._node, self._worker, self._problems = node, worker, problems
        self._publisher = create_publisher(node, DiagnosticArray, "/diagnostics", 10)
        self._published_at = time.monotonic()
        self._counts = (0, 0)

    def publish_if_due(self, level: Level, state: str, now: float) -> None:
        """`state` says what the node is doing, and `now` is on `time.monotonic`."""
        if now - self._published_at < _PERIOD:
            return
        problems = [problem for problem in self._problems.current() if problem.level > Level.OK]
        values = self._figures(now) | {"State": state}
        values |= {f"Problem {index + 1}": problem.text for index, problem in enumerate(problems)}
        if problems and problems[0].level > level:
            level, state = problems[0].level, problems[0].text
        status = DiagnosticStatus(
            level=bytes([level]),
            name=self._node.get_fully_qualified_name().lstrip("/"),
            message=state,
            hardware_id=self._worker.sources.depth.topic,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)

    def _figures(self, now: float) -> dict[str, str]:
        """Rates and latencies since the last call, and totals."""
        worker, elapsed = self._worker, now - self._published_at
        received, published = worker.inbox.received, worker.published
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
            "Frames dropped": str(worker.inbox.dropped),
            "Frames refused": str(worker.refused),
        }
