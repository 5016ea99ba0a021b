"""A PLY or PCD file per plane and object, written by Open3D."""

import errno
import os
import re
import shutil
from pathlib import Path

from rgbd_segmentation.drawing.open3d import point_cloud
from rgbd_segmentation.files.access import replacing
from rgbd_segmentation.recordings.results.links import plain_link
from rgbd_segmentation.result import Region, Result
from rgbd_segmentation.runtime.extras import require

_BYTES_PER_POINT = 32  # at most
_HEADER_BYTES = 8192  # with room for the file system's rounding
# Open3D's header of either format, up to the count of points.
_HEADER = re.compile(
    rb"(?:ply\n.*\ncomment Created by Open3D\nelement vertex|# \.PCD(?:.*\n)+?POINTS) (\d+)"
)


def write_cloud(path: Path, result: Result, region: Region) -> None:
    """Write a region's points, coloured like the picture if there is one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    open3d = require("open3d")
    silence = open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error)
    with replacing(path) as partial, plain_link(partial) as link, silence:
        # Open3D does not notice when the last of a file fails to fit.
        needed = _HEADER_BYTES + _BYTES_PER_POINT * region.pixel_count
        if shutil.disk_usage(path.parent).free < needed:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        cloud = point_cloud(result.cloud([region], photo=True))
        if not open3d.io.write_point_cloud(link, cloud):
            raise OSError(errno.EIO, "Open3D could not write this file")


def point_count(path: Path) -> int | None:
    """The points in a cloud that Open3D may have written, or None for any other file."""
    with path.open("rb") as file:
        header = _HEADER.match(file.read(_HEADER_BYTES))
    return int(header[1]) if header else None
