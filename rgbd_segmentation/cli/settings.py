"""From flags and the parameter file to checked settings."""

import logging
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rgbd_segmentation.files.access import blaming
from rgbd_segmentation.files.parameter_file import read_parameter_file
from rgbd_segmentation.parameters import Checked, Parameters
from rgbd_segmentation.recordings.inputs import open_recording
from rgbd_segmentation.recordings.options import PINHOLE, InputOptions
from rgbd_segmentation.recordings.recording import Parts, RecordedFrame, Recording
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.streams.parameters import NodeParameters, StreamParameters

_CAMERA_FLAGS = (*PINHOLE, "distortion", "depth_scale")
_BUILT_INTO_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _ParameterFile(NodeParameters, StreamParameters, Parameters):
    """All that a parameter file may hold."""


class Settings(NamedTuple):
    """How to read recordings, and how to segment them."""

    parameters: Parameters
    input: InputOptions

    def open(self, path: Path) -> Recording:
        """Open a recording of any kind."""
        return open_recording(path, self.input)

    def frames(self, recording: Recording, parts: Parts) -> Iterator[RecordedFrame]:
        """These parts and what the pipeline needs, with a note if the depth unit looks wrong."""
        if self.input.needs_color:
            parts = parts._replace(color_stride=1)
        for index, frame in enumerate(recording.frames(parts)):
            if index == 0:
                self._check_range(recording.path, frame)
            yield frame

    def _check_range(self, path: Path, first: RecordedFrame) -> None:
        frame = Frame(first.camera, self.parameters, first.depth, None)
        if frame.metres.any():
            return
        if (measured := frame.depth[np.isfinite(frame.depth) & (frame.depth > 0)]).size:
            _log.warning(
                "%s: the first frame's depth, about %.3g m, is all outside min_depth to max_depth; "
                "check those and depth_scale, which is metres per unit",
                path,
                np.median(measured) * frame.metres_per_unit,
            )


def read_settings(arguments: Namespace) -> Settings:
    """Flags win over the parameter file. What concerns only the node is checked and left out."""
    filed = _read_file(arguments.params) if arguments.params else {}
    flags = {name: value for name, value in vars(arguments).items() if value is not None}
    parameters = Parameters(**_own(Parameters, filed | flags))
    options = InputOptions(
        camera_file=arguments.camera,
        camera_values={name: flags[name] for name in _CAMERA_FLAGS if name in flags},
        fallback_depth_scale=filed.get("depth_scale"),
        needs_color=parameters.pipeline == "gmm",
        color_image=arguments.color,
        depth_topic=arguments.depth_topic,
        color_topic=arguments.color_topic,
        gravity_frame=filed.get("gravity_frame", ""),
        stream=StreamParameters(**_own(StreamParameters, filed | flags)),
    )
    return Settings(parameters, options)


def _read_file(path: Path) -> dict[str, Any]:
    values = {
        name: value
        for name, value in read_parameter_file(path).items()
        if name.partition(".")[0] not in _BUILT_INTO_ROS
    }
    with blaming(path):
        _ParameterFile.check_names(values)
        _ParameterFile(**values)
    return values


def _own(kind: type[Checked], values: dict[str, Any]) -> dict[str, Any]:
    return {field.name: values[field.name] for field in fields(kind) if field.name in values}
