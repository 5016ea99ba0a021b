"""A small TF tree, fed with geometry_msgs TransformStamped."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.rotations import pose_matrix
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.pairing import stamp_seconds

_HISTORY = 400  # transforms kept per frame
_MAX_AGE = 0.5  # seconds between a moving frame's transform and the time asked for


class _Link(NamedTuple):
    """A frame's pose in its parent."""

    parent: str
    stamp: float | None  # None if it is static
    transform: Message


class TransformTree:
    """Answers with the transforms nearest in time. One thread may add while another looks up."""

    def __init__(self) -> None:
        self._links: dict[str, tuple[_Link, ...]] = {}  # by child frame, oldest first

    def add(self, message: Message, *, static: bool) -> None:
        """Take a tf2_msgs TFMessage."""
        for stamped in message.transforms:
            parent, child = stamped.header.frame_id.lstrip("/"), stamped.child_frame_id.lstrip("/")
            link = _Link(parent, None if static else stamp_seconds(stamped), stamped.transform)
            earlier = () if static else self._links.get(child, ())[1 - _HISTORY :]
            self._links[child] = (*earlier, link)

    def lookup(self, target: str, source: str, time: float) -> np.ndarray:
        """The 4x4 matrix that takes points from source to target. Time 0 means the newest."""
        source_path, target_path = self._path_to_root(source), self._path_to_root(target)
        common = next((frame for frame in source_path if frame in target_path), None)
        if not common:  # Two frames without names need not be the same one.
            raise ValueError(f"TF does not connect {source!r} to {target!r}")
        from_source = self._chain(source_path[: source_path.index(common)], time)
        from_target = self._chain(target_path[: target_path.index(common)], time)
        return np.linalg.solve(from_target, from_source)

    def _path_to_root(self, frame: str) -> list[str]:
        path = [frame.lstrip("/")]
        while path[-1] in self._links and path[-1] not in path[:-1]:
            path.append(self._links[path[-1]][-1].parent)
        return path

    def _chain(self, frames: list[str], time: float) -> np.ndarray:
        matrix = np.eye(4)
        for frame in frames:
            transform = self._nearest(frame, time).transform
            t, q = transform.translation, transform.rotation
            matrix = pose_matrix((t.x, t.y, t.z), (q.x, q.y, q.z, q.w)) @ matrix
        return matrix

    def _nearest(self, frame: str, time: float) -> _Link:
        def age(link: _Link) -> float:
            return 0 if link.stamp is None or not time else abs(link.stamp - time)

        link = min(reversed(self._links[frame]), key=age)
        if age(link) > _MAX_AGE:
            raise ValueError(f"TF for {frame!r} is {age(link):.1f} s away from the image's stamp")
        return link
