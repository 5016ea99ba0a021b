"""`rgbd-seg evaluate`: score recordings against their ground truth."""

import json
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from rgbd_segmentation.cli.jobs import each_outcome, with_progress
from rgbd_segmentation.cli.messages import say, table
from rgbd_segmentation.cli.settings import Settings, read_settings
from rgbd_segmentation.evaluation.recording import RecordingScores, Scorer
from rgbd_segmentation.recordings.recording import Parts

_ID_COLUMNS = {
    "persistence": "kept 1 frame",
    "persistence_30": "kept 30 frames",
    "labelled": "labelled",
}
_POSES_GIVEN = "The segmenter was given the poses."
_POSES_WITHHELD = "The segmenter was not given the poses; --poses on gives them."
# For each kind of score: the table's title, and each column's heading by the field it shows.
_TABLES = {
    "planes": (
        "Planes",
        {name: name for name in ("true", "correct", "over", "under", "missed", "noise", "found")},
    ),
    "objects": (
        "Objects, %",
        {
            "overlap_f": "overlap F",
            "boundary_f": "boundary F",
            "share_75": "%75",
            "overlap_precision": "overlap P",
            "overlap_recall": "overlap R",
        },
    ),
    "plane_ids": ("Plane ids, %", _ID_COLUMNS),
    "object_ids": ("Object ids, %", _ID_COLUMNS),
}


def main(arguments: Namespace) -> int:
    """Run the command, and return its exit status."""
    settings = read_settings(arguments)
    task, poses_given = partial(_score, settings=settings), settings.poses != "off"
    outcomes = list(each_outcome(task, arguments.input, arguments.jobs))
    scored = [
        (path, scores) for path, scores in zip(arguments.input, outcomes, strict=True) if scores
    ]
    if scored and arguments.json:
        say("\n".join(_as_json(path, scores, poses_given) for path, scores in scored))
    elif scored:
        say("\n\n".join(filter(None, (_as_table(kind, scored) for kind in _TABLES))))
        if any(scores.plane_ids for _, scores in scored):
            say(f"\n{_POSES_GIVEN if poses_given else _POSES_WITHHELD}")
    return int(len(scored) < len(outcomes))


def _score(path: Path, settings: Settings) -> RecordingScores:
    recording = settings.open(path)
    if not recording.truths:
        raise ValueError(f"{path}: has no ground truth: no planes/, objects/ or poses")
    if recording.truths == {"objects"} and settings.parameters.pipeline != "gmm":
        raise ValueError(f"{path}: has ground truth for objects only; add --pipeline gmm")
    scorer = Scorer(finds_objects=settings.parameters.pipeline == "gmm")
    results = settings.segment(recording, Parts(color_stride=0))
    with closing(with_progress(results, path.resolve().name, len(recording))) as results:
        for segmented in results:
            scorer.add(segmented.frame, segmented.result)
    scores = scorer.scores()
    if not any(getattr(scores, kind) for kind in _TABLES):
        raise ValueError(f"{path}: no frame can be scored; ids need two frames in a row with poses")
    return scores


def _as_json(path: Path, scores: RecordingScores, poses_given: bool) -> str:
    parts = {kind: (part := getattr(scores, kind)) and part._asdict() for kind in _TABLES}
    heading = {"input": str(path), "frames": scores.frames, "poses_given": poses_given}
    return json.dumps(heading | parts)


def _as_table(kind: str, scored: list[tuple[Path, RecordingScores]]) -> str:
    title, columns = _TABLES[kind]
    show: Callable[[Any], str] = str if kind == "planes" else _percent
    rows: list[list[Any]] = [
        [path, scores.frames, *(show(getattr(part, name)) for name in columns)]
        for path, scores in scored
        if (part := getattr(scores, kind))
    ]
    if kind == "planes" and len(rows) > 1:
        counts = zip(*(row[1:] for row in rows), strict=True)
        rows.append(["all", *(sum(map(int, column)) for column in counts)])
    return table([title, "frames", *columns.values()], rows) if rows else ""


def _percent(share: float | None) -> str:
    return "none" if share is None else f"{100 * share:.1f}"
