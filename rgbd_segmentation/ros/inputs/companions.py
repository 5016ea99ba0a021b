"""The messages that go with a depth image: its CameraInfo, and the mask of pixels to ignore."""

import math
from collections import deque

from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.pairing import stamp_seconds

_KEPT = 32  # a second of each, which is as long as a frame waits for TF
_INFO_PATIENCE = 0.02  # seconds; image_transport sends an image just before its CameraInfo
_MASK_PATIENCE = 0.5  # seconds that a filter may take to draw the robot
_FRAMES_WITHOUT_MASK = 15  # after which a filter is taken to have stopped
_STALE = 2.0  # seconds


class Calibrations:
    """One topic's recent CameraInfo."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, Message]] = deque(maxlen=_KEPT)

    def add(self, stamp: float, info: Message) -> None:
        self._recent.append((stamp, info))

    def of(self, image: Message | None) -> Message | None:
        """The CameraInfo with the image's stamp, or else the newest."""
        if image is None or not self._recent:
            return None
        wanted, (_, newest) = stamp_seconds(image), self._recent[-1]
        return next((info for stamp, info in reversed(self._recent) if stamp == wanted), newest)

    def patience(self, stamp: float, previous_stamp: float) -> float:
        """The seconds that an image should wait for its own CameraInfo."""
        if not self._recent:
            return math.inf
        newest_stamp, _ = self._recent[-1]
        return _INFO_PATIENCE if newest_stamp == previous_stamp != stamp else 0.0


class Masks:
    """The recent masks. The last one holds until another comes, so a fixed one is sent once."""

    def __init__(self) -> None:
        self.is_published = False
        self._recent: deque[tuple[float, Message]] = deque(maxlen=_KEPT)
        self._depth_stamps: deque[float] = deque(maxlen=_FRAMES_WITHOUT_MASK)
        self._frames_unanswered = 0

    def add(self, stamp: float, mask: Message) -> None:
        if self._recent and stamp < self._recent[-1][0]:  # A bag began again.
            self._recent.clear()
        self._recent.append((stamp, mask))

    def note_depth(self, stamp: float) -> None:
        """Learn the stamps that a filter would copy to its masks."""
        self._depth_stamps.append(stamp)
        self._frames_unanswered = self._frames_unanswered + 1 if self.is_published else 0

    def of(self, stamp: float) -> Message | None:
        """The mask nearest in time."""
        if not self._recent:
            return None
        return min(reversed(self._recent), key=lambda kept: abs(kept[0] - stamp))[1]

    def patience(self, stamp: float) -> float:
        """The seconds that a depth image should wait, which it does for masks made from depth."""
        if not self._recent:
            is_coming = 0 < self._frames_unanswered < _FRAMES_WITHOUT_MASK
        else:
            newest_stamp, _ = self._recent[-1]
            is_coming = 0 < newest_stamp < stamp and newest_stamp in self._depth_stamps
        return _MASK_PATIENCE if is_coming else 0.0

    def have_stopped(self) -> bool:
        """Whether a stream of masks has fallen far behind the depth images."""
        if len(self._recent) < 2 or not self._depth_stamps:
            return False
        (earlier_stamp, _), (newest_stamp, _) = self._recent[-2], self._recent[-1]
        return earlier_stamp < newest_stamp < self._depth_stamps[-1] - _STALE
