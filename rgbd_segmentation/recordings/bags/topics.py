"""Which of a bag's topics hold depth, colour and their calibration."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from rgbd_segmentation.files.access import blaming
from rgbd_segmentation.recordings.bags.reader import BagReader
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.images import decode_color, decode_depth

_Decoder = Callable[[Message], np.ndarray]
_TRANSPORT = re.compile(r"/compressed(Depth)?$")
# Images that decode like depth or colour, the node's own outputs among them.
_LOOKALIKE = re.compile(
    r"(^|[/_])(ir|infra(red)?|confidence|disparity|labels|mask|overlay)\d*($|[/_])", re.IGNORECASE
)


@dataclass(frozen=True)
class ImageTopic:
    """An image topic, as its first message shows it."""

    name: str
    frame: str
    shape: tuple[int, ...]

    def is_aligned_with(self, other: "ImageTopic") -> bool:
        """Whether both have one frame and one size."""
        return (self.frame, self.shape) == (other.frame, other.shape)


class TopicFinder:
    """Picks a topic where only one makes sense, and otherwise lists the choices in a ValueError."""

    def __init__(self, bag: BagReader) -> None:
        self._bag = bag
        self._images = bag.named("Image", "CompressedImage")

    def depth(self, wanted: str | None) -> ImageTopic:
        """The depth topic."""
        if wanted:
            return self._wanted(wanted, decode_depth)
        found = _prefer(self._decodable(decode_depth), lambda topic: _says_depth(topic.name) > 0)
        if found:
            return _only(found, "depth")
        for name in filter(_says_depth, self._images):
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

    def info(self, image: ImageTopic) -> str | None:
        """The CameraInfo topic beside an image topic, or else the one of its frame and size."""
        infos = self._bag.named("CameraInfo")
        parent = _TRANSPORT.sub("", image.name).rpartition("/")[0]
        # The second is where the RealSense SDK puts it.
        for name in (f"{parent}/camera_info", f"{parent.removesuffix('/image')}/info/camera_info"):
            if name in infos:
                return name
        alike = [name for name in infos if _calibrates(self._bag.first(name), image)]
        return alike[0] if len(alike) == 1 else None

    def _wanted(self, wanted: str, decode: _Decoder) -> ImageTopic:
        name = next((name for name in self._images if name.strip("/") == wanted.strip("/")), None)
        if name is None:
            raise ValueError(f"has no images on {wanted}; {self._listing()}")
        with blaming(name):
            return _described(name, self._bag.first(name), decode)

    def _decodable(self, decode: _Decoder) -> list[ImageTopic]:
        """One topic for each stream that decodes: of its transports, the one with most images."""
        streams: dict[str, ImageTopic] = {}
        for name in sorted(self._images, key=lambda name: (-self._bag.topics[name].length, name)):
            stream = _TRANSPORT.sub("", name)
            if stream in streams or _LOOKALIKE.search(name):
                continue
            message = self._bag.first(name)
            with suppress(ValueError):
                streams[stream] = _described(name, message, decode)
        return list(streams.values())

    def _listing(self) -> str:
        return f"its image topics are: {', '.join(self._images) or 'none'}"


def _described(name: str, first: Message, decode: _Decoder) -> ImageTopic:
    return ImageTopic(name, first.header.frame_id, decode(first).shape[:2])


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
