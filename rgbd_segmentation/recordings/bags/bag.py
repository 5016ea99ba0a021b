"""A bag's frames, paired, decoded and registered just as the node would."""

import logging
import math
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from rgbd_segmentation.files.access import blaming
from rgbd_segmentation.recordings.bags import realsense
from rgbd_segmentation.recordings.bags.reader import BagReader, reading
from rgbd_segmentation.recordings.bags.topics import ImageTopic, TopicFinder
from rgbd_segmentation.recordings.calibration import GIVE_INTRINSICS, camera_info, find_camera
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.recordings.recording import Parts, RecordedFrame, Recording
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.assembly import Assembler, is_rectified
from rgbd_segmentation.streams.pairing import MAX_STAMP_OFFSET, Pair, Pairer, stamp_seconds

_UNPAIRED = f"no colour image is stamped within {1000 * MAX_STAMP_OFFSET:.0f} ms of the depth image"
_log = logging.getLogger(__name__)


class Bag(Recording):
    """One frame per depth image, named by its number. Those that lack needed colour are skipped."""

    def __init__(self, path: Path, options: InputOptions) -> None:
        self.path, self._needs_color = path, options.needs_color
        self._gravity_frame, self._gravity_problem = options.gravity_frame, ""
        with blaming(path), reading(path) as bag:
            finder = TopicFinder(bag)
            depth = finder.depth(options.depth_topic)
            color = finder.color(options.color_topic, depth)
            if color is None and options.needs_color:
                raise ValueError("has no colour topic; gmm needs one")
            self._length = bag.topics[depth.name].length
            self._depth_topic, self._depth_info = depth.name, finder.info(depth)
            self._color_topic = color.name if color else ""
            self._color_info = finder.info(color) if color else None
            self._stream = realsense.completed(options.stream, bag, depth.name, self._color_topic)
            self._stated_info = None
            self._settle_camera(bag, depth, color, options)

    def __len__(self) -> int:
        return self._length

    def frames(self, parts: Parts) -> Iterator[RecordedFrame]:
        """The frames, with these parts, and always with colour where that is needed."""
        count, wanting_color, without_color, problem = 0, 0, 0, ""
        with blaming(self.path), reading(self.path) as bag:
            assembler = self._assembler(bag)
            for count, pair in enumerate(self._pairs(bag, assembler), 1):
                wants_color = self._needs_color or parts.has_color(count - 1)
                wanting_color += wants_color
                with blaming(f"image {count} of {self._depth_topic}"):
                    images = assembler.assemble(pair.depth, pair.color if wants_color else None)
                if wants_color and images.color is None:
                    without_color += 1
                    problem = images.color_problem if pair.color else _UNPAIRED
                    if self._needs_color:
                        continue
                yield RecordedFrame(
                    name=f"{count - 1:06}",
                    camera=images.camera,
                    depth=images.depth,
                    color=images.color,
                    stamp=stamp_seconds(pair.depth),
                    up=self._up(assembler, pair.depth),
                    epoch=pair.epoch,
                )
            if count < self._length:
                raise ValueError(f"bag is cut off after {count} of {self._length} depth images")
            if self._needs_color and without_color == count:
                if problem == _UNPAIRED:
                    problem += f" (the nearest is {self._nearest_color(bag):.3f} s off)"
                raise ValueError(f"gmm needs colour, but {problem}. planar needs none")
        if without_color and self._color_topic:
            outcome = "were skipped" if self._needs_color else "are drawn without colour"
            share = f"{without_color} of {wanting_color} frames"
            _log.warning("%s: %s %s: %s", self.path, share, outcome, problem)

    def _nearest_color(self, bag: BagReader) -> float:
        """The least time between the stamps of any depth image and any colour image."""
        images = bag.messages([self._depth_topic, self._color_topic])
        stamps = sorted((stamp_seconds(message), topic) for topic, _, message in images)
        gaps = (end - start for (start, one), (end, other) in pairwise(stamps) if one != other)
        return min(gaps, default=math.inf)

    def _up(self, assembler: Assembler, depth: Message) -> np.ndarray | None:
        if not self._gravity_frame:
            return None
        try:
            frames = depth.header.frame_id, self._gravity_frame
            return assembler.transforms.lookup(*frames, stamp_seconds(depth))[:3, 2]
        except ValueError as error:
            if not self._gravity_problem:
                _log.warning("%s: gravity_frame is unused where %s", self.path, error)
            self._gravity_problem = str(error)
            return None

    def _settle_camera(
        self, bag: BagReader, depth: ImageTopic, color: ImageTopic | None, options: InputOptions
    ) -> None:
        """Use the bag's CameraInfo, except for what the user states."""
        recorded = {"depth_scale": self._stream.depth_scale}
        if not options.states_intrinsics:
            if self._depth_info is None:
                raise ValueError(f"has no CameraInfo for {depth.name}; {GIVE_INTRINSICS}")
            first = self._assembler(bag).assemble(bag.first(depth.name), None)
            recorded = asdict(first.camera)
        if options.stream.lens == "auto" and is_rectified(depth.name):
            options = replace(options, stream=replace(options.stream, lens="rectified"))
        self.camera = camera = find_camera(None, depth.shape, options, recorded)
        self._stream = replace(self._stream, depth_scale=camera.depth_scale)
        if options.camera_file or options.camera_values.keys() - {"depth_scale"}:
            self._stated_info = camera_info(
                camera.width, camera.height, camera.matrix.ravel(), camera.distortion
            )
            self._depth_info = None
            # Aligned colour shared the replaced calibration. RealSense streams only look aligned.
            if color and color.is_aligned_with(depth) and not any(self._stream.color_extrinsics):
                self._color_info = None

    def _assembler(self, bag: BagReader) -> Assembler:
        """Start with what a recorder may have received only after the first images."""
        # A stated camera is used as it is, whatever the topic's name says of the lens.
        depth_topic = "" if self._stated_info else self._depth_topic
        assembler = Assembler(self._stream, depth_topic, self._color_topic)
        assembler.depth_info = (
            bag.first(self._depth_info) if self._depth_info else self._stated_info
        )
        assembler.color_info = bag.first(self._color_info) if self._color_info else None
        static = [name for name in bag.named("TFMessage") if name.endswith("tf_static")]
        for _, _, message in bag.messages(static):
            assembler.transforms.add(message, static=True)
        return assembler

    def _pairs(self, bag: BagReader, assembler: Assembler) -> Iterator[Pair]:
        pairer = Pairer(needs_color=True)  # Nobody is waiting, so give colour the longest time.
        images = (self._depth_topic, self._color_topic, self._depth_info, self._color_info)
        moving = [name for name in bag.named("TFMessage", "tfMessage") if name.endswith("tf")]
        for topic, time, message in bag.messages([*filter(None, images), *moving]):
            if topic == self._depth_topic:
                pairer.add_depth(message, time)
            elif topic == self._color_topic:
                pairer.add_color(message, time)
            elif topic in moving:
                assembler.transforms.add(message, static=False)
            if topic == self._depth_info:
                assembler.depth_info = message
            if topic == self._color_info:
                assembler.color_info = message
            yield from pairer.pop(time)
        yield from pairer.pop()
