"""What has been wrong with the colour images, and for how long."""

import math

from rgbd_segmentation.ros.inputs.topic import SILENCE


class ColorWatch:
    """At first a CameraInfo or TF may be on its way, so only a problem that lasts is reported."""

    def __init__(self) -> None:
        self.problem = ""  # of the last frame
        self._since = math.inf
        self._was_usable = False

    def observe(self, problem: str, arrival: float) -> None:
        """Take in a frame that called for colour. An empty problem means that it had some."""
        self.problem, self._since = problem, min(self._since, arrival) if problem else math.inf
        self._was_usable |= not problem

    def forget(self) -> None:
        """Take in a frame that called for no colour, or whose camera has none."""
        self.problem, self._since, self._was_usable = "", math.inf, False

    def is_lasting(self, now: float) -> bool:
        """Whether colour has been unusable for too long to wait for it."""
        return now - self._since > SILENCE

    def is_interrupted(self, now: float) -> bool:
        """Whether colour that worked has just failed, so that the next frame may well have it."""
        return bool(self.problem) and self._was_usable and not self.is_lasting(now)
