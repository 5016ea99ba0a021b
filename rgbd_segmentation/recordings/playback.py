"""Segment a recording's frames in order."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.recordings.recording import RecordedFrame
from rgbd_segmentation.result import Result
from rgbd_segmentation.runtime.clock import fair_clock
from rgbd_segmentation.segmenter import Segmenter


class Segmented(NamedTuple):
    """A frame, its result, and how long `Segmenter.process` took."""

    frame: RecordedFrame
    result: Result
    milliseconds: float


def segment(
    frames: Iterable[RecordedFrame], parameters: Parameters, poses: str = "on"
) -> Iterator[Segmented]:
    """Like the node, start afresh where the camera changes or time jumps, but reuse no id.

    `poses` is one of `POSE_USES`.
    """
    clock = fair_clock(parameters.threads)
    segmenter, epoch = None, 0
    for frame in read_ahead(frames):
        if segmenter is None or (frame.camera, frame.epoch) != (segmenter.camera, epoch):
            earlier, epoch = segmenter, frame.epoch
            segmenter = Segmenter(frame.camera, **asdict(parameters))
            if earlier:
                segmenter.continue_ids_of(earlier)
            else:
                segmenter.compile()
        start = clock()
        result = segmenter.process(frame.depth, frame.color, **_location(frame, parameters, poses))
        yield Segmented(frame, result, 1000 * (clock() - start))


def _location(frame: RecordedFrame, parameters: Parameters, poses: str) -> dict[str, Any]:
    pose, up = None if poses == "off" else frame.pose, frame.up
    if up is None and not (frame.is_world_upright or poses == "z-up"):
        up = np.array(parameters.up)  # Otherwise the world's z would be taken for up.
    return {"up": up, "camera_height": frame.camera_height, "pose": pose}


def read_ahead(frames: Iterable[RecordedFrame]) -> Iterator[RecordedFrame]:
    """Decode the next frame in another thread while the caller works on this one."""
    source = iter(frames)
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, source, None)
        while (frame := coming.result()) is not None:
            coming = reader.submit(next, source, None)
            yield frame
