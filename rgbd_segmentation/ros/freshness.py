"""Whether a frame was taken after something happened."""

import time
from typing import Any, NamedTuple

from rgbd_segmentation.streams.pairing import Pair, stamp_seconds

# No driver delivers this late, so an older stamp is on a clock of its own and says nothing.
_OTHER_CLOCK = 10.0  # seconds


class Moment(NamedTuple):
    """One instant, by the clock of arrivals and by the clock of stamps."""

    monotonic: float
    stamp: float

    @classmethod
    def now(cls, clock: Any) -> "Moment":
        """The present, given a node's clock."""
        return cls(time.monotonic(), clock.now().nanoseconds * 1e-9)

    def precedes(self, pair: Pair) -> bool:
        """Arriving later is not enough, since a frame may have been on its way."""
        stamp = stamp_seconds(pair.depth)
        early, late = self.stamp - stamp, pair.arrival - self.monotonic
        was_on_its_way = stamp != 0 and early > 0 and early + late < _OTHER_CLOCK
        return late >= 0 and not was_on_its_way
