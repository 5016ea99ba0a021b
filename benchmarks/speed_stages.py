"""The time in each call that the real-time pipelines make."""

import cProfile
from collections.abc import Callable
from pathlib import Path
from types import CodeType

from rgbd_segmentation.cli.messages import table
from rgbd_segmentation.evaluation.timing.contenders import ours
from rgbd_segmentation.gmm.realtime.pipeline import RealtimeObjects
from rgbd_segmentation.planar.pipeline import RealtimePlanes
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.segmenter import Segmenter

_MIN_MS = 0.015
_CALLERS = {
    "planar": [RealtimePlanes.begin, RealtimePlanes.finish],
    "gmm": [RealtimeObjects.process, Segmenter._find_all, Segmenter._segment],
}


def stages(data: Path) -> str:
    frames, tables = list(FrameFolder(data / "tum_xyz")), []
    for pipeline, callers in _CALLERS.items():
        warm, cold = (
            _profile(frames, callers, pipeline=pipeline, warm_start=w) for w in (True, False)
        )
        names = sorted((name for name in warm if warm[name] > _MIN_MS), key=warm.get, reverse=True)
        rows = [[f"`{name}`", f"{warm[name]:.2f}", f"{cold.get(name, 0):.2f}"] for name in names]
        tables.append(table([f"`{pipeline}` stage", "warm ms", "cold ms"], rows))
    return "\n\n".join(tables)


def _profile(frames: list, callers: list[Callable], **parameters: object) -> dict[str, float]:
    """Mean milliseconds in each function that the callers call."""
    contender = ours(frames[0].camera, **parameters)
    with cProfile.Profile(builtins=False) as profile:
        for frame in frames:
            contender(frame)
    codes = [caller.__code__ for caller in callers]
    calls = [call for entry in profile.getstats() if entry.code in codes for call in entry.calls]
    return {
        _name(call.code): 1000 * call.totaltime / len(frames)
        for call in calls
        if call.code not in codes
    }


def _name(code: CodeType) -> str:
    return f"{Path(code.co_filename).stem}.{code.co_name}"
