"""The time in each call that the real-time pipelines make."""

import cProfile
from collections.abc import Callable
from pathlib import Path

from rgbd_segmentation.cli.messages import table
from rgbd_segmentation.gmm.realtime.pipeline import RealtimeObjects
from rgbd_segmentation.planar.realtime import RealtimePlanes
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.timing.contenders import ours

_MIN_MS = 0.015


def stages(data: Path) -> str:
    frames, tables = list(FrameFolder(data / "tum_xyz")), []
    for pipeline, process in (("planar", RealtimePlanes.process), ("gmm", RealtimeObjects.process)):
        warm, cold = (
            _profile(frames, process, pipeline=pipeline, warm_start=w) for w in (True, False)
        )
        names = sorted((name for name in warm if warm[name] > _MIN_MS), key=warm.get, reverse=True)
        rows = [[f"`{name}`", f"{warm[name]:.2f}", f"{cold.get(name, 0):.2f}"] for name in names]
        tables.append(table([f"`{pipeline}` stage", "warm ms", "cold ms"], rows))
    return "\n\n".join(tables)


def _profile(frames: list, process: Callable, **parameters: object) -> dict[str, float]:
    """Mean milliseconds in each function that `process` calls."""
    contender = ours(frames[0].camera, **parameters)
    with cProfile.Profile(builtins=False) as profile:
        for frame in frames:
            contender(frame)
    calls = next(entry.calls for entry in profile.getstats() if entry.code is process.__code__)
    return {call.code.co_name: 1000 * call.totaltime / len(frames) for call in calls}
