"""One depth image, with or without a colour image."""

import logging
from collections.abc import Iterator
from pathlib import Path

from rgbd_segmentation.files.access import entry
from rgbd_segmentation.recordings.calibration import CAMERA_FILE, Calibration
from rgbd_segmentation.recordings.images import read_color, read_depth
from rgbd_segmentation.recordings.layout import color_beside
from rgbd_segmentation.recordings.names import words
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.recordings.recording import Parts, RecordedFrame, Recording

_log = logging.getLogger(__name__)


class SingleImage(Recording):
    """The calibration may lie beside the image, or beside the `depth` folder that holds it."""

    def __init__(self, path: Path, options: InputOptions) -> None:
        self.path, folder = path, path.parent
        if "depth" in words(folder.resolve().name) and not entry(folder, CAMERA_FILE).exists():
            folder = folder.resolve().parent
        depth = read_depth(path)
        calibration = Calibration(folder, depth, options)
        self.camera, self._depth = calibration.camera_of(path.stem), calibration.scaled(depth)
        self._color_file = options.color_image if options.with_color else None
        is_forgotten = options.with_color and not options.color_image
        if is_forgotten and (unused := color_beside(path, folder)):
            _log.warning("%s: is not used; give it as --color, or give its folder", unused)

    def __len__(self) -> int:
        return 1

    def frames(self, parts: Parts) -> Iterator[RecordedFrame]:
        """The one frame, with these parts."""
        file = self._color_file if parts.has_color(0) else None
        color = None if file is None else read_color(file, self.camera.shape)
        yield RecordedFrame(self.path.stem, self.camera, self._depth, color)
