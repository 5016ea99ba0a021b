"""Which plane goes out on which numbered topic."""

from collections.abc import Sequence

from rgbd_segmentation.result import Plane

# Without this, a few scraps that came first could keep a table off the numbered topics for good.
_TAKEOVER_RATIO = 5


class Slots:
    """A plane keeps its slot while it lives, and a free slot goes to the largest without one.

    When none is free, a plane with five times the pixels of the smallest holder takes its slot.
    """

    def __init__(self, count: int = 0) -> None:
        self._ids = [0] * count

    def resize(self, count: int) -> None:
        """Add free slots, or drop the last ones."""
        self._ids = (self._ids + [0] * count)[:count]

    def assign(self, planes: Sequence[Plane]) -> list[Plane | None]:
        """The holder of each slot, given a frame's planes from largest to smallest."""
        waiting = {plane.id: plane for plane in planes}
        holders = [waiting.pop(label, None) for label in self._ids]
        sizes = [holder.pixel_count if holder else 0 for holder in holders]
        for plane in waiting.values():
            if not sizes or plane.pixel_count < _TAKEOVER_RATIO * min(sizes):
                break
            slot = sizes.index(min(sizes))
            holders[slot], sizes[slot] = plane, plane.pixel_count
        self._ids = [holder.id if holder else 0 for holder in holders]
        return holders
