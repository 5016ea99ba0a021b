"""`frames.jsonl`: one line of JSON per frame. Fields may be added, but never changed or removed."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from rgbd_segmentation.recordings.playback import Segmented
from rgbd_segmentation.result import Object, Plane

VERSION = 1
_EXACT, _COARSE = 6, 4  # decimals; the corners of outlines are many, and a pixel apart at best


def frame_record(index: int, segmented: Segmented) -> dict[str, Any]:
    """What a frame's line holds. The same input always gives the same record."""
    frame, result = segmented.frame, segmented.result
    return {
        "version": VERSION,
        "frame": index,
        "name": frame.name,
        "stamp": frame.stamp,
        "planes": [_plane(plane) for plane in result.planes],
        "objects": [_object(found) for found in result.objects],
    }


class RecordFile:
    """A new file that holds only whole lines, even after Ctrl-C or on a full disk."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = path.open("xb", buffering=0)

    def add(self, record: dict[str, Any]) -> None:
        """Append a record's line."""
        line = json.dumps(record, separators=(",", ":"), allow_nan=False)
        left, end = f"{line}\n".encode(), self._file.tell()
        try:
            while left:
                left = left[self._file.write(left) :]
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from error
        finally:
            if left:
                self._file.truncate(end)

    def close(self) -> None:
        """Close the file."""
        self._file.close()


def _plane(plane: Plane) -> dict[str, Any]:
    return {
        "id": plane.id,
        "kind": plane.kind,
        "pixel_count": plane.pixel_count,
        "normal": _rounded(plane.normal),
        "offset": round(plane.offset, _EXACT),
        "centroid": _rounded(plane.centroid),
        "area": round(plane.area, _EXACT),
        "rms": round(plane.rms, _EXACT),
        "color": plane.color,
        "outline": _rounded(plane.outline, _COARSE),
        "holes": [_rounded(hole, _COARSE) for hole in plane.holes],
        "normal_error": _error(plane.normal_error),
        "offset_error": _error(plane.offset_error),
    }


def _object(found: Object) -> dict[str, Any]:
    return {
        "id": found.id,
        "pixel_count": found.pixel_count,
        "support_id": found.support_id,
        "center": _rounded(found.center),
        "rotation": _rounded(found.rotation),
        "size": _rounded(found.size),
        "color": found.color,
        "shape": found.shape,
        "is_complete": bool(found.is_complete),
        "confidence": round(found.confidence, _COARSE),
        "age": found.age,
        "plane_ids": found.plane_ids,
    }


def _error(deviation: float) -> float | None:
    """Three digits, however small it is. JSON has no infinity."""
    return float(f"{deviation:.3g}") if math.isfinite(deviation) else None


def _rounded(values: np.ndarray, decimals: int = _EXACT) -> list:
    return values.astype(float).round(decimals).tolist()
