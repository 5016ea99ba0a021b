"""CPU time of each value that a result computes on first use, and of each ROS message.

python -m benchmarks.outputs [--pipeline gmm] [FRAME_FOLDER ...]

Each figure is a median in milliseconds on a new result, so it includes whatever the value shares
with others. A message's includes serialising it, but not sending it. Messages need rclpy.
"""

import argparse
import dataclasses
import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rgbd_segmentation import Camera, Result, Segmenter
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.ros.launching import rviz_topics
from rgbd_segmentation.rotations import pose_matrix
from rgbd_segmentation.runtime.allocator import keep_freed_memory
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import Simulator

_FRAMES = 12
_LEVEL = pose_matrix((0, 0, 1), (-0.5, 0.5, -0.5, 0.5))  # a camera's mount, for the scan

Job = Callable[[Result], object]

VALUES: dict[str, Job] = {
    "planes, with kinds": lambda r: r.planes,
    "centroid, rms": lambda r: [plane.rms for plane in r.planes],
    "outline, holes, area": lambda r: [plane.outline for plane in r.planes],
    "plane boxes": lambda r: [plane.size for plane in r.planes],
    "object boxes": lambda r: [found.size for found in r.objects],
    "points of the largest plane": lambda r: [r.points(plane) for plane in r.planes[:1]],
    "cloud of all planes": lambda r: r.cloud(r.planes),
    "ground, obstacles": lambda r: r.ground,
    "overlay": Result.overlay,
}


def message_jobs() -> dict[str, Job]:
    """A job for each topic, and one for all that the rviz config shows."""
    from rclpy.serialization import serialize_message
    from std_msgs.msg import Header

    from rgbd_segmentation.ros.outputs.answer import Answer
    from rgbd_segmentation.ros.outputs.publishers import topics
    from rgbd_segmentation.ros.outputs.slots import Slots
    from rgbd_segmentation.streams.locating import Location

    builders = {topic: build for topic, (_, build) in topics(plane_slots=1).items()}

    def job(*chosen: str) -> Job:
        def send(result: Result) -> None:
            answer = Answer(result, Header(), location=Location(mount=_LEVEL), slots=Slots(1))
            for topic in chosen:
                message = builders[topic](answer)
                if not isinstance(message, bytes):
                    serialize_message(message)

        return send

    return {f"`~/{topic}`": job(topic) for topic in builders} | {"all in rviz": job(*rviz_topics())}


def inputs(folders: Iterable[Path]) -> Iterator[tuple[str, Camera, Iterable[Any]]]:
    """The simulated room at several sizes and through a lens, then each folder."""
    for width, height, distortion in (
        (320, 240, ()),
        (640, 480, ()),
        (640, 480, (0.2, -0.3, 0.0, 0.0)),
        (1280, 720, ()),
        (2048, 1536, ()),
    ):
        focal = 525 * width / 640
        camera = Camera(width, height, focal, focal, width / 2, height / 2, distortion=distortion)
        name = f"{width}x{height}{' lens' if distortion else ''}"
        yield name, camera, Simulator(camera).frames(SCENES["room"])
    for path in folders:
        folder = FrameFolder(path)
        yield path.name, folder.camera, itertools.cycle(folder)


def measure(segmenter: Segmenter, frames: Iterable[Any], jobs: dict[str, Job]) -> dict[str, float]:
    """Each job's median over the frames, after that of `process`."""
    times = defaultdict(list)

    def timed(name: str, function: Callable, *arguments: object) -> Any:
        start = time.thread_time()
        value = function(*arguments)
        times[name].append(1000 * (time.thread_time() - start))
        return value

    for frame in itertools.islice(frames, _FRAMES):
        result = timed("process", segmenter.process, frame.depth, frame.color)
        for name, job in jobs.items():
            timed(name, job, dataclasses.replace(result))  # a copy that has computed nothing yet
    return {name: float(np.median(values)) for name, values in times.items()}


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--pipeline", default="planar")
    arguments = parser.parse_args()
    keep_freed_memory()  # as the node does
    cv2.setNumThreads(1)
    jobs = VALUES | (message_jobs() if find_spec("rclpy") else {})
    columns = {
        name: measure(Segmenter(camera, pipeline=arguments.pipeline), frames, jobs)
        for name, camera, frames in inputs(arguments.folders)
    }
    print(f"| ms | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(f'{column[row]:.2f}' for column in columns.values())} |")


if __name__ == "__main__":
    main()
