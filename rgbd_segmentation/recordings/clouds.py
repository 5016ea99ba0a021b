"""Organised point clouds in `.pcd` files, one for each frame."""

import logging
from collections.abc import Iterator
from pathlib import Path

from rgbd_segmentation.files.access import blaming
from rgbd_segmentation.files.pcd import decode_pcd
from rgbd_segmentation.recordings.names import Numbering
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.recordings.recording import Parts, RecordedFrame, Recording
from rgbd_segmentation.streams.clouds import CloudImages, CloudReader, check_organised
from rgbd_segmentation.streams.units import floats_in_metres

_log = logging.getLogger(__name__)


class CloudFiles(Recording):
    """The clouds in the natural order of their names, with the camera that their points show."""

    def __init__(self, path: Path, files: list[Path], options: InputOptions) -> None:
        numbering = Numbering(file.stem for file in files)
        self.path, self._options = path, options
        self._files = sorted(files, key=lambda file: numbering.key(file.stem))
        first = _read(self._files[0], CloudReader(), with_color=False)
        self.camera = first.camera
        note_cloud(path, first.optical_pose is not None, options)

    def __len__(self) -> int:
        return len(self._files)

    def frames(self, parts: Parts) -> Iterator[RecordedFrame]:
        """The frames, with these parts."""
        reader = CloudReader()
        for index, file in enumerate(self._files):
            cloud = _read(file, reader, self._options.with_color and parts.has_color(index))
            depth = floats_in_metres(cloud.depth, self._options.stream.float_depth_scale)
            yield RecordedFrame(file.stem, cloud.camera, depth, cloud.color)


def note_cloud(source: Path, is_turned: bool, options: InputOptions) -> None:
    """Say what a user may not expect of a recording of clouds."""
    if options.camera_file or options.camera_values.keys() - {"depth_scale"}:
        _log.warning("%s: the given intrinsics are not used; a cloud's points give them", source)
    if is_turned:
        note = "%s: the cloud's axes are not optical; results have x right, y down and z forward"
        _log.warning(note, source)


def _read(file: Path, reader: CloudReader, with_color: bool) -> CloudImages:
    with blaming(file):
        points = decode_pcd(file.read_bytes())
        check_organised(*points.shape[::-1])
        return reader.read(points, with_color=with_color)
