"""From flags and the parameter file to checked settings."""

import logging
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

from rgbd_segmentation.files.access import blaming
from rgbd_segmentation.files.parameter_file import read_parameter_file
from rgbd_segmentation.parameters import Checked, Parameters
from rgbd_segmentation.recordings.inputs import open_recording
from rgbd_segmentation.recordings.options import PINHOLE, InputOptions
from rgbd_segmentation.recordings.playback import Segmented, segment
from rgbd_segmentation.recordings.recording import Parts, RecordedFrame, Recording
from rgbd_segmentation.streams.parameters import NodeParameters, StreamParameters, TfParameters
from rgbd_segmentation.streams.units import out_of_range

_CAMERA_FLAGS = (*PINHOLE, "distortion", "fisheye", "depth_scale")
_BUILT_INTO_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _ParameterFile(NodeParameters, StreamParameters, Parameters):
    """All that a parameter file may hold."""


class Settings(NamedTuple):
    """How to read recordings, and how to segment them."""

    parameters: Parameters
    input: InputOptions
    poses: str = "on"  # one of POSE_USES

    def open(self, path: Path) -> Recording:
        """Open a recording of any kind."""
        return open_recording(path, self.input)

    def segment(self, recording: Recording, parts: Parts) -> Iterator[Segmented]:
        """Segment a recording's frames, which hold these parts and what the pipeline needs."""
        frames = self.frames(recording, parts)
        if any(self.parameters.workspace) and self.poses != "off" and "poses" in recording.truths:
            frames = _only_posed(frames, recording.path)
        has_noted = False
        for segmented in segment(frames, self.parameters, self.poses):
            frame, result, _ = segmented
            # Over a table the floor is always unknown, which matters only if it was described.
            is_described = (
                frame.up is not None or frame.camera_height or self.parameters.camera_height
            )
            if is_described and not has_noted and result.floor_problem:
                _log.warning("%s, frame %s: %s", recording.path, frame.name, result.floor_problem)
                has_noted = True
            yield segmented

    def frames(self, recording: Recording, parts: Parts) -> Iterator[RecordedFrame]:
        """These parts and what the pipeline needs, with a note if the depth unit looks wrong."""
        if self.input.needs_color:
            parts = parts._replace(color_stride=1)
        for index, frame in enumerate(recording.frames(parts)):
            if index == 0 and (problem := out_of_range(frame.depth, frame.camera, self.parameters)):
                _log.warning("%s: the first frame's %s", recording.path, problem)
            yield frame


def read_settings(arguments: Namespace) -> Settings:
    """Flags win over the parameter file. What concerns only the node is checked and left out."""
    filed = _read_file(arguments.params) if arguments.params else {}
    flags = {name: value for name, value in vars(arguments).items() if value is not None}
    parameters = Parameters(**_own(Parameters, filed | flags))
    options = InputOptions(
        camera_file=arguments.camera,
        camera_values={name: flags[name] for name in _CAMERA_FLAGS if name in flags},
        fallback_depth_scale=filed.get("depth_scale"),
        with_color=not arguments.no_color,
        needs_color=parameters.pipeline == "gmm" and not arguments.no_color,
        color_image=arguments.color,
        depth_files=arguments.depth_files,
        color_files=arguments.color_files,
        depth_topic=arguments.depth_topic,
        color_topic=arguments.color_topic,
        stream=StreamParameters(**_own(StreamParameters, filed | flags)),
        tf=TfParameters(**_own(TfParameters, filed | flags)),
        parameters=parameters,
    )
    return Settings(parameters, options, arguments.poses)


def _only_posed(frames: Iterator[RecordedFrame], path: Path) -> Iterator[RecordedFrame]:
    """Without a pose, the workspace would be taken to be in the optical frame."""
    given = skipped = 0
    for frame in frames:
        if frame.pose is None:
            skipped += 1
        else:
            given += 1
            yield frame
    if not given:
        raise ValueError(f"{path}: no frame has a pose, which the workspace needs")
    if skipped:
        _log.warning("%s: skipped %d frames without the pose that workspace needs", path, skipped)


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
