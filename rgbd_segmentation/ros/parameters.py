"""The node's parameters. Importing this needs neither ROS nor Numba."""

from collections.abc import Mapping
from dataclasses import Field, asdict, dataclass, fields
from typing import Any, NamedTuple

from rgbd_segmentation.parameters import Checked, Parameters, parameter
from rgbd_segmentation.streams.parameters import StreamParameters


@dataclass(frozen=True)
class NodeParameters(Checked):
    """What only a live node has to decide."""

    max_rate: float = parameter(
        0.0, "Frames a second to segment at most. 0: every frame.", limits=(0.0, 1000.0)
    )
    plane_slots: int = parameter(8, "How many ~/planes/cloud_N topics there are.", limits=(0, 64))
    cloud_colors: str = parameter(
        "id", "Colour clouds by id, as the overlay is, or from the photo.", choices=("id", "photo")
    )
    gravity_frame: str = parameter(
        "", "A TF frame whose z points up, such as base_link. It replaces up. Empty: none."
    )
    reliability: str = parameter(
        "auto",
        "Of the camera subscriptions. auto matches the publishers.",
        choices=("auto", "reliable", "best_effort"),
    )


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

    def flat(self) -> dict[str, Any]:
        """Every value by name."""
        return {name: value for group in self for name, value in asdict(group).items()}

    def updated(self, changes: Mapping[str, object]) -> "Settings":
        """A copy with those changes that name a parameter. Raises ValueError for a bad value."""
        values = self.flat() | dict(changes)
        return Settings(
            *(group(**{f.name: values[f.name] for f in fields(group)}) for group in _GROUPS)
        )
