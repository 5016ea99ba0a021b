"""Where messages wait for the worker: only ever the newest frame."""

import math
import threading
import time
from collections import deque
from typing import NamedTuple

from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.pairing import Pair, Pairer, stamp_seconds

_INFOS_KEPT = 16
_INFO_PATIENCE = 0.02  # seconds; image_transport sends an image just before its CameraInfo
_RATE_SLACK = 0.25  # of a period, by which a frame may be early for max_rate


class Delivery(NamedTuple):
    """A pair, with the CameraInfo that goes with each image."""

    pair: Pair
    depth_info: Message
    color_info: Message | None


class Inbox:
    """The executor adds, the worker takes. A frame not yet taken gives way to a newer one."""

    def __init__(self) -> None:
        self.received = 0
        self.dropped = 0
        self._changed = threading.Condition()
        self._pairer = Pairer()
        self._depth_infos: deque[Message] = deque(maxlen=_INFOS_KEPT)
        self._color_infos: deque[Message] = deque(maxlen=_INFOS_KEPT)
        self._newest: Pair | None = None
        self._previous_stamp = self._newest_stamp = math.nan
        self._period = 0.0
        self._due = -math.inf
        self._closed = False

    def configure(self, *, needs_color: bool, max_rate: float) -> None:
        """Take effect from the next frame."""
        with self._changed:
            self._pairer.needs_color = needs_color
            self._period, self._due = 1 / max_rate if max_rate else 0.0, -math.inf

    def add_depth(self, message: Message) -> None:
        with self._changed:
            self.received += 1
            self._pairer.add_depth(message, time.monotonic())
            self._collect()
            self._changed.notify()

    def add_color(self, message: Message) -> None:
        with self._changed:
            self._pairer.add_color(message, time.monotonic())
            self._collect()
            self._notify_if_ready()

    def add_depth_info(self, message: Message) -> None:
        with self._changed:
            self._depth_infos.append(message)
            self._notify_if_ready()

    def add_color_info(self, message: Message) -> None:
        with self._changed:
            self._color_infos.append(message)

    def close(self) -> None:
        """Make `take` return None."""
        with self._changed:
            self._closed = True
            self._changed.notify()

    def take(self) -> Delivery | None:
        """Wait for the newest frame."""
        with self._changed:
            while not self._closed:
                self._collect()
                ready, now = self._ready_at(), time.monotonic()
                if self._newest and ready <= now:
                    pair, self._newest = self._newest, None
                    depth_info = _info_of(pair.depth, self._depth_infos)
                    return Delivery(pair, depth_info, _info_of(pair.color, self._color_infos))
                self._changed.wait(min(ready - now, self._pairer.deadline - now, 1.0))
        return None

    def _notify_if_ready(self) -> None:
        if self._newest:
            self._changed.notify()

    def _collect(self) -> None:
        for pair in self._pairer.pop(time.monotonic()):
            self._previous_stamp, self._newest_stamp = self._newest_stamp, stamp_seconds(pair.depth)
            useless = self._pairer.needs_color and pair.color is None
            if pair.arrival < self._due - _RATE_SLACK * self._period:
                continue
            if not useless:
                self._due = max(self._due, pair.arrival - _RATE_SLACK * self._period) + self._period
            if self._newest:
                self.dropped += 1
            if not (useless and self._newest and self._newest.color):
                self._newest = pair

    def _ready_at(self) -> float:
        if not (self._newest and self._depth_infos):
            return math.inf
        one_behind = (
            stamp_seconds(self._depth_infos[-1]) == self._previous_stamp != self._newest_stamp
        )
        return self._newest.arrival + (_INFO_PATIENCE if one_behind else 0)


def _info_of(image: Message | None, infos: deque[Message]) -> Message | None:
    """The CameraInfo with the image's stamp, or else the newest."""
    if image is None or not infos:
        return None
    stamp = image.header.stamp
    return next((info for info in reversed(infos) if info.header.stamp == stamp), infos[-1])
