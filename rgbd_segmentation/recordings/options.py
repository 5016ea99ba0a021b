"""What the user says about a recording, beyond where it is."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rgbd_segmentation.streams.parameters import StreamParameters

PINHOLE = ("fx", "fy", "cx", "cy")


@dataclass(frozen=True)
class InputOptions:
    """`camera_values` win over `camera_file`, which wins over the recording."""

    camera_file: Path | None = None
    camera_values: dict[str, Any] = field(default_factory=dict)  # Camera keywords
    fallback_depth_scale: float | None = None  # from a parameter file; loses to the recording
    needs_color: bool = False
    color_image: Path | None = None  # beside a single depth image
    depth_topic: str | None = None
    color_topic: str | None = None
    gravity_frame: str = ""  # a TF frame of a bag, whose z points up
    stream: StreamParameters = field(default_factory=StreamParameters)

    @property
    def states_intrinsics(self) -> bool:
        """Whether these need nothing from the recording's own calibration."""
        return bool(self.camera_file) or self.camera_values.keys() >= set(PINHOLE)
