"""Segment a recording's frames in order."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import NamedTuple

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


def segment(frames: Iterable[RecordedFrame], parameters: Parameters) -> Iterator[Segmented]:
    """Like the node, start afresh where the camera changes or time jumps."""
    clock = fair_clock(parameters.threads)
    segmenter, epoch = None, 0
    for frame in read_ahead(frames):
        if segmenter is None or (frame.camera, frame.epoch) != (segmenter.camera, epoch):
            segmenter, epoch = Segmenter(frame.camera, **asdict(parameters)), frame.epoch
            segmenter.compile()
        start = clock()
        result = segmenter.process(frame.depth, frame.color, frame.up)
        yield Segmented(frame, result, 1000 * (clock() - start))


def read_ahead(frames: Iterable[RecordedFrame]) -> Iterator[RecordedFrame]:
    """Decode the next frame in another thread while the caller works on this one."""
    source = iter(frames)
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, source, None)
        while (frame := coming.result()) is not None:
            coming = reader.submit(next, source, None)
            yield frame
