"""The keywords of a Camera, from the files in which people keep their intrinsics."""

import difflib
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.files.access import blaming
from rgbd_segmentation.files.documents import is_json, read_mapping
from rgbd_segmentation.recordings.images import read_array
from rgbd_segmentation.recordings.tables import read_rows
from rgbd_segmentation.streams.calibration import names_fisheye, read_distortion

Keywords = dict[str, Any]

MATRIX_SUFFIXES = (".txt", ".csv", ".npy")
_KEYWORDS = [declared.name for declared in fields(Camera)]
_MATRIX_NAMES = ("camera_matrix", "intrinsic_matrix", "intrinsics", "cam_K", "K", "k")
_PROJECTION_NAMES = ("projection_matrix", "P", "p")
_DISTORTION_NAME = re.compile(r"d|.*(dist|coef).*", re.IGNORECASE)
_BOP_KEYWORDS = {"cx", "cy", "depth_scale", "fx", "fy", "height", "width"}
_BOP_SCALES = 0.1, 10  # millimetres per unit. No sensor's unit is as many metres.
_MILLIMETRE = 0.001


class Stated(NamedTuple):
    """What one file says. Some give each frame, by its number, keywords of its own."""

    keywords: Keywords
    by_frame: dict[int, Keywords] | None = None
    float_depth_scale: float = 1.0


def read_calibration(path: Path, *, rectified: bool = False) -> Stated:
    """Read any of the formats. Errors name the file."""
    if path.suffix.lower() in MATRIX_SUFFIXES:
        rows = read_array(path) if path.suffix.lower() == ".npy" else read_rows(path, _numbers)
        with blaming(path):
            return Stated(_pinhole("the matrix", [number for row in rows for number in row.flat]))
    with blaming(path):
        content = read_mapping(path)
        read = next((read for fits, read in _FORMATS if fits(content)), None)
        if read is None and not is_json(path):
            raise ValueError("is not a ROS calibration: it has no camera_matrix")
        return (read or _from_keywords)(content, rectified)


def _from_keywords(content: Keywords, _: bool) -> Stated:
    """This package's camera.json. BOP's has the same names, but its scale is in millimetres."""
    for name in sorted(content.keys() - _KEYWORDS):
        # Text is a remark, but numbers under a misspelt name would leave the geometry wrong.
        is_near = difflib.get_close_matches(name, _KEYWORDS, cutoff=0.8)
        if not isinstance(_unquoted(content[name]) if is_near else content[name], str):
            raise ValueError(f"has the unknown name {name!r}; use {', '.join(_KEYWORDS)}")
    given = {name: _unquoted(content[name]) for name in _KEYWORDS if content.get(name) is not None}
    if names_fisheye(model := str(content.get("distortion_model", ""))):
        given |= _lens(given.get("distortion", ()), model)
    scale, (finest, coarsest) = given.get("depth_scale"), _BOP_SCALES
    if content.keys() == _BOP_KEYWORDS and isinstance(scale, float) and finest <= scale <= coarsest:
        given["depth_scale"] *= _MILLIMETRE
    return Stated(given)


def _from_matrix(content: Keywords, rectified: bool) -> Stated:
    """ROS's calibration YAML, the fields of a CameraInfo, Open3D's JSON, or a frame of BOP's."""
    name = _first(content, _MATRIX_NAMES)
    given = _pinhole(name, content[name])
    if (rectified or not given["fx"]) and (projection := _first(content, _PROJECTION_NAMES)):
        ideal = _pinhole(projection, content[projection])
        given, rectified = ideal if ideal["fx"] else given, True
    if not given["fx"]:
        raise ValueError(f"is uncalibrated ({name} is zero); calibrate the camera")
    for side in ("width", "height"):
        if size := _first(content, (side, f"image_{side}")):
            given[side] = _unquoted(content[size])
    lists = (key for key, value in content.items() if isinstance(value, list | dict))
    if not rectified and (lens := next(filter(_DISTORTION_NAME.fullmatch, lists), None)):
        given |= _lens(_values(lens, content[lens]), str(content.get("distortion_model", "")))
    if "depth_scale" in content:
        (scale,) = _values("depth_scale", content["depth_scale"])
        if name == "cam_K":
            return Stated(given | {"depth_scale": scale * _MILLIMETRE}, None, scale * _MILLIMETRE)
        given["depth_scale"] = 1 / scale if scale > 1 else scale  # Open3D's is units per metre.
    return Stated(given)


def _from_scene(content: Keywords, rectified: bool) -> Stated:
    """BOP's scene_camera.json."""
    frames = {int(frame): _from_matrix(entry, rectified) for frame, entry in content.items()}
    by_frame = {frame: stated.keywords for frame, stated in frames.items()}
    return frames[min(frames)]._replace(by_frame=by_frame)


def _is_scene(content: Keywords) -> bool:
    return bool(content) and all(
        frame.isdecimal() and isinstance(entry, dict) and _first(entry, _MATRIX_NAMES)
        for frame, entry in content.items()
    )


_FORMATS: list[tuple[Callable[[Keywords], object], Callable[[Keywords, bool], Stated]]] = [
    (lambda content: "fx" in content, _from_keywords),
    (lambda content: _first(content, _MATRIX_NAMES), _from_matrix),
    (_is_scene, _from_scene),
]


def _pinhole(name: str, given: Any) -> Keywords:
    """From a 3x3 matrix by rows or by columns, or from the top left of a 3x4 or 4x4 one."""
    values = _values(name, given)
    if len(values) not in (9, 12, 16):
        raise ValueError(f"{name} has {len(values)} values; it must have 9, for a 3x3 matrix")
    matrix = np.reshape(values, (-1, 3 if len(values) == 9 else 4))[:3, :3]
    (fx, _, cx), (below, fy, cy), bottom = (matrix.T if matrix[2, :2].any() else matrix).tolist()
    if matrix.any() and (below or bottom != [0, 0, 1]):
        raise ValueError(f"{name} is {matrix.tolist()}; it must be fx 0 cx, 0 fy cy, 0 0 1")
    return {"fx": fx, "fy": fy, "cx": cx, "cy": cy}


def _lens(coefficients: Any, model: str) -> Keywords:
    distortion, fisheye = read_distortion(_values("distortion", coefficients), model)
    return {"distortion": distortion, "fisheye": fisheye}


def _values(name: str, given: Any) -> list[float]:
    """The numbers of a list, of nested lists, or of ROS's mapping with rows, cols and data."""
    try:
        return np.array(given["data"] if isinstance(given, dict) else given, float).ravel().tolist()
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{name} is malformed; it must hold numbers with a point") from error


def _numbers(line: str) -> np.ndarray:
    """A row as NumPy prints or saves it, or as a spreadsheet does."""
    if ";" in line and "," in line:
        raise ValueError(f"{line[:80]!r} must hold numbers with a decimal point")
    return np.array(_values(repr(line[:80]), re.findall(r"""[^\s,;\[\]"']+""", line)))


def _unquoted(value: Any) -> Any:
    if isinstance(value, list):
        return [_unquoted(each) for each in value]
    with suppress(ValueError):
        return float(value) if type(value) in (str, int) else value
    return value


def _first(content: Keywords, names: tuple[str, ...]) -> str:
    return next((name for name in names if content.get(name) is not None), "")
