"""A PLY or PCD file per plane and object, written by Open3D."""

import errno
import os
import shutil
from pathlib import Path

from rgbd_segmentation.drawing.open3d import point_cloud
from rgbd_segmentation.files.access import replacing
from rgbd_segmentation.result import Object, Plane, Result
from rgbd_segmentation.runtime.extras import require

_BYTES_PER_POINT = 32  # at most
_HEADER_BYTES = 8192  # with room for the file system's rounding


def write_clouds(folder: Path, result: Result, suffix: str) -> None:
    """Write `plane_ID` and `object_ID` files, coloured like the picture if there is one."""
    folder.mkdir(parents=True, exist_ok=True)
    for plane in result.planes:
        _write_cloud(folder / f"plane_{plane.id}.{suffix}", result, plane)
    for found in result.objects:
        _write_cloud(folder / f"object_{found.id}.{suffix}", result, found)


def _write_cloud(path: Path, result: Result, region: Plane | Object) -> None:
    open3d = require("open3d")
    silence = open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error)
    with replacing(path) as partial, silence:
        # Open3D does not notice when the last of a file fails to fit.
        needed = _HEADER_BYTES + _BYTES_PER_POINT * region.pixel_count
        if shutil.disk_usage(path.parent).free < needed:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        cloud = point_cloud(result.cloud([region], photo=True))
        if not open3d.io.write_point_cloud(str(partial), cloud):
            raise OSError(errno.EIO, "Open3D could not write this file")
