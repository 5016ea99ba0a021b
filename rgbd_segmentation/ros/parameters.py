"""The node's parameters. Importing this needs neither ROS nor Numba."""

from collections.abc import Mapping
from dataclasses import Field, asdict, fields
from typing import Any, NamedTuple

from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.streams.parameters import NodeParameters, StreamParameters

_GROUPS: tuple[Any, ...] = (Parameters, StreamParameters, NodeParameters)
DECLARED: dict[str, Field] = {field.name: field for group in _GROUPS for field in fields(group)}


class Settings(NamedTuple):
    """All of the node's parameters, which ROS sees as one flat list."""

    segmenter: Parameters = Parameters()
    stream: StreamParameters = StreamParameters()
    node: NodeParameters = NodeParameters()

    @property
    def needs_color(self) -> bool:
        """Whether the pipeline segments with colour, and does not merely draw with it."""
        return self.segmenter.pipeline == "gmm"

    @property
    def fails_without_color(self) -> bool:
        """The published method has no way to find objects from depth alone."""
        return self.needs_color and self.segmenter.profile == "paper"

    def flat(self) -> dict[str, Any]:
        """Every value by name."""
        return {name: value for group in self for name, value in asdict(group).items()}

    def updated(self, changes: Mapping[str, object]) -> "Settings":
        """A copy with those changes that name a parameter. Raises ValueError for a bad value."""
        values = self.flat() | dict(changes)
        return Settings(
            *(group(**{f.name: values[f.name] for f in fields(group)}) for group in _GROUPS)
        )
