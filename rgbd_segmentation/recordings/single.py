"""One depth image, with or without a colour image."""

from collections.abc import Iterator
from pathlib import Path

from rgbd_segmentation.files.access import blaming, entry
from rgbd_segmentation.recordings.calibration import CAMERA_FILE, find_camera
from rgbd_segmentation.recordings.images import check_shape, read_color, read_depth
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.recordings.recording import Parts, RecordedFrame, Recording


class SingleImage(Recording):
    """`camera.json` may lie beside the image, or beside the `depth` folder that holds it."""

    def __init__(self, path: Path, options: InputOptions) -> None:
        if options.needs_color and not options.color_image:
            raise ValueError(f"{path}: gmm needs a colour image too; give --color FILE")
        self.path, folder = path, path.parent
        if folder.resolve().name == "depth" and not entry(folder, CAMERA_FILE).exists():
            folder = folder.resolve().parent
        self._depth, self._color_file = read_depth(path), options.color_image
        self.camera = find_camera(folder, self._depth.shape, options)
        with blaming(path):
            check_shape(self._depth, self.camera.shape)

    def __len__(self) -> int:
        return 1

    def frames(self, parts: Parts) -> Iterator[RecordedFrame]:
        """The one frame, with these parts."""
        file = self._color_file if parts.has_color(0) else None
        color = None if file is None else read_color(file, self.camera.shape)
        yield RecordedFrame(self.path.stem, self.camera, self._depth, color)
