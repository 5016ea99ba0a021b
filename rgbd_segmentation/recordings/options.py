"""What the user says about a recording, beyond where it is."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.streams.parameters import StreamParameters, TfParameters

PINHOLE = ("fx", "fy", "cx", "cy")
# Whether the segmenter gets a recording's poses, and whether their world's z is taken for up.
POSE_USES = ("off", "on", "z-up")


@dataclass(frozen=True)
class InputOptions:
    """`camera_values` win over `camera_file`, which wins over the recording."""

    camera_file: Path | None = None
    camera_values: dict[str, Any] = field(default_factory=dict)  # Camera keywords
    fallback_depth_scale: float | None = None  # from a parameter file; loses to the recording
    with_color: bool = True
    needs_color: bool = False  # Colour that is there but unusable is then an error, not a note.
    color_image: Path | None = None  # beside a single depth image
    depth_files: str | None = None  # a glob pattern inside a folder
    color_files: str | None = None
    depth_topic: str | None = None
    color_topic: str | None = None
    stream: StreamParameters = field(default_factory=StreamParameters)
    tf: TfParameters = field(default_factory=TfParameters)
    parameters: Parameters = field(default_factory=Parameters)  # whose up and height win over TF's

    @property
    def states_intrinsics(self) -> bool:
        """Whether these need nothing from the recording's own calibration."""
        return bool(self.camera_file) or self.camera_values.keys() >= set(PINHOLE)
