"""Tell the kinds of recording apart."""

from pathlib import Path

from rgbd_segmentation.files.access import entry
from rgbd_segmentation.recordings.bags.bag import Bag
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.recordings.recording import Recording
from rgbd_segmentation.recordings.single import SingleImage
from rgbd_segmentation.recordings.tum import DEPTH_LIST, TumSequence

_BAG_SUFFIXES = (".bag", ".db3", ".mcap")
_BAG_METADATA = "metadata.yaml"


def open_recording(path: Path | str, options: InputOptions | None = None) -> Recording:
    """Open a frame folder, a TUM sequence, a depth image or a bag."""
    path, options = Path(path), options or InputOptions()
    if not path.exists():
        raise ValueError(f"{path}: no such file or folder")
    if path.suffix.lower() in (".png", ".jpg", ".jpeg") and path.is_file():
        return SingleImage(path, options)
    if options.color_image:
        raise ValueError(f"{path}: is not a depth image, so --color does not apply")
    if entry(path, DEPTH_LIST).is_file():
        return TumSequence(path, options)
    if entry(path, "depth").is_dir():
        return FrameFolder(path, options)
    return Bag(_find_bag(path), options)


def _find_bag(path: Path) -> Path:
    if path.name == _BAG_METADATA:
        return path.parent
    if (path / _BAG_METADATA).is_file():
        return path
    files = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    bags = [file for file in files if file.suffix.lower() in _BAG_SUFFIXES]
    if len(bags) > 1:
        raise ValueError(
            f"{path}: holds several bags; name one of {', '.join(b.name for b in bags)}"
        )
    if not bags:
        raise ValueError(
            f"{path}: is not a recording; give an unpacked folder with depth/ or depth.txt in it, "
            "a 16-bit PNG, or a bag"
        )
    return bags[0]
