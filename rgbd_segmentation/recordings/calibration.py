"""A recording's camera, from its calibration file and from flags. Nothing is assumed unsaid."""

import json
import logging
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.files.access import blaming, entry, write_whole
from rgbd_segmentation.files.documents import is_json
from rgbd_segmentation.recordings.calibration_formats import (
    MATRIX_SUFFIXES,
    Keywords,
    Stated,
    read_calibration,
)
from rgbd_segmentation.recordings.names import Numbering, numbers, words
from rgbd_segmentation.recordings.options import PINHOLE, InputOptions
from rgbd_segmentation.streams.calibration import off_centre
from rgbd_segmentation.streams.units import floats_in_metres

CAMERA_FILE = "camera.json"
GIVE_INTRINSICS = "give --camera FILE, or --fx F --fy F --cx C --cy C in pixels"
_YAML_SUFFIXES = (".yaml", ".yml")
_WORDS = frozenset({"calib", "calibration", "cam", "camera", "intrinsic", "intrinsics", "k"})
_OTHER_WORDS = frozenset({"extrinsic", "extrinsics", "pose", "poses", "trajectory"})
_log = logging.getLogger(__name__)


class Calibration:
    """The camera of depth images like `first`, from the options and from the folder's file.

    `recorded` holds the keywords that the recording itself implies.
    """

    def __init__(
        self,
        folder: Path | None,
        first: np.ndarray,
        options: InputOptions,
        recorded: Keywords | None = None,
    ) -> None:
        self._flags, self._options = options.camera_values, options
        self._size = {"height": first.shape[0], "width": first.shape[1]}
        values = dict(self._size)
        if options.fallback_depth_scale:
            values["depth_scale"] = options.fallback_depth_scale
        values |= recorded or {}
        own = self._find_file(folder) if folder else None
        files = [path for path in (own, options.camera_file) if path]
        self._stated = Stated({})
        for path in files:
            self._stated = self._read(path)
            values |= {"distortion": (), "fisheye": False} | self._stated.keywords
        values |= self._flags
        self._source = files[-1] if files else (folder or Path()) / CAMERA_FILE
        needs_unit = "depth_scale" not in values and first.dtype.kind != "f"
        with blaming(self._source):
            if missing := [name for name in PINHOLE if name not in values]:
                problem = f"has no {', '.join(missing)}" if files else "is missing"
                raise ValueError(f"{problem}; {GIVE_INTRINSICS}")
            if needs_unit and not any(map(is_json, files)):
                problem = "does not give the depth unit" if files else "is missing"
                raise ValueError(f"{problem}; give --depth-scale, which is 0.001 for millimetres")
        flags = " ".join(f"--{name}".replace("_", "-") for name in self._flags)
        source = " with ".join(filter(None, [*map(str, files[-1:]), flags]))
        self.camera = _checked(values, first.shape, source or "CameraInfo")
        if needs_unit:
            _log.warning("%s: has no depth_scale, so depth is read as millimetres", self._source)

    def camera_of(self, frame_name: str) -> Camera:
        """The camera of one frame, which differs only if the file has an entry for each."""
        if not (by_frame := self._stated.by_frame):
            return self.camera
        found = numbers(Numbering(()).key(frame_name))
        with blaming(self._source):
            if len(found) != 1 or int(found[0]) not in by_frame:
                raise ValueError(f"has no entry for the frame {frame_name}")
            camera = replace(self.camera, **by_frame[int(found[0])] | self._flags)
        return self.camera if camera == self.camera else camera

    def scaled(self, depth: np.ndarray) -> np.ndarray:
        """Depth as a frame holds it: floating point in metres, or else in the camera's unit."""
        given = self._options.stream.float_depth_scale
        return floats_in_metres(depth, self._stated.float_depth_scale if given == 1 else given)

    def _read(self, path: Path) -> Stated:
        return read_calibration(path, rectified=self._options.stream.lens == "rectified")

    def _find_file(self, folder: Path) -> Path | None:
        """camera.json, or the one calibration in the folder that suits the depth images."""
        if (own := entry(folder, CAMERA_FILE)).exists():
            return own
        if self._options.states_intrinsics:
            return None
        readable, errors = {}, []
        for path in _named_as_calibrations(folder):
            try:
                readable[path] = self._size | self._read(path).keywords
            except ValueError as error:
                errors.append(error)
        found = {path: given for path, given in readable.items() if given.keys() >= {*PINHOLE}}
        found = {path: given for path, given in found.items() if self._suits(given)} or found
        if len({repr(sorted(given.items())) for given in found.values()}) > 1:
            names = ", ".join(str(path.relative_to(folder)) for path in list(found)[:6])
            raise ValueError(
                f"{folder}: has several calibrations; give --camera with the depth image's, which "
                f"is the colour camera's if depth was registered to it: {names}"
            )
        if errors and not found:
            raise ValueError(f"{errors[0]}; or {GIVE_INTRINSICS}")
        return next(iter(found), None)

    def _suits(self, given: Keywords) -> bool:
        with suppress(ValueError):
            return given.items() >= self._size.items() and not off_centre(Camera(**given))
        return False


def write_camera(folder: Path, camera: Camera) -> None:
    """Write a folder's `camera.json`."""
    write_whole(folder / CAMERA_FILE, f"{json.dumps(asdict(camera), indent=2)}\n".encode())


def _checked(values: Keywords, shape: tuple[int, ...], source: str) -> Camera:
    with blaming(source):
        camera = Camera(**values)
        if camera.shape != shape:
            raise ValueError(
                f"is for {camera.width}x{camera.height} images, but depth is "
                f"{shape[1]}x{shape[0]}; give the calibration of that size"
            )
    if doubt := off_centre(camera):
        _log.warning("%s: %s", source, doubt)
    return camera


def _named_as_calibrations(folder: Path) -> list[Path]:
    """Files such as cam_K.txt or intrinsic/depth.txt, and ROS's depth_SERIAL.yaml."""
    entries = sorted(folder.glob("[!.]*"))
    inside = [sorted(path.glob("[!.]*")) for path in entries if _WORDS & {*words(path.name)}]
    named = []
    for path in [*entries, *(path for paths in inside for path in paths)]:
        suffix, said = path.suffix.lower(), {*words(str(path.relative_to(folder).with_suffix("")))}
        is_document = is_json(path) or suffix in MATRIX_SUFFIXES or suffix in _YAML_SUFFIXES
        is_ros = suffix in _YAML_SUFFIXES and said & {"color", "depth", "ost", "rgb"}
        if is_document and path.is_file() and (said & _WORDS or is_ros) and not said & _OTHER_WORDS:
            named.append(path)
    return named
