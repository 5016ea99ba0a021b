"""What is wrong now, for the log and for /diagnostics."""

import re
import threading
import time
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

_LIFETIME = 2.5  # seconds that a problem stands after it was last reported
_REMINDER = 60.0  # seconds between log lines about a lasting problem
_MAX_PROBLEMS = 16  # garbage input can make every frame's message differ


class Level(IntEnum):
    """As in diagnostic_msgs."""

    OK = 0
    WARN = 1
    ERROR = 2


class Problem(NamedTuple):
    level: Level
    text: str
    reported: float
    logged: float


class Problems:
    """Report a problem for as long as it lasts, from any thread. It is logged when it is new."""

    def __init__(
        self, log: Callable[[Level, str], None], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.log, self._clock = log, clock
        self._lock = threading.Lock()
        self._problems: dict[tuple[str, str], Problem] = {}

    def report(self, source: str, level: Level, text: str) -> None:
        """Texts that differ only in their numbers are the same problem."""
        key, now = (source, re.sub(r"\b\d+", "", text)), self._clock()
        with self._lock:
            self._expire(now)
            earlier = self._problems.get(key)
            if not earlier and sum(s == source for s, _ in self._problems) >= _MAX_PROBLEMS:
                return
            if earlier and (level == Level.OK or now - earlier.logged < _REMINDER):
                self._problems[key] = Problem(level, text, now, earlier.logged)
                return
            self._problems[key] = Problem(level, text, now, now)
        self.log(level, text)

    def current(self) -> list[Problem]:
        """The worst first, and among equals the newest."""
        with self._lock:
            self._expire(self._clock())
            return sorted(self._problems.values(), key=lambda p: (-p.level, -p.reported))

    def _expire(self, now: float) -> None:
        self._problems = {
            key: kept for key, kept in self._problems.items() if now - kept.reported < _LIFETIME
        }
