"""A bag's messages, from all of its files and past whatever is malformed."""

from collections.abc import Collection, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path

from rgbd_segmentation.recordings.bags import realsense_messages
from rgbd_segmentation.recordings.bags.storage import Storage, Topic, bag_files
from rgbd_segmentation.streams import Message

_TRIES = 5  # messages at a topic's start, one of which must be readable


class BagReader:
    """An open bag. Get one from `reading`."""

    def __init__(self, storages: list[Storage], missing: list[str]) -> None:
        self._storages, self._missing = storages, missing
        self._firsts: dict[str, Message] = {}
        self.topics: dict[str, Topic] = {}
        for storage in storages:
            for name, (kind, length) in storage.topics.items():
                earlier = self.topics[name].length if name in self.topics else 0
                self.topics[name] = Topic(
                    realsense_messages.true_type(name, kind), earlier + length
                )

    @property
    def damage(self) -> str:
        """What was found to be wrong with the files so far, or nothing."""
        causes = [f"{name} is missing" for name in self._missing]
        causes += [storage.damage.rstrip(".") for storage in self._storages if storage.damage]
        return f"bag is cut off or corrupt ({causes[0]})" if causes else ""

    def named(self, *types: str) -> list[str]:
        """The topics of these types."""
        return [name for name, topic in self.topics.items() if topic.type in types]

    def messages(
        self, topics: Collection[str]
    ) -> Generator[tuple[str, float, Message | ValueError], None, None]:
        """Each message of these topics, or what is wrong with it, after its topic and its time."""
        for storage in self._storages:
            with closing(storage.messages(topics)) as messages:
                for stored in messages:
                    try:
                        message = realsense_messages.read(stored, storage.deserialize)
                    except ValueError as error:
                        message = error
                    yield stored.topic, stored.nanoseconds * 1e-9, message

    def early(self, topic: str) -> Iterator[Message]:
        """The readable ones among a topic's first few messages."""
        with closing(self.messages([topic])) as messages:
            for _, _, message in islice(messages, _TRIES):
                if not isinstance(message, ValueError):
                    yield message

    def first(self, topic: str) -> Message:
        """A topic's first readable message."""
        if topic not in self._firsts:
            if (message := next(self.early(topic), None)) is None:
                raise ValueError(f"the messages of {topic} are malformed")
            self._firsts[topic] = message
        return self._firsts[topic]


@contextmanager
def reading(path: Path) -> Iterator[BagReader]:
    """Open a ROS 1 bag, or a ROS 2 bag's folder or file. Any error tells of damage, too."""
    files, missing = bag_files(path)
    with ExitStack() as stack:
        bag = BagReader([Storage(file, stack) for file in files], missing)
        try:
            yield bag
        except ValueError as error:
            if bag.damage:
                raise ValueError(f"{bag.damage}, and what is left {error}") from error
            raise
