"""A bag's frames, paired, decoded, registered and located just as the node would."""

import logging
import math
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from rgbd_segmentation.files.access import blaming
from rgbd_segmentation.recordings.bags import realsense
from rgbd_segmentation.recordings.bags.reader import BagReader, reading
from rgbd_segmentation.recordings.bags.topics import ImageTopic, TopicFinder
from rgbd_segmentation.recordings.calibration import GIVE_INTRINSICS, Calibration
from rgbd_segmentation.recordings.clouds import note_cloud
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.recordings.recording import Parts, RecordedFrame, Recording, refuse_color
from rgbd_segmentation.streams.assembly import Assembler, Images, is_rectified
from rgbd_segmentation.streams.calibration import info_fields, plain_info
from rgbd_segmentation.streams.locating import Location, Locator
from rgbd_segmentation.streams.pairing import MAX_STAMP_OFFSET, Pair, Pairer, stamp_seconds

_UNPAIRED = f"no colour image is stamped within {1000 * MAX_STAMP_OFFSET:.0f} ms of the depth image"
_log = logging.getLogger(__name__)


class _Losses:
    """How often each kind of thing went wrong, with its first cause."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.causes: dict[str, str] = {}

    def add(self, kind: str, cause: object) -> None:
        self.counts[kind] += 1
        self.causes.setdefault(kind, str(cause))


class Bag(Recording):
    """One frame per depth image or cloud, named by its number.

    Those that are malformed, or lack the colour that is needed, are skipped.
    """

    def __init__(self, path: Path, options: InputOptions) -> None:
        self.path, self._options = path, options
        with blaming(path), reading(path) as bag:
            finder = TopicFinder(bag)
            depth = finder.depth(options.depth_topic)
            color = None
            if options.with_color and not depth.has_own_color:
                color = finder.color(options.color_topic, depth)
                if color is None and (problem := finder.unusable_color(depth)):
                    refuse_color(problem, options.needs_color)
            self._needs_color = options.needs_color and color is not None
            self._length = bag.topics[depth.name].length
            self._depth_topic = depth.name
            self._depth_info = None if depth.is_cloud else finder.info(depth)
            self._color_topic = color.name if color else ""
            self._color_info = finder.info(color) if color else None
            self._extrinsics = realsense.color_extrinsics(bag, depth.name, self._color_topic)
            scale = realsense.depth_scale(bag, depth.name) or options.stream.depth_scale
            self._stream, self._is_stated = replace(options.stream, depth_scale=scale), False
            if depth.is_cloud:
                first = self._first_images(bag)
                self.camera = first.camera
                note_cloud(path, first.optical_pose is not None, options)
            else:
                self._settle_camera(bag, depth, color)
        self.truths = {"poses"} if options.tf.world_frame else set()

    def __len__(self) -> int:
        return self._length

    def frames(self, parts: Parts) -> Iterator[RecordedFrame]:
        """The frames, with these parts, and always with colour where that is needed."""
        losses, given, wanting_color = _Losses(), 0, 0
        with blaming(self.path), reading(self.path) as bag:
            assembler = self._assembler(bag)
            locator = Locator(assembler.transforms, self._options.tf, self._options.parameters)
            for number, pair in self._pairs(bag, assembler, locator, losses):
                wants_color = self._needs_color or parts.has_color(number)
                wants_color &= self._options.with_color
                try:
                    color = pair.color if wants_color else None
                    images = assembler.assemble(pair.depth, color, with_color=wants_color)
                except ValueError as error:
                    losses.add("depth", f"image {number + 1} of {self._depth_topic}: {error}")
                    continue
                wanting_color += wants_color
                if wants_color and self._color_topic and images.color is None:
                    losses.add("color", images.color_problem if pair.color else _UNPAIRED)
                    if self._needs_color:
                        continue
                location = locator.locate(pair.depth, images.optical_pose)
                if location.problems:
                    losses.add("tf", "; ".join(location.problems))
                given += 1
                yield _frame(f"{number:06}", pair, images, location)
            if not given:
                self._refuse(bag, losses)
            self._note(bag, losses, given, wanting_color)

    def _refuse(self, bag: BagReader, losses: _Losses) -> None:
        if problem := losses.causes.get("color"):
            if problem == _UNPAIRED:
                problem += f" (the nearest is {self._nearest_color(bag):.3f} s off)"
            raise ValueError(f"gmm needs colour, but {problem}. --no-color runs from depth alone")
        raise ValueError(f"has no usable depth: {losses.causes.get('depth', 'none can be read')}")

    def _note(self, bag: BagReader, losses: _Losses, given: int, wanting_color: int) -> None:
        if bag.damage:
            frames = f"{given} whole frame{'s' * (given != 1)}"
            _log.warning("%s: %s; it gave %s", self.path, bag.damage, frames)
        outcomes = {
            "depth": f"of {self._length} depth images were skipped",
            "color": f"of {wanting_color} frames "
            + ("were skipped" if self._needs_color else "are drawn without colour"),
            "tf": f"of {given} frames lack a transform",
        }
        for kind, cause in losses.causes.items():
            _log.warning("%s: %d %s: %s", self.path, losses.counts[kind], outcomes[kind], cause)

    def _nearest_color(self, bag: BagReader) -> float:
        """The least time between the stamps of any depth image and any colour image."""
        images = bag.messages([self._depth_topic, self._color_topic])
        stamps = sorted(
            (stamp_seconds(message), topic)
            for topic, _, message in images
            if not isinstance(message, ValueError)
        )
        gaps = (end - start for (start, one), (end, other) in pairwise(stamps) if one != other)
        return min(gaps, default=math.inf)

    def _first_images(self, bag: BagReader) -> Images:
        assembler, errors = self._assembler(bag), []
        for message in bag.early(self._depth_topic):
            try:
                return assembler.assemble(message, None)
            except ValueError as error:
                errors.append(error)
        is_stateable = self._depth_info is not None
        raise ValueError(f"{errors[0]}{f'; or {GIVE_INTRINSICS}' * is_stateable}") from errors[0]

    def _settle_camera(self, bag: BagReader, depth: ImageTopic, color: ImageTopic | None) -> None:
        """Use the bag's CameraInfo, except for what the user states."""
        options, recorded = self._options, {"depth_scale": self._stream.depth_scale}
        if not options.states_intrinsics:
            if self._depth_info is None:
                raise ValueError(f"has no CameraInfo for {depth.name}; {GIVE_INTRINSICS}")
            recorded = asdict(self._first_images(bag).camera)
        if options.stream.lens == "auto" and is_rectified(depth.name):
            options = replace(options, stream=replace(options.stream, lens="rectified"))
        like_depth = np.empty(depth.shape, np.uint16)
        self.camera = camera = Calibration(None, like_depth, options, recorded).camera
        self._stream = replace(self._stream, depth_scale=camera.depth_scale)
        if options.camera_file or options.camera_values.keys() - {"depth_scale"}:
            self._is_stated, self._depth_info = True, None
            # Aligned colour shared the replaced calibration. RealSense streams only look aligned.
            is_apart = self._extrinsics is not None or any(self._stream.color_extrinsics)
            if color and color.is_aligned_with(depth) and not is_apart:
                self._color_info = None

    def _assembler(self, bag: BagReader) -> Assembler:
        """Start with what a recorder may have received only after the first images."""
        assembler = Assembler(self._stream, self._depth_topic, self._color_topic)
        if self._depth_info:
            assembler.depth_info = bag.first(self._depth_info)
        elif self._is_stated:
            assembler.stated_camera = self.camera
            assembler.depth_info = plain_info(**info_fields(self.camera))
        assembler.color_info = bag.first(self._color_info) if self._color_info else None
        assembler.recorded_extrinsics = self._extrinsics
        static = [name for name in bag.named("TFMessage") if name.endswith("tf_static")]
        for _, _, message in bag.messages(static):
            if not isinstance(message, ValueError):
                assembler.transforms.add(message, static=True)
        return assembler

    def _pairs(
        self, bag: BagReader, assembler: Assembler, locator: Locator, losses: _Losses
    ) -> Iterator[tuple[int, Pair]]:
        """Each pair after its depth image's number, once its colour and its TF are there."""
        # Nobody is waiting, so give colour the longest time.
        pairer = Pairer(needs_color=bool(self._color_topic))
        numbers: deque[int] = deque()
        held: deque[Pair] = deque()
        images = (self._depth_topic, self._color_topic, self._depth_info, self._color_info)
        moving = [name for name in bag.named("TFMessage", "tfMessage") if name.endswith("tf")]
        count = 0
        for topic, time, message in bag.messages([*filter(None, images), *moving]):
            count += topic == self._depth_topic
            if isinstance(message, ValueError):
                if topic == self._depth_topic:
                    losses.add("depth", f"image {count} of {topic}: {message}")
                continue
            if topic == self._depth_topic:
                pairer.add_depth(message, time)
                numbers.append(count - 1)
            elif topic == self._color_topic:
                pairer.add_color(message, time)
            elif topic in moving:
                assembler.transforms.add(message, static=False)
            if topic == self._depth_info:
                assembler.depth_info = message
            if topic == self._color_info:
                assembler.color_info = message
            held += pairer.pop(time)
            while held and time >= held[0].arrival + locator.patience(held[0].depth):
                yield numbers.popleft(), held.popleft()
        yield from zip(numbers, [*held, *pairer.pop()], strict=True)


def _frame(name: str, pair: Pair, images: Images, location: Location) -> RecordedFrame:
    return RecordedFrame(
        name=name,
        camera=images.camera,
        depth=images.depth,
        color=images.color,
        stamp=stamp_seconds(pair.depth),
        pose=location.pose,
        up=location.up,
        epoch=pair.epoch,
        camera_height=location.camera_height,
        is_world_upright=True,
    )
