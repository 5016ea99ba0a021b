"""Tell the kinds of recording apart."""

from pathlib import Path

from rgbd_segmentation.files.access import entry
from rgbd_segmentation.recordings.bags.bag import Bag
from rgbd_segmentation.recordings.bags.storage import is_bag
from rgbd_segmentation.recordings.clouds import CloudFiles
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.recordings.layout import IMAGE_SUFFIXES, has_depth
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.recordings.recording import Recording
from rgbd_segmentation.recordings.single import SingleImage
from rgbd_segmentation.recordings.tum import DEPTH_LIST, TumSequence


def open_recording(path: Path | str, options: InputOptions | None = None) -> Recording:
    """Open a folder of frames, a TUM sequence, a depth image, `.pcd` files or a bag."""
    path, options = Path(path), options or InputOptions()
    if not path.exists():
        raise ValueError(f"{path}: no such file or folder")
    if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file():
        return SingleImage(path, options)
    if options.color_image:
        raise ValueError(f"{path}: is not a depth image, so --color does not apply")
    if entry(path, DEPTH_LIST).is_file() and not options.depth_files:
        return TumSequence(path, options)
    if entry(path, "depth").is_dir() or (options.depth_files and path.is_dir()):
        return FrameFolder(path, options)
    if is_bag(path):
        return Bag(path, options)
    if has_depth(path):
        return FrameFolder(path, options)
    files = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    if clouds := [file for file in files if file.suffix.lower() == ".pcd"]:
        return CloudFiles(path, clouds, options)
    raise ValueError(
        f"{path}: is not a recording; give a bag, a .pcd file, a PNG, TIFF, PGM or .npy depth "
        "image, or an unpacked folder in which such images, or their subfolder, have depth in "
        "their names. --depth-files PATTERN names any others"
    )
