"""A bag's messages, with every kind of damage reported as one ValueError."""

from collections.abc import Collection, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rgbd_segmentation.runtime.extras import require
from rgbd_segmentation.streams import Message

# The RealSense SDK appends a depth unit to each image, beyond what its definition declares.
_REALSENSE_IMAGE_END = "/image/data"
_REALSENSE_TRAILER = 4  # bytes


class Topic(NamedTuple):
    """A topic that has messages."""

    type: str  # without its package, such as Image
    length: int


class BagReader:
    """An open bag. Get one from `reading`."""

    def __init__(self, reader: Any) -> None:
        self._reader = reader
        self._firsts: dict[str, Message] = {}
        self.topics = {
            name: Topic(topic.msgtype.rpartition("/")[2], topic.msgcount)
            for name, topic in reader.topics.items()
            if topic.msgtype and topic.msgcount
        }

    def named(self, *types: str) -> list[str]:
        """The topics of these types."""
        return [name for name, topic in self.topics.items() if topic.type in types]

    def messages(
        self, topics: Collection[str]
    ) -> Generator[tuple[str, float, Message], None, None]:
        """Each message of these topics, after its topic and the time it was recorded."""
        connections = [each for each in self._reader.connections if each.topic in topics]
        if not connections:  # To rosbags, none means all.
            return
        with _reporting_damage(), closing(self._reader.messages(connections)) as stored:
            for connection, nanoseconds, data in stored:
                yield connection.topic, nanoseconds * 1e-9, self._deserialize(connection, data)

    def first(self, topic: str) -> Message:
        """A topic's first message."""
        if topic not in self._firsts:
            with closing(self.messages([topic])) as messages:
                if (found := next(messages, None)) is None:
                    raise ValueError(f"bag is cut off: the messages of {topic} are missing")
            _, _, self._firsts[topic] = found
        return self._firsts[topic]

    def _deserialize(self, connection: Any, data: bytes) -> Message:
        try:
            return self._reader.deserialize(data, connection.msgtype)
        except Exception:
            if not connection.topic.endswith(_REALSENSE_IMAGE_END):
                raise
            return self._reader.deserialize(data[:-_REALSENSE_TRAILER], connection.msgtype)


@contextmanager
def reading(path: Path) -> Iterator[BagReader]:
    """Open a ROS 1 bag, or a ROS 2 bag's folder or file."""
    highlevel, typesys = require("rosbags.highlevel"), require("rosbags.typesys")
    with ExitStack() as stack:
        # rosbags goes by the exact suffix, and puts the path into a URI without escaping it.
        suffix = path.suffix.lower() if path.is_file() else ""
        if suffix != path.suffix or not set("#?%").isdisjoint(str(path)):
            link = Path(stack.enter_context(TemporaryDirectory()), f"bag{suffix}")
            link.symlink_to(path.resolve())
            path = link
        with _reporting_damage():
            # Humble's bags hold no message definitions.
            types = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)
            reader = stack.enter_context(highlevel.AnyReader([path], default_typestore=types))
        yield BagReader(reader)


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except (PermissionError, ImportError):
        raise
    except Exception as error:  # Each storage format and decompressor has errors of its own.
        cause = str(error) or type(error).__name__
        raise ValueError(f"bag is cut off or corrupt: {cause}") from error
