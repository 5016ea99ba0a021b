"""The whole messages of a bag file that was cut off.

Each format writes its index last, and rosbags reads no file without one. So these functions read
a file from its start, for as far as it goes.
"""

import bz2
import io
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import BinaryIO, NamedTuple

from rgbd_segmentation.runtime.extras import require

_ROS1_START, _MCAP_START = b"#ROSBAG V2.0\n", b"\x89MCAP0\r\n"
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = b"\x02", b"\x05", b"\x07"
_MCAP_SCHEMA, _MCAP_CHANNEL, _MCAP_MESSAGE, _MCAP_CHUNK = 3, 4, 5, 6
_MCAP_MESSAGE_HEADER = struct.Struct("<H4xQ8x")  # channel, time of recording
_MCAP_CHUNK_HEADER = 28  # bytes of times, a size and a checksum
_SQLITE_HEADER = struct.Struct(">16xH10xI")  # the size of a page, and their count
_MISSING_ROWS = 1000  # in a row, after which a database has no more; a page holds fewer


class Stored(NamedTuple):
    """One message, still serialised."""

    topic: str
    type: str  # such as sensor_msgs/msg/Image
    nanoseconds: int
    data: bytes


def salvage(path: Path) -> Iterator[Stored]:
    """The messages in the order in which they were written."""
    scan = {".bag": _scan_ros1, ".mcap": _scan_mcap, ".db3": _scan_sqlite}[path.suffix.lower()]
    with suppress(EOFError, KeyError, UnicodeDecodeError, struct.error, sqlite3.DatabaseError):
        yield from scan(path)


def is_short_database(path: Path) -> bool:
    """Whether an SQLite file is cut off. SQLite itself fills half a last page with zeros."""
    with path.open("rb") as file, suppress(struct.error):
        page_size, pages = _SQLITE_HEADER.unpack(file.read(_SQLITE_HEADER.size))
        return path.stat().st_size < pages * (65536 if page_size == 1 else page_size)
    return True


def zstd() -> ModuleType:
    """The Zstandard module, which rosbags brings before Python 3.14."""
    return require("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


def _scan_ros1(path: Path) -> Iterator[Stored]:
    connections: dict[bytes, tuple[str, str]] = {}
    with path.open("rb") as file:
        if file.read(len(_ROS1_START)) != _ROS1_START:
            return
        for header, data in _ros1_records(file):
            if header["op"] == _ROS1_CONNECTION:
                kind = _ros1_fields(data)["type"].decode().replace("/", "/msg/")
                connections[header["conn"]] = header["topic"].decode(), kind
            elif header["op"] == _ROS1_MESSAGE:
                seconds, nanoseconds = struct.unpack("<II", header["time"])
                yield Stored(*connections[header["conn"]], seconds * 10**9 + nanoseconds, data)


def _ros1_records(stream: BinaryIO) -> Iterator[tuple[dict[str, bytes], bytes]]:
    """Each record's header and data, with those inside a chunk in the chunk's place."""
    while not _is_at_end(stream):
        header = _ros1_fields(_sized(stream, 4))
        if header["op"] != _ROS1_CHUNK:
            yield header, _sized(stream, 4)
            continue
        size, compression = _number(stream, 4), header["compression"].decode()
        if compression != "none":  # Otherwise its records simply follow.
            # A chunk that was still open has no size yet.
            packed = _at_most(stream, size or sys.maxsize)
            yield from _ros1_records(_unpacked(packed, compression))


def _ros1_fields(data: bytes) -> dict[str, bytes]:
    stream, fields = io.BytesIO(data), {}
    while not _is_at_end(stream):
        name, _, value = _sized(stream, 4).partition(b"=")
        fields[name.decode()] = value
    return fields


def _scan_mcap(path: Path) -> Iterator[Stored]:
    schemas: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        if file.read(len(_MCAP_START)) != _MCAP_START:
            return
        for kind, record in _mcap_records(file):
            if kind == _MCAP_SCHEMA:
                schema = _number(record, 2)
                schemas[schema] = _sized(record, 4).decode()
            elif kind == _MCAP_CHANNEL:
                channel, schema = _number(record, 2), _number(record, 2)
                channels[channel] = _sized(record, 4).decode(), schemas.get(schema, "")
            elif kind == _MCAP_MESSAGE:
                channel, time = _MCAP_MESSAGE_HEADER.unpack(record.read(_MCAP_MESSAGE_HEADER.size))
                yield Stored(*channels[channel], time, record.read())


def _mcap_records(stream: BinaryIO) -> Iterator[tuple[int, BinaryIO]]:
    """Each record's kind and content, with those inside a chunk in the chunk's place."""
    while not _is_at_end(stream):
        if (kind := _number(stream, 1)) != _MCAP_CHUNK:
            yield kind, io.BytesIO(_sized(stream, 8))
            continue
        chunk = io.BytesIO(_at_most(stream, _number(stream, 8)))
        chunk.seek(_MCAP_CHUNK_HEADER)
        compression = _sized(chunk, 4).decode()
        yield from _mcap_records(_unpacked(_at_most(chunk, _number(chunk, 8)), compression))


def _scan_sqlite(path: Path) -> Iterator[Stored]:
    """Rows are fetched singly, since one query would stop at the first lost page."""
    address = f"{path.resolve().as_uri()}?immutable=1"
    with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
        database.execute("PRAGMA writable_schema = ON")  # Otherwise a short file does not open.
        rows = database.execute("SELECT id, name, type FROM topics")
        topics = {topic: (name, kind) for topic, name, kind in rows}
        held, last_found = None, 0
        for row_id in count(1):
            if row_id > last_found + _MISSING_ROWS:
                break
            with suppress(sqlite3.DatabaseError):
                query = "SELECT topic_id, timestamp, data FROM messages WHERE id = ?"
                for topic, time, data in database.execute(query, (row_id,)).fetchall():
                    if topic in topics and data:
                        yield from [held] if held else []
                        held, last_found = Stored(*topics[topic], time, data), row_id
        # The last message may lie on the page that was cut, and then ends in zeros.
        (page_size,) = database.execute("PRAGMA page_size").fetchone()
        if held and (held.data[-1] or not path.stat().st_size % page_size):
            yield held


def _unpacked(packed: bytes, compression: str) -> BinaryIO:
    """As much as a chunk holds, even if its end is missing."""
    decompressors: dict[str, Callable] = {
        "bz2": bz2.BZ2Decompressor,
        "lz4": lambda: require("lz4.frame").LZ4FrameDecompressor(),
        "zstd": lambda: zstd().ZstdDecompressor(),
    }
    if not compression:
        return io.BytesIO(packed)
    decompressor = decompressors[compression]()
    try:
        return io.BytesIO(decompressor.decompress(packed))
    except Exception:  # Each has errors of its own. The next chunk may be whole.
        return io.BytesIO()


def _number(stream: BinaryIO, size: int) -> int:
    return int.from_bytes(_exactly(stream, size), "little")


def _sized(stream: BinaryIO, size_of_length: int) -> bytes:
    return _exactly(stream, _number(stream, size_of_length))


def _exactly(stream: BinaryIO, size: int) -> bytes:
    if len(data := _at_most(stream, size)) < size:
        raise EOFError
    return data


def _at_most(stream: BinaryIO, size: int) -> bytes:
    """A damaged length must not be allocated."""
    return stream.read(min(size, _remaining(stream)))


def _is_at_end(stream: BinaryIO) -> bool:
    return _remaining(stream) <= 0


def _remaining(stream: BinaryIO) -> int:
    here = stream.tell()
    end = stream.seek(0, io.SEEK_END)
    return end - stream.seek(here)
