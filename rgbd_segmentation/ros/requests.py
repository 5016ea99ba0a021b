"""Requests for one answer, from a frame that is newer than the request."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.task import Future

from rgbd_segmentation.ros.freshness import Moment
from rgbd_segmentation.ros.outputs.answer import Answer
from rgbd_segmentation.streams.pairing import Pair

_STAMPED_EARLY = (
    "Frames came, but were stamped before the request; synchronise the camera's clock with this "
    "machine's, or raise request_timeout"
)


class Outcome(NamedTuple):
    """What a request's `reply` made, or else why there is nothing."""

    value: Any = None
    failure: str = ""


@dataclass(eq=False)
class Request:
    """`reply` runs in the worker, after the outputs are out if the request `publishes` them."""

    since: Moment
    timeout: float
    reply: Callable[[Answer], Any]
    publishes: bool
    future: Future = field(default_factory=Future)
    is_claimed: bool = False
    was_passed_over: bool = False  # The last frame came after it, but was stamped before it.
    outcome: Outcome | None = None


class Requests:
    """The executor asks and the worker answers. Futures are only touched by the executor."""

    def __init__(self, node: Node, on_change: Callable[[], object]) -> None:
        self.were_made = False
        self._node, self._on_change = node, on_change
        self._lock = threading.Lock()
        self._open: list[Request] = []
        self._settled = node.create_guard_condition(self._finish)

    def __bool__(self) -> bool:
        return bool(self._open)

    async def ask(
        self, reply: Callable[[Answer], Any], timeout: float, *, publishes: bool
    ) -> Outcome:
        """Await this in a reentrant callback group, so that the node goes on meanwhile."""
        request = Request(Moment.now(self._node.get_clock()), timeout, reply, publishes)
        with self._lock:
            self._open.append(request)
        self.were_made = True
        self._on_change()
        await request.future
        return request.outcome or Outcome(failure="The request was cancelled")

    def claim(self, pair: Pair) -> list[Request]:
        """The requests that this frame may answer. They cannot time out until `release`."""
        with self._lock:
            unanswered = [request for request in self._open if request.outcome is None]
            for request in unanswered:
                request.is_claimed = request.since.precedes(pair)
                is_later = pair.arrival > request.since.monotonic
                request.was_passed_over = is_later and not request.is_claimed
            return [request for request in unanswered if request.is_claimed]

    def release(self, claimed: list[Request]) -> None:
        """Those that have an outcome end, and the others wait for another frame."""
        for request in claimed:
            request.is_claimed = False
        if any(request.outcome for request in claimed):
            self._settled.trigger()

    def expire(self, explain: Callable[[], str]) -> None:
        """Fail those whose time is up. `explain` says what is wrong with the stream."""
        now = time.monotonic()
        with self._lock:
            for request in self._open:
                is_over = now - request.since.monotonic > request.timeout
                if is_over and not (request.is_claimed or request.outcome):
                    reason = _STAMPED_EARLY if request.was_passed_over else explain()
                    failure = f"No new frame was answered within {request.timeout:g} s. {reason}"
                    request.outcome = Outcome(failure=failure)
        self._finish()

    def _finish(self) -> None:
        with self._lock:
            finished = [request for request in self._open if request.outcome]
            self._open = [request for request in self._open if request not in finished]
        for request in finished:
            request.future.set_result(None)
        if finished:
            self._on_change()
