"""The files that a bag is made of, and the serialised messages in each."""

import re
from collections import Counter
from collections.abc import Collection, Generator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rgbd_segmentation.files.documents import read_mapping
from rgbd_segmentation.recordings.bags.salvage import Stored, is_short_database, salvage, zstd
from rgbd_segmentation.recordings.names import Numbering
from rgbd_segmentation.runtime.extras import require
from rgbd_segmentation.streams import Message

_METADATA = "metadata.yaml"
_BAG_NAME = re.compile(r"(.*?)(_\d+)?(\.bag|\.db3|\.mcap)(\.zstd|\.active)?", re.IGNORECASE)
_ZSTD_SIGNATURE = b"\x28\xb5\x2f\xfd"


class Topic(NamedTuple):
    """A topic that has messages."""

    type: str  # without its package, such as Image
    length: int


def is_bag(path: Path) -> bool:
    """Whether a path names a bag's file, its folder or its metadata."""
    return bool(_stored_files(path.parent if path.name == _METADATA else path))


def bag_files(path: Path) -> tuple[list[Path], list[str]]:
    """A bag's files in order, and the names of those that its metadata lists in vain.

    The metadata is not needed: a recorder that is killed leaves it empty, or writes none.
    """
    path = path.parent if path.name == _METADATA else path
    files, listed = _stored_files(path), []
    with suppress(ValueError, OSError, KeyError, TypeError):
        about = read_mapping(path / _METADATA)["rosbag2_bagfile_information"]
        listed = [Path(name).name for name in about["relative_file_paths"]]
    if present := [path / name for name in listed if path / name in files]:
        return present, [name for name in listed if path / name not in files]
    # rosbag2 names the parts of one recording NAME_0, NAME_1 and so on.
    names = [match for file in files if (match := _BAG_NAME.fullmatch(file.name))]
    are_parts = len({name[1] for name in names}) == 1 and len({n[2] for n in names}) == len(names)
    if len(files) > 1 and not (are_parts and all(n[2] and n[3].lower() != ".bag" for n in names)):
        raise ValueError(f"holds several bags; name one of {', '.join(f.name for f in files)}")
    return files, []


class Storage:
    """One open file of a bag. `damage` says why it is not whole, if it is not."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        highlevel, typesys = require("rosbags.highlevel"), require("rosbags.typesys")
        self._path, self.damage = _plain_file(path, stack), ""
        self._is_ros1 = self._path.suffix == ".bag"
        # Humble's bags hold no message definitions, and a cut-off one is read without.
        stores = typesys.Stores
        self._types = typesys.get_typestore(
            stores.ROS1_NOETIC if self._is_ros1 else stores.ROS2_HUMBLE
        )
        self._reader: Any = None
        try:
            if self._path.suffix == ".db3" and is_short_database(self._path):
                raise EOFError("its database is shorter than its header says")
            reader = highlevel.AnyReader([self._path], default_typestore=self._types)
            self._reader = stack.enter_context(reader)
        except (PermissionError, ImportError):
            raise
        except Exception as error:  # Each storage format and decompressor has errors of its own.
            self.damage = str(error) or type(error).__name__
            if self._is_ros1:
                for name in ("tf/msg/tfMessage", "tf2_msgs/msg/TFMessage"):
                    definition = "geometry_msgs/TransformStamped[] transforms"
                    self._types.register(typesys.get_types_from_msg(definition, name))
        self.topics = self._count()

    def messages(self, topics: Collection[str]) -> Generator[Stored, None, None]:
        """The messages of these topics, up to any damage."""
        if self.topics.keys().isdisjoint(topics):
            return
        if self._reader is None:
            yield from (stored for stored in salvage(self._path) if stored.topic in topics)
            return
        connections = [each for each in self._reader.connections if each.topic in topics]
        try:
            with closing(self._reader.messages(connections)) as stored:
                for connection, nanoseconds, data in stored:
                    yield Stored(connection.topic, connection.msgtype, nanoseconds, data)
        except Exception as error:
            self.damage = str(error) or type(error).__name__

    def deserialize(self, data: bytes, message_type: str) -> Message:
        """Raises ValueError for a malformed message."""
        types = self._reader.typestore if self._reader else self._types
        try:
            if self._is_ros1:
                return types.deserialize_ros1(data, message_type)
            # rosbag2 and the RealSense SDK may compress each message. CDR starts with a zero.
            is_packed = bytes(data[: len(_ZSTD_SIGNATURE)]) == _ZSTD_SIGNATURE
            return types.deserialize_cdr(
                zstd().decompress(data) if is_packed else data, message_type
            )
        except ImportError:
            raise
        except Exception as error:
            raise ValueError(f"the message is malformed: {error}") from error

    def _count(self) -> dict[str, Topic]:
        if self._reader:
            known = self._reader.topics.items()
            counts = {(name, topic.msgtype): topic.msgcount for name, topic in known}
        else:
            counts = Counter((stored.topic, stored.type) for stored in salvage(self._path))
        return {
            name: Topic(kind.rpartition("/")[2], count)
            for (name, kind), count in counts.items()
            if kind and count
        }


def _stored_files(path: Path) -> list[Path]:
    files = path.glob("[!.]*") if path.is_dir() else [path]
    named = (file for file in files if _BAG_NAME.fullmatch(file.name) and file.is_file())
    return sorted(named, key=lambda file: Numbering(()).key(file.name))


def _plain_file(path: Path, stack: ExitStack) -> Path:
    """The file uncompressed, and under a plain name.

    rosbags goes by the exact suffix, and puts the path into a URI without escaping it.
    """
    name = _BAG_NAME.fullmatch(path.name)
    assert name
    plain = Path(stack.enter_context(TemporaryDirectory()), f"bag{name[3].lower()}")
    if (name[4] or "").lower() != ".zstd":
        plain.symlink_to(path.resolve())
        return plain
    # What comes before a cut is salvaged, like any other file that is cut off.
    cut = suppress(EOFError, zstd().ZstdError)
    with zstd().open(path) as packed, plain.open("wb") as file, cut:
        while block := packed.read1():
            file.write(block)
    return plain
