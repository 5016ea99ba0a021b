"""Where messages wait for the worker, which only ever gets the newest frame that is complete."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from rgbd_segmentation.ros.inputs.companions import Calibrations, Masks
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.clouds import is_cloud
from rgbd_segmentation.streams.pairing import Pair, Pairer, stamp_seconds

_RATE_SLACK = 0.25  # of a period, by which a frame may be early for max_rate
_FRAMES_KEPT = 64  # a second of the fastest cameras, which is as long as a frame waits for TF
_LONGEST_WAIT = 1.0  # seconds


class Delivery(NamedTuple):
    """A pair, with the messages that go with it. A cloud has no CameraInfo."""

    pair: Pair
    depth_info: Message | None
    color_info: Message | None
    mask: Message | None


class _Waiting(NamedTuple):
    pair: Pair
    stamp: float
    previous_stamp: float


class Inbox:
    """One thread adds, and another takes. All times are on `time.monotonic`.

    A frame may wait for its CameraInfo, its mask or its transform while newer ones arrive, so
    that a stream which is always late costs latency but no frames.
    """

    def __init__(self) -> None:
        self.received = 0
        self.dropped = 0
        self.depth_frame = ""  # of the newest depth image
        self._changed = threading.Condition()
        self._pairer = Pairer()
        self._depth_infos, self._color_infos, self._masks = Calibrations(), Calibrations(), Masks()
        self._waiting: deque[_Waiting] = deque()
        self._is_held_up = False  # whether the newest frame was incomplete when last asked for
        self._last_stamp = math.nan
        self._period = 0.0
        self._due = -math.inf
        self._closed = False

    def limit_rate(self, max_rate: float) -> None:
        """Let through this many frames a second at most, or with 0 all of them."""
        period = 1 / max_rate if max_rate else 0.0
        with self._changed:
            if period != self._period:
                self._period, self._due = period, -math.inf

    def expect(self, *, color: bool, needs_color: bool, masks: bool) -> None:
        """Say which streams depth should wait for."""
        with self._changed:
            self._pairer.takes_color, self._pairer.needs_color = color, needs_color
            self._masks.is_published = masks
            self._notify_if_waiting()

    def add_depth(self, message: Message) -> None:
        """Take a depth image or a cloud."""
        with self._changed:
            self.received += 1
            self.depth_frame = message.header.frame_id
            self._masks.note_depth(stamp_seconds(message))
            self._pairer.add_depth(message, time.monotonic())
            self._collect()
            self._changed.notify()

    def add_color(self, message: Message) -> None:
        with self._changed:
            self._pairer.add_color(message, time.monotonic())
            self._collect()
            self._notify_if_waiting()

    def add_depth_info(self, stamp: float, message: Message) -> None:
        self._add(self._depth_infos, stamp, message)

    def add_color_info(self, stamp: float, message: Message) -> None:
        self._add(self._color_infos, stamp, message)

    def add_mask(self, message: Message) -> None:
        self._add(self._masks, stamp_seconds(message), message)

    def masks_have_stopped(self) -> bool:
        """Whether depth goes on, with only an old mask of a stream."""
        with self._changed:
            return self._masks.have_stopped()

    def look_again(self) -> None:
        """Tell `take` that its `ready_at` may have changed."""
        with self._changed:
            self._notify_if_waiting()

    def close(self) -> None:
        """End `wait` and `take`."""
        with self._changed:
            self._closed = True
            self._changed.notify()

    def wait(self) -> bool:
        """Wait until there is a frame, complete or not. Returns False once closed."""
        with self._changed:
            while not (self._closed or self._waiting):
                self._changed.wait(min(self._pairer.deadline - time.monotonic(), _LONGEST_WAIT))
                self._collect()
            return not self._closed

    def take(self, ready_at: Callable[[Pair], float]) -> Delivery | None:
        """The newest complete frame. If there is none, wait for news and return None.

        `ready_at` gives the time until which a pair waits for what the inbox does not hold.
        """
        with self._changed:
            self._collect()
            now, soonest = time.monotonic(), self._pairer.deadline
            for index in reversed(range(len(self._waiting))):
                waiting = self._waiting[index]
                ready = max(ready_at(waiting.pair), waiting.pair.arrival + self._patience(waiting))
                if index == len(self._waiting) - 1:
                    self._is_held_up = ready > now
                if ready <= now:
                    return self._deliver(index)
                soonest = min(soonest, ready)
            if not self._closed:
                self._changed.wait(min(soonest - now, _LONGEST_WAIT))
        return None

    def discard(self, before: float) -> None:
        """Forget the frames that arrived while nobody wanted them."""
        with self._changed:
            while self._waiting and self._waiting[0].pair.arrival <= before:
                self._waiting.popleft()

    def _add(self, store: Calibrations | Masks, stamp: float, message: Message) -> None:
        with self._changed:
            store.add(stamp, message)
            self._notify_if_waiting()

    def _notify_if_waiting(self) -> None:
        if self._waiting or self._pairer.deadline <= time.monotonic():
            self._changed.notify()

    def _collect(self) -> None:
        for pair in self._pairer.pop(time.monotonic()):
            waiting = _Waiting(pair, stamp_seconds(pair.depth), self._last_stamp)
            self._last_stamp = waiting.stamp
            if pair.arrival < self._due - _RATE_SLACK * self._period:
                continue
            if not self._pairer.needs_color or pair.color is not None:
                self._due = max(self._due, pair.arrival - _RATE_SLACK * self._period) + self._period
            elif self._waiting and self._waiting[-1].pair.color is not None:
                self.dropped += 1
                continue
            self._waiting.append(waiting)
            self._drop_overtaken()

    def _drop_overtaken(self) -> None:
        """An older frame is of use only while newer ones are incomplete."""
        while len(self._waiting) > (_FRAMES_KEPT if self._is_held_up else 2):
            self._waiting.popleft()
            self.dropped += 1

    def _patience(self, waiting: _Waiting) -> float:
        patience = self._masks.patience(waiting.stamp)
        if is_cloud(waiting.pair.depth):
            return patience
        return max(patience, self._depth_infos.patience(waiting.stamp, waiting.previous_stamp))

    def _deliver(self, index: int) -> Delivery:
        self.dropped += index
        for _ in range(index + 1):
            pair, stamp, _ = self._waiting.popleft()
        return Delivery(
            pair,
            None if is_cloud(pair.depth) else self._depth_infos.of(pair.depth),
            self._color_infos.of(pair.color),
            self._masks.of(stamp),
        )
