"""One depth image, with or without a colour image."""

from collections.abc import Iterator
from pathlib import Path

from rgbd_segmentation.recordings.calibration import CAMERA_FILE, find_camera
from rgbd_segmentation.recordings.files import entry
from rgbd_segmentation.recordings.images import read_color, read_depth
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.recordings.recording import RecordedFrame


class SingleImage:
    """`camera.json` may lie beside the image, or beside the `depth` folder that holds it."""

    def __init__(self, path: Path, options: InputOptions) -> None:
        if options.needs_color and not options.color_image:
            raise ValueError(f"{path}: gmm needs a colour image too; give --color FILE")
        folder = path.parent
        if folder.resolve().name == "depth" and not entry(folder, CAMERA_FILE).exists():
            folder = folder.resolve().parent
        self.camera = find_camera(folder, read_depth(path).shape, options)
        self.truths: set[str] = set()
        color = options.color_image
        self._frame = RecordedFrame(
            name=path.stem,
            camera=self.camera,
            depth=read_depth(path, self.camera.shape),
            color=None if color is None else read_color(color, self.camera.shape),
        )

    def __len__(self) -> int:
        return 1

    def __iter__(self) -> Iterator[RecordedFrame]:
        yield self._frame
