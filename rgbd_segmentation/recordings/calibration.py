"""A camera from `camera.json`, a ROS calibration YAML, or flags. Nothing is assumed unsaid."""

import json
import logging
from contextlib import nullcontext
from dataclasses import asdict, fields
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.files.access import blaming, entry, write_whole
from rgbd_segmentation.files.documents import is_json, read_mapping
from rgbd_segmentation.recordings.options import PINHOLE, InputOptions
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.calibration import camera_from_info

CAMERA_FILE = "camera.json"
GIVE_INTRINSICS = "give --camera FILE, or --fx F --fy F --cx C --cy C in pixels"
_log = logging.getLogger(__name__)


def find_camera(
    folder: Path | None,
    shape: tuple[int, ...],
    options: InputOptions,
    recorded: dict[str, Any] | None = None,
) -> Camera:
    """The camera of depth images of this shape, from the options and the folder's `camera.json`.

    `recorded` holds the keywords that the recording itself implies.
    """
    values: dict[str, Any] = {"height": shape[0], "width": shape[1]}
    if options.fallback_depth_scale:
        values["depth_scale"] = options.fallback_depth_scale
    values |= recorded or {}
    own = entry(folder, CAMERA_FILE) if folder else None
    files = [own] if own and own.exists() else []
    files += [options.camera_file] if options.camera_file else []
    for path in files:
        values |= {"distortion": ()} | _read_keywords(path, options)
    values |= options.camera_values
    source = files[-1] if files else own or CAMERA_FILE
    with blaming(source):
        if missing := [name for name in PINHOLE if name not in values]:
            problem = f"has no {', '.join(missing)}" if files else "is missing"
            raise ValueError(f"{problem}; {GIVE_INTRINSICS}")
        if "depth_scale" not in values and not any(map(is_json, files)):
            problem = "does not give the depth unit" if files else "is missing"
            raise ValueError(f"{problem}; give --depth-scale, which is 0.001 for millimetres")
    with blaming(source) if files and not options.camera_values else nullcontext():
        camera = Camera(**values)
    if "depth_scale" not in values:
        _log.warning("%s: has no depth_scale, so depth is read as millimetres", source)
    return camera


def write_camera(folder: Path, camera: Camera) -> None:
    """Write a folder's `camera.json`."""
    write_whole(folder / CAMERA_FILE, f"{json.dumps(asdict(camera), indent=2)}\n".encode())


def camera_info(width: int, height: int, k: Any, d: Any, p: Any = None, model: str = "") -> Message:
    """The fields of a CameraInfo message for a whole sensor."""
    return SimpleNamespace(
        width=width,
        height=height,
        k=k,
        d=d,
        p=[0] * 12 if p is None else p,
        distortion_model=model,
        binning_x=0,
        binning_y=0,
        roi=SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
    )


def _read_keywords(path: Path, options: InputOptions) -> dict[str, Any]:
    with blaming(path):
        content = read_mapping(path)
        if not is_json(path):
            return _ros_keywords(content, rectified=options.stream.lens == "rectified")
        known = [declared.name for declared in fields(Camera)]
        # Text is a remark, but numbers under a misspelt name would leave the geometry wrong.
        numeric = {name for name, value in content.items() if not isinstance(value, str)}
        if unknown := sorted(numeric.difference(known)):
            raise ValueError(f"has the unknown name {unknown[0]!r}; use {', '.join(known)}")
        return {name: content[name] for name in known if content.get(name) is not None}


def _ros_keywords(content: dict[str, Any], *, rectified: bool) -> dict[str, Any]:
    """Read what ROS's camera_calibration writes."""
    try:
        width, height = int(content["image_width"]), int(content["image_height"])
        k = content["camera_matrix"]["data"]
        d = content.get("distortion_coefficients", {"data": []})["data"]
        p = content.get("projection_matrix", {"data": None})["data"]
        if len(k) != 9:
            raise ValueError(f"camera_matrix has {len(k)} values; it must have 9")
        info = camera_info(width, height, k, d, p, content.get("distortion_model", ""))
        keywords = asdict(camera_from_info(info, (height, width), rectified=rectified))
    except KeyError as error:
        raise ValueError(f"is not a ROS calibration: it has no {error.args[0]}") from error
    except TypeError as error:
        raise ValueError("is not a ROS calibration: a size or a matrix is malformed") from error
    del keywords["depth_scale"]
    return keywords
