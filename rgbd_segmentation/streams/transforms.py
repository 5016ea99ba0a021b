"""A small TF tree, fed with tf2_msgs TFMessage."""

import bisect
import math
import threading
from collections import deque

import numpy as np

from rgbd_segmentation.rotations import pose_matrix
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.pairing import stamp_seconds

_SAMPLES_KEPT = 2000  # of each moving frame: two seconds of the fastest joint states
_LONGEST_GAP = 2.0  # seconds between two samples, beyond which nothing is known of the motion
_REWIND = 2.0  # seconds by which a sample must be out of order to mean that time began again


class _Link:
    """A frame's pose in its parent, over time."""

    def __init__(self, child: str, parent: str, *, static: bool) -> None:
        self.child, self.parent, self.static = child, parent, static
        self.stamps: deque[float] = deque()
        self._transforms: deque[Message] = deque()
        self._fixed: np.ndarray | None = None

    def add(self, stamp: float, transform: Message) -> None:
        is_newest = not self.stamps or stamp >= self.stamps[-1]
        index = len(self.stamps) if is_newest else bisect.bisect(self.stamps, stamp)
        self.stamps.insert(index, stamp)
        self._transforms.insert(index, transform)
        if len(self.stamps) > _SAMPLES_KEPT:
            self.stamps.popleft()
            self._transforms.popleft()

    def at(self, time: float, tolerance: float) -> np.ndarray:
        if self.static:
            if self._fixed is None:
                self._fixed = pose_matrix(*self._sample(-1))
            return self._fixed
        stamps, time = self.stamps, time or self.stamps[-1]
        after = min(bisect.bisect(stamps, time), len(stamps) - 1)
        before = max(after - 1, 0)
        gap = stamps[after] - stamps[before]
        if stamps[before] < time < stamps[after] and gap <= _LONGEST_GAP:
            return self._between(before, after, (time - stamps[before]) / gap)
        age, nearest = min((abs(stamps[index] - time), index) for index in (before, after))
        if age > tolerance:
            raise ValueError(f"TF for {self.child!r} is {age:.1f} s away from the image's stamp")
        return pose_matrix(*self._sample(nearest))

    def _between(self, before: int, after: int, share: float) -> np.ndarray:
        (start, first), (end, last) = self._sample(before), self._sample(after)
        cosine = first @ last
        # A quaternion and its negative are one rotation. The nearer gives the short way round.
        angle, last = math.acos(min(abs(cosine), 1.0)), math.copysign(1, cosine) * last
        weights = np.sin([(1 - share) * angle, share * angle]) if angle else (1 - share, share)
        return pose_matrix(start + share * (end - start), weights[0] * first + weights[1] * last)

    def _sample(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        t, q = self._transforms[index].translation, self._transforms[index].rotation
        return np.array([t.x, t.y, t.z]), np.array([q.x, q.y, q.z, q.w])


class TransformTree:
    """Interpolates between samples, as tf2 does. One thread may add while another looks up."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}  # by child frame
        self._lock = threading.Lock()

    def add(self, message: Message, *, static: bool) -> None:
        """Take a tf2_msgs TFMessage."""
        with self._lock:
            for stamped in message.transforms:
                parent = stamped.header.frame_id.lstrip("/")
                child, stamp = stamped.child_frame_id.lstrip("/"), stamp_seconds(stamped)
                link = self._links.get(child)
                goes_on = link and not (static or link.static) and link.parent == parent
                if not (link and goes_on and stamp > link.stamps[-1] - _REWIND):
                    link = self._links[child] = _Link(child, parent, static=static)
                link.add(stamp, stamped.transform)

    def lookup(self, target: str, source: str, time: float, tolerance: float = 0.5) -> np.ndarray:
        """The 4x4 matrix that takes points from source to target. Time 0 means the newest.

        Where no two samples enclose the time, the nearest serves, if within `tolerance` seconds.
        Raises ValueError if there is no answer.
        """
        with self._lock:
            if not (paths := self._paths(target, source)):
                raise ValueError(f"TF does not connect {source!r} to {target!r}")
            from_target, from_source = (_chain(links, time, tolerance) for links in paths)
        return np.linalg.solve(from_target, from_source)

    def known_until(self, target: str, source: str) -> float:
        """The last time that every link has a sample for.

        It is infinite for a static chain, and minus infinity for frames that are not connected.
        """
        with self._lock:
            if not (paths := self._paths(target, source)):
                return -math.inf
            moving = (link for links in paths for link in links if not link.static)
            return min((link.stamps[-1] for link in moving), default=math.inf)

    def _paths(self, target: str, source: str) -> list[list[_Link]]:
        """The links from each frame up to their nearest common ancestor. Empty if there is none."""
        lineages = self._lineage(target), self._lineage(source)
        common = next((frame for frame in lineages[1] if frame in lineages[0]), None)
        if not common:  # Two frames without names need not be the same one.
            return []
        return [[self._links[frame] for frame in line[: line.index(common)]] for line in lineages]

    def _lineage(self, frame: str) -> list[str]:
        frames = [frame.lstrip("/")]
        while frames[-1] in self._links and frames[-1] not in frames[:-1]:
            frames.append(self._links[frames[-1]].parent)
        return frames


def _chain(links: list[_Link], time: float, tolerance: float) -> np.ndarray:
    matrix = np.eye(4)
    for link in links:
        matrix = link.at(time, tolerance) @ matrix
    return matrix
