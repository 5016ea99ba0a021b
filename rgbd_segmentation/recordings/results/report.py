"""`report.html`: one page that needs no other file and no network."""

import base64
import json
import math
from array import array
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.files.access import replacing
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.recordings.images import encode
from rgbd_segmentation.recordings.playback import Segmented

MAX_PICTURES = 256
_MAX_WIDTH = 640
_JPEG_QUALITY = 70
_TITLE, _HEAD_BYTES = b"<title>rgbd-seg</title>", 1024
_PAGE = Path(__file__).with_name("report.html")


class Report:
    """Plots every frame, and shows evenly spaced ones, so that memory and the page stay small."""

    def __init__(self, title: str, parameters: Parameters, length: int) -> None:
        self._series: dict[str, array] = {
            "milliseconds": array("f"),
            "planes": array("H"),
            "objects": array("H"),
        }
        self.stride = max(math.ceil(length / MAX_PICTURES), 1)
        self._heading = {
            "title": title,
            "length": length,
            "stride": self.stride,
            "parameters": asdict(parameters),
        }
        self._pictures: list[str] = []

    def add(self, segmented: Segmented) -> None:
        """Plot the next frame."""
        self._series["milliseconds"].append(segmented.milliseconds)
        self._series["planes"].append(len(segmented.result.planes))
        self._series["objects"].append(len(segmented.result.objects))

    def show(self, line: str, camera: Camera, overlay: np.ndarray) -> None:
        """Show a frame, given its line of `frames.jsonl`. Call this for one in every `stride`."""
        values, picture = json.dumps(asdict(camera)), _as_jpeg(overlay)
        self._pictures.append(f'{{"record":{line},"camera":{values},"jpeg":"{picture}"}}')

    def write(self, path: Path) -> None:
        """Write the page for the frames so far, if there are any."""
        if not self._pictures:
            return
        page = _PAGE.read_text(encoding="utf-8")
        for suffix in (".css", ".js"):
            page = page.replace(
                f"/*{suffix}*/", _PAGE.with_suffix(suffix).read_text(encoding="utf-8")
            )
        before, after = page.split("<!--data-->")
        series = {name: [round(x, 2) for x in values] for name, values in self._series.items()}
        with replacing(path) as partial, partial.open("w", encoding="utf-8") as file:
            file.write(before + _data_element("run", json.dumps(self._heading | series)))
            file.writelines(_data_element("picture", picture) for picture in self._pictures)
            file.write(after)


def is_our_report(path: Path) -> bool:
    """Whether a `Report` wrote this file, in this release or an earlier one."""
    with path.open("rb") as file:
        return _TITLE in file.read(_HEAD_BYTES)


def _data_element(kind: str, content: str) -> str:
    # With no < in it, a name cannot end the element.
    escaped = content.replace("<", "\\u003c")
    return f'<script type="application/json" class="{kind}">{escaped}</script>\n'


def _as_jpeg(picture: np.ndarray) -> str:
    height, width = picture.shape[:2]
    if width > _MAX_WIDTH:
        size = _MAX_WIDTH, max(height * _MAX_WIDTH // width, 1)
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return base64.b64encode(
        encode(picture, ".jpg", cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY)
    ).decode()
