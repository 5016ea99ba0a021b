"""Which colour image belongs to which depth image."""

import math
from collections import deque
from itertools import pairwise
from typing import NamedTuple

from rgbd_segmentation.streams import Message

MAX_STAMP_OFFSET = 0.05  # seconds between a pair's stamps
_MAX_ARRIVAL_OFFSET = 0.1  # seconds between a pair's arrivals, where a stamp is zero
_TIME_JUMP = 2.0  # seconds by which stamps may outrun arrivals
_DISORDER = 0.5  # seconds by which a stamp may go back, as when a driver corrects its clock
_PATIENCE = 0.1  # seconds that depth waits for colour that is optional
_PATIENCE_AT_FIRST = 0.02  # under a frame, so that a camera without colour loses none
_PATIENCE_WHEN_NEEDED = 0.4
_PATIENCE_WHEN_ALONE = 4.0  # with no newer depth; Fast DDS may take 3 s to resend a lost image
_MISSES_BEFORE_GIVING_UP = 3
_COLORS_KEPT = 12
_COLORS_FOR_PERIOD = 3


class Pair(NamedTuple):
    """A depth message, and the nearest colour message if one is near enough."""

    depth: Message
    color: Message | None
    arrival: float  # of the depth, on the caller's clock
    epoch: int  # changes whenever time jumps; a segmenter should then be reset


class _Arrival(NamedTuple):
    message: Message
    stamp: float
    time: float
    epoch: int = 0


def stamp_seconds(message: Message) -> float:
    """A message's header stamp."""
    return message.header.stamp.sec + message.header.stamp.nanosec * 1e-9


class Pairer:
    """Pairs by nearest stamp, or by nearest arrival where a stamp is zero.

    Every depth image comes out once, in order, as soon as no nearer colour can follow. Times are
    seconds on any clock that runs forwards.
    """

    def __init__(self, *, needs_color: bool = False) -> None:
        self.needs_color = needs_color
        self.takes_color = True  # If not, no colour will be added, and depth never waits.
        self._colors: deque[_Arrival] = deque(maxlen=_COLORS_KEPT)
        self._waiting: deque[_Arrival] = deque()
        self._last_depth: _Arrival | None = None
        self._epoch = 0
        self._misses = 0

    def add_depth(self, message: Message, now: float) -> None:
        """Take a depth image that arrived at `now`."""
        depth = _Arrival(message, stamp_seconds(message), now)
        if self._last_depth and _jumped(self._last_depth, depth):
            self._epoch += 1
            if self._colors and abs(_offset(self._colors[-1], depth)) > MAX_STAMP_OFFSET:
                self._colors.clear()
        self._last_depth = depth._replace(message=None)
        self._waiting.append(depth._replace(epoch=self._epoch))
        self._misses = 0 if self._colors and _near(self._colors[-1], depth) else self._misses + 1

    def add_color(self, message: Message, now: float) -> None:
        """Take a colour image that arrived at `now`."""
        color = _Arrival(message, stamp_seconds(message), now)
        if self._colors and _jumped(self._colors[-1], color):
            self._colors.clear()
        self._colors.append(color)
        if self._last_depth and _near(color, self._last_depth):
            self._misses = 0

    @property
    def deadline(self) -> float:
        """When `pop` stops waiting for the oldest depth image's colour."""
        if not self._waiting:
            return math.inf
        if self.needs_color:
            alone = len(self._waiting) == 1
            patience = _PATIENCE_WHEN_ALONE if alone else _PATIENCE_WHEN_NEEDED
            return self._waiting[0].time + patience
        if not self.takes_color or self._misses > _MISSES_BEFORE_GIVING_UP:
            return self._waiting[0].time
        return self._waiting[0].time + (_PATIENCE if self._colors else _PATIENCE_AT_FIRST)

    def pop(self, now: float = math.inf) -> list[Pair]:
        """The pairs that are settled at `now`, oldest first. By default, all that are left."""
        pairs = []
        while self._waiting and (now >= self.deadline or self._settled(self._waiting[0])):
            depth = self._waiting.popleft()
            near = [color for color in self._colors if _near(color, depth)]
            color = min(near, key=lambda color: abs(_offset(color, depth)), default=None)
            self._forget_colors_before(depth)
            pairs.append(Pair(depth.message, color and color.message, depth.time, depth.epoch))
        return pairs

    def _forget_colors_before(self, depth: _Arrival) -> None:
        """No later depth image can want them. A few stay, to tell the colour's period."""
        while len(self._colors) > _COLORS_FOR_PERIOD and _offset(self._colors[1], depth) <= 0:
            self._colors.popleft()

    def _settled(self, depth: _Arrival) -> bool:
        """Whether the next colour image would be farther from this depth than the newest is."""
        if not self._colors:
            return False
        gaps = (max(_offset(later, earlier), 0) for earlier, later in pairwise(self._colors))
        reach = min(min(gaps, default=0) / 2, MAX_STAMP_OFFSET)
        return _offset(self._colors[-1], depth) >= -reach


def _offset(first: _Arrival, second: _Arrival) -> float:
    return first.stamp - second.stamp if first.stamp and second.stamp else first.time - second.time


def _near(color: _Arrival, depth: _Arrival) -> bool:
    limit = MAX_STAMP_OFFSET if color.stamp and depth.stamp else _MAX_ARRIVAL_OFFSET
    return abs(_offset(color, depth)) <= limit


def _jumped(before: _Arrival, after: _Arrival) -> bool:
    return not -_DISORDER <= after.stamp - before.stamp <= after.time - before.time + _TIME_JUMP
