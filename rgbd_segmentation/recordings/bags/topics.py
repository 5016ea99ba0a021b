"""Which of a bag's topics hold depth, colour and their calibration."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from rgbd_segmentation.files.access import blaming
from rgbd_segmentation.recordings.bags.reader import BagReader
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.clouds import decode_cloud, has_color, is_cloud
from rgbd_segmentation.streams.images import decode_color, decode_depth

_Decoder = Callable[[Message], np.ndarray]
_TRANSPORT = re.compile(r"/compressed(Depth)?$")
# Images that decode like depth or colour, the node's own outputs among them.
_LOOKALIKE = re.compile(
    r"(^|[/_])(ir|infra(red)?|confidence|disparity|labels|mask|overlay)\d*($|[/_])", re.IGNORECASE
)


@dataclass(frozen=True)
class ImageTopic:
    """A topic of images or of organised clouds, as its first usable message shows it."""

    name: str
    frame: str
    shape: tuple[int, ...]
    is_cloud: bool = False
    has_own_color: bool = False

    def is_aligned_with(self, other: "ImageTopic") -> bool:
        """Whether both have one frame and one size."""
        return (self.frame, self.shape) == (other.frame, other.shape)


class TopicFinder:
    """Picks a topic where only one makes sense, and otherwise lists the choices in a ValueError."""

    def __init__(self, bag: BagReader) -> None:
        self._bag = bag
        self._images = bag.named("Image", "CompressedImage")
        self._clouds = bag.named("PointCloud2")

    def depth(self, wanted: str | None) -> ImageTopic:
        """The depth topic, or if there is none, the topic of organised clouds."""
        if wanted:
            return self._wanted(wanted, decode_depth)
        found = _prefer(self._decodable(decode_depth), lambda topic: _says_depth(topic.name) > 0)
        if found:
            return _only(found, "depth")
        clouds = [name for name in self._clouds if "rgbd_segmentation/" not in name]
        if found := self._decodable(decode_depth, clouds):
            return _only(_prefer(found, lambda topic: topic.has_own_color), "depth")
        for name in [*filter(_says_depth, self._images), *clouds]:
            self._wanted(name, decode_depth)  # says what is wrong with it
        raise ValueError(f"has no depth topic; {self._listing()}")

    def color(self, wanted: str | None, depth: ImageTopic) -> ImageTopic | None:
        """The colour topic, if there is one. One that is registered to depth goes first."""
        if wanted:
            return self._wanted(wanted, decode_color)
        depths = {depth.name, *(topic.name for topic in self._decodable(decode_depth))}
        found = [topic for topic in self._decodable(decode_color) if topic.name not in depths]
        # Not a picture of depth, though the camera itself may be called depth_camera.
        limit = max(_says_depth(depth.name), 1)
        found = [topic for topic in found if _says_depth(topic.name) < limit]
        found = _prefer(found, depth.is_aligned_with)
        return _only(found, "color") if found else None

    def unusable_color(self, depth: ImageTopic) -> str:
        """What is wrong with a topic that is named as colour is, if there is one."""
        for name in self._images:
            if _says_color(name) and _says_depth(name) < max(_says_depth(depth.name), 1):
                try:
                    self._wanted(name, decode_color)
                except ValueError as error:
                    return str(error)
        return ""

    def info(self, image: ImageTopic) -> str | None:
        """The CameraInfo topic beside an image topic, or else the one of its frame and size."""
        infos = self._bag.named("CameraInfo")
        parent = _TRANSPORT.sub("", image.name).rpartition("/")[0]
        stream = parent.removesuffix("/image")  # The RealSense SDK puts it in or under this.
        for folder in (parent, f"{stream}/info", stream):
            if (name := f"{folder}/camera_info") in infos:
                return name
        alike = [name for name in infos if _calibrates(self._bag.first(name), image)]
        return alike[0] if len(alike) == 1 else None

    def _wanted(self, wanted: str, decode: _Decoder) -> ImageTopic:
        names = self._images + self._clouds * (decode is decode_depth)
        name = next((name for name in names if name.strip("/") == wanted.strip("/")), None)
        if name is None:
            raise ValueError(f"has no images on {wanted}; {self._listing()}")
        with blaming(name):
            return self._described(name, decode)

    def _decodable(self, decode: _Decoder, names: list[str] | None = None) -> list[ImageTopic]:
        """One topic for each stream that decodes: of its transports, the one with most images."""
        streams: dict[str, ImageTopic] = {}
        names = self._images if names is None else names
        for name in sorted(names, key=lambda name: (-self._bag.topics[name].length, name)):
            stream = _TRANSPORT.sub("", name)
            if stream in streams or _LOOKALIKE.search(name):
                continue
            with suppress(ValueError):
                streams[stream] = self._described(name, decode)
        return list(streams.values())

    def _described(self, name: str, decode: _Decoder) -> ImageTopic:
        """A malformed first message does not hide a topic."""
        first = self._bag.first(name)
        try:
            return _describe(name, first, decode)
        except ValueError:
            for message in self._bag.early(name):
                with suppress(ValueError):
                    return _describe(name, message, decode)
            raise

    def _listing(self) -> str:
        return f"its image topics are: {', '.join(self._images + self._clouds) or 'none'}"


def _describe(name: str, message: Message, decode: _Decoder) -> ImageTopic:
    if not is_cloud(message):
        return ImageTopic(name, message.header.frame_id, decode(message).shape[:2])
    points = decode_cloud(message)
    return ImageTopic(name, message.header.frame_id, points.shape, True, has_color(points))


def _says_color(name: str) -> bool:
    return bool(re.search("colou?r|rgb(?!d)", name, re.IGNORECASE)) and not _LOOKALIKE.search(name)


def _says_depth(name: str) -> int:
    """How often a stream's name says depth. Azure Kinect's rgb_to_depth is colour."""
    return _TRANSPORT.sub("", name).lower().replace("_to_depth", "").count("depth")


def _calibrates(info: Message, image: ImageTopic) -> bool:
    return (info.header.frame_id, (info.height, info.width)) == (image.frame, image.shape)


def _prefer(topics: list[ImageTopic], is_better: Callable[[ImageTopic], bool]) -> list[ImageTopic]:
    return [topic for topic in topics if is_better(topic)] or topics


def _only(topics: list[ImageTopic], kind: str) -> ImageTopic:
    if len(topics) > 1:
        names = ", ".join(sorted(topic.name for topic in topics))
        raise ValueError(f"has several {kind} topics; choose one with --{kind}-topic: {names}")
    return topics[0]
