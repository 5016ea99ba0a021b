"""What `report.html` holds: a few numbers for every frame, and pictures of some."""

import json
import math
from array import array
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.recordings.playback import Segmented
from rgbd_segmentation.recordings.results.page import write_page
from rgbd_segmentation.recordings.results.pictures import picture_data

MAX_PICTURES = 256  # evenly spaced
MAX_PICTURE_BYTES = 30_000_000  # in all; past this, every other picture is dropped
_SLOWEST_PICTURES = 8  # The peaks of the time plot are the frames that people click.


class Scorer(Protocol):
    """Scores results against ground truth, as `evaluation.recording.Scorer` does."""

    def add(self, frame: Any, result: Any) -> Any:
        """The next frame's scores, with the members `planes` and `objects`."""

    def scores(self) -> Any:
        """The same for all frames so far."""


class Heading(NamedTuple):
    """What the page says about the run."""

    title: str
    input: str  # as the user named it
    version: str
    length: int  # frames in the recording, which a run may not reach
    truths: list[str]  # which of planes and objects have ground truth
    parameters: Parameters
    changed: dict[str, tuple[Any, Any]]  # each setting that is not its default: both values


class Report:
    """Plots every frame, and shows only some, so that memory and the page stay small."""

    def __init__(self, heading: Heading, scorer: Scorer) -> None:
        self.stride = max(math.ceil(heading.length / MAX_PICTURES), 1)
        self._heading, self._scorer = heading, scorer
        self._series: dict[str, array] = defaultdict(lambda: array("f"))
        self._spans = {"planes": _Spans(), "objects": _Spans()}
        self._pictures: dict[int, str] = {}  # JSON, by frame
        self._slowest: set[int] = set()

    def add(self, segmented: Segmented, record: dict[str, Any]) -> None:
        """Add the next frame, given its record of `frames.jsonl`."""
        index, scores = record["frame"], self._scorer.add(segmented.frame, segmented.result)
        for name, value in _plotted(segmented, scores).items():
            self._series[name].append(value)
        for kind, spans in self._spans.items():
            spans.add(index, [region["id"] for region in record[kind]])

        self._slowest = set(self._by_time(self._slowest | {index})[-_SLOWEST_PICTURES:])
        if self._is_shown(index):
            data = picture_data(segmented, record, self._heading.parameters)
            self._pictures[index] = _as_json(data | {"scores": _named(scores)})
            self._drop_pictures()

    def write(self, path: Path) -> None:
        """Write the page for the frames so far, if there are any."""
        if not self._pictures:
            return
        run = self._heading._asdict() | {
            "parameters": vars(self._heading.parameters),
            "stride": self.stride,
            "pictured": list(self._pictures),
            "series": {
                name: [None if math.isnan(value) else round(value, 2) for value in values]
                for name, values in self._series.items()
                if not all(map(math.isnan, values))
            },
            "spans": {kind: spans.around(self._pictures) for kind, spans in self._spans.items()},
            "scores": _named(self._scorer.scores()),
        }
        write_page(path, _as_json(run), self._pictures.values())

    def _by_time(self, frames: set[int]) -> list[int]:
        return sorted(frames, key=self._series["milliseconds"].__getitem__)

    def _is_shown(self, index: int) -> bool:
        return index % self.stride == 0 or index in self._slowest

    def _drop_pictures(self) -> None:
        while True:
            pictures = {index: p for index, p in self._pictures.items() if self._is_shown(index)}
            self._pictures = pictures
            if len(pictures) == 1 or sum(map(len, pictures.values())) <= MAX_PICTURE_BYTES:
                return
            if len(pictures) > 2 * len(self._slowest):
                self.stride *= 2
            else:
                self._slowest = set(self._by_time(self._slowest)[1:])


class _Spans:
    """The stretches of frames in which each id exists."""

    def __init__(self) -> None:
        self._bounds: dict[int, array] = defaultdict(lambda: array("I"))  # start, stop, start...

    def add(self, index: int, ids: list[int]) -> None:
        for label in ids:
            bounds = self._bounds[label]
            if bounds and bounds[-1] == index:
                bounds[-1] += 1
            else:
                bounds.extend((index, index + 1))

    def around(self, frames: dict[int, Any]) -> dict[int, list[tuple[int, int]]]:
        """The starts and stops of those ids that exist in any of these frames."""
        spans = {
            label: list(zip(bounds[::2], bounds[1::2], strict=True))
            for label, bounds in self._bounds.items()
        }
        return {
            label: stretches
            for label, stretches in spans.items()
            if any(not frames.keys().isdisjoint(range(*stretch)) for stretch in stretches)
        }


def _plotted(segmented: Segmented, scores: Any) -> dict[str, float]:
    planes, objects = scores.planes, scores.objects
    return {
        "milliseconds": segmented.milliseconds,
        "planes": len(segmented.result.planes),
        "objects": len(segmented.result.objects),
        "correct": 100 * planes.correct / planes.true if planes and planes.true else math.nan,
        "overlap": 100 * objects.overlap_f if objects else math.nan,
    }


def _named(scores: Any) -> dict[str, Any]:
    parts = {"planes": scores.planes, "objects": scores.objects}
    return {kind: part._asdict() for kind, part in parts.items() if part}


def _as_json(data: dict[str, Any]) -> str:
    return json.dumps(data, separators=(",", ":"), allow_nan=False, default=str)
