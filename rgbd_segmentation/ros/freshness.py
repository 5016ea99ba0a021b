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
        is_stamped_before = stamp != 0 and 0 < self.stamp - stamp < _OTHER_CLOCK
        return pair.arrival >= self.monotonic and not is_stamped_before
